package export

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A group is the variables and groups whose names begin with the same path.
type group struct {
	path      string
	variables map[string]*timeline
	groups    map[string]*group
}

func newGroup(path string) *group {
	return &group{path: path, variables: map[string]*timeline{}, groups: map[string]*group{}}
}

// at returns the group at a path below the root, and makes it if need be.
func (g *group) at(path string) *group {
	end := 0
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		end += len(key) + 1
		if g.groups[key] == nil {
			g.groups[key] = newGroup(path[:end-1])
		}
		g = g.groups[key]
	}
	return g
}

// tree returns the root, with the chosen variables and the groups that have only attributes.
func (p *zarrPlan) tree() *group {
	root := newGroup("")
	// A name that is spelt as its path has the first claim to that.
	rank := func(t *timeline) int { return min(len(t.Name)-len(pathOf(t.Name)), 1) }
	timelines := p.inOrder()
	slices.SortFunc(timelines, func(a, b *timeline) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name)) })
	for _, t := range timelines {
		parent, key := splitLast(pathOf(t.Name))
		g := root.at(parent)
		if key == "" || g.variables[key] != nil {
			g, key = root, t.Name
		}
		g.variables[key] = t
	}

	isVariable := map[string]bool{}
	for name := range p.seen {
		isVariable[pathOf(p.columnName(name))] = true
	}
	allAreChosen := len(p.named) == len(p.seen)
	for _, owner := range slices.Sorted(maps.Keys(p.attributes.byOwner)) {
		if !isVariable[pathOf(owner)] && (allAreChosen || p.Chosen(owner, owner)) {
			root.at(pathOf(owner))
		}
	}
	return root
}
