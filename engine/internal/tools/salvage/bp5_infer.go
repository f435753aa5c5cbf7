package salvage

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
)

func undetermined(why string) error {
	return errs.Damaged("md.idx has no sound record of the step, and the place of its data is not determined: %s", why)
}

var (
	errUnplaced  = undetermined("it depends on an earlier step that is damaged")
	errNoFit     = undetermined("no layout of ADIOS2's fits the bytes of the data file")
	errManyFit   = undetermined("several layouts fit the bytes of the data file")
	errNoWitness = undetermined("no statistics confirm the layout")
	errAlike     = undetermined("the statistics do not tell the writers' blocks apart")
)

// maxSpan keeps the sums along a chain from overflowing.
const maxSpan = 1 << 50

// link is a block in the chain of those that a data file holds.
type link struct {
	step *bp5Step
	// block is the one of that number in variable.
	variable *model.Variable
	number   int
	block    model.Block
	// lead is what its writer has put before it since the link before, and span is from its start to that of the next.
	lead, span int
	// startsStep is set for the first of its step in the file.
	startsStep bool

	// What tracing has found:
	reading
	doubt error
}

// reading is a block as it would be at one position.
type reading struct {
	position  int
	sum       uint64
	confirmed bool
	// cut is set if the file ends before the block does.
	cut bool
}

// inferred is a locator that has a link for each block, by writer and offset.
type inferred struct {
	files []int
	links [][]*link
}

func (x *inferred) linkAt(writer, offset int) *link {
	links := x.links[writer]
	return links[max(sort.Search(len(links), func(i int) bool { return links[i].block.Location > offset })-1, 0)]
}

func (x *inferred) Locate(writer, offset int) (file, position, room int) {
	l := x.linkAt(writer, offset)
	return x.files[writer], l.position + offset - l.block.Location, l.block.Location + l.span - offset
}

// link adds the blocks of a step to the chains of their files.
func (p *placer) link(n int, chains map[int][]*link) (*inferred, error) {
	step, err := p.openStep(p.ctx, &p.found[n])
	if err != nil {
		return nil, err
	}
	x := &inferred{p.filesOf(step.writers), make([][]*link, step.writers)}
	err = step.eachBlock(func(v *model.Variable, i int) {
		b := v.Block(i)
		x.links[b.Writer] = append(x.links[b.Writer], &link{step: step, variable: v, number: i, block: b, doubt: errUnplaced})
	})
	for writer, links := range x.links {
		slices.SortFunc(links, func(a, b *link) int { return cmp.Compare(a.block.Location, b.block.Location) })
		end := step.DataSize(writer)
		for _, l := range slices.Backward(links) {
			l.span = end - l.block.Location
			end = l.block.Location
			if l.span < l.block.Size || l.span > maxSpan {
				err = errs.Damaged("the blocks overlap")
			}
		}
		if end > maxSpan || len(links) == 0 && end > 0 {
			err = errs.Damaged("a writer has data outside its blocks")
		} else if len(links) > 0 {
			links[0].lead = end
		}
	}
	if err != nil {
		return nil, err
	}
	for writer, links := range x.links {
		if len(links) > 0 {
			chain := chains[x.files[writer]]
			links[0].startsStep = len(chain) == 0 || chain[len(chain)-1].step != step
			chains[x.files[writer]] = append(chain, links...)
		}
	}
	return x, nil
}

// settle reports whether every block's place is determined.
//
// With several writers it takes more than a layout that fits. ADIOS2 may deal the files out
// otherwise, and a flush interleaves the writers that share one. So each writer that has
// a file to itself, and each block in a shared file, must be known by its statistics.
func (x *inferred) settle() bool {
	sharers := map[int]int{}
	for _, file := range x.files {
		sharers[file]++
	}
	alike := map[string][][]*link{}
	for writer, links := range x.links {
		size := 1
		if sharers[x.files[writer]] == 1 {
			size = max(len(links), 1)
		}
		for unit := range slices.Chunk(links, size) {
			var look []byte
			for _, l := range unit {
				if l.confirmed {
					look = fmt.Appendf(look, "%d %x,", l.block.Size, l.block.Stats)
				}
			}
			alike[string(look)] = append(alike[string(look)], unit)
		}
	}
	settled := true
	for look, units := range alike {
		var doubt error
		switch {
		case len(x.files) == 1:
		case look == "":
			doubt = errNoWitness
		case slices.ContainsFunc(units, func(unit []*link) bool { return !slices.EqualFunc(unit, units[0], sameBytes) }):
			doubt = errAlike
		}
		for _, l := range slices.Concat(units...) {
			l.doubt = cmp.Or(l.doubt, doubt)
			settled = settled && l.doubt == nil
		}
	}
	return settled
}

func sameBytes(a, b *link) bool { return a.sum == b.sum }
