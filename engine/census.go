package engine

import (
	"sort"

	"github.com/paso/paso/engine/internal/backend"
)

// census knows which of the first steps have each name. Taking it is slower
// than a search for one name, but is done once for all of them.
type census struct {
	runs  map[string][]stepSpan // in order
	steps int
}

// stepSpan is the steps from first up to end, which is left out.
type stepSpan struct{ first, end int }

// next returns the first step from number from on that has a name, or the number of steps if none has.
func (c *census) next(archive backend.Archive, name string, from int) (int, error) {
	for {
		runs := c.runs[name]
		if i := sort.Search(len(runs), func(i int) bool { return runs[i].end > from }); i < len(runs) {
			return max(runs[i].first, from), nil
		}
		if c.steps >= archive.Len() {
			return c.steps, nil
		}
		step, err := archive.At(c.steps)
		if err != nil {
			return c.steps, err
		}
		c.add(step.Names())
	}
}

func (c *census) add(names []string) {
	if c.runs == nil {
		c.runs = map[string][]stepSpan{}
	}
	for _, name := range names {
		if runs := c.runs[name]; len(runs) > 0 && runs[len(runs)-1].end == c.steps {
			runs[len(runs)-1].end++
		} else {
			c.runs[name] = append(runs, stepSpan{c.steps, c.steps + 1})
		}
	}
	c.steps++
}
