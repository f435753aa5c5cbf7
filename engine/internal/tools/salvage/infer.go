package salvage

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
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

// link is a block in the chain of those that a data file holds.
type link struct {
	step  *salvagedStep
	info  *variable.Info
	block *backend.Block
	// lead is what its writer has put before it since the link before, and span is from its start to that of the next.
	lead, span int
	// opens is set for the first of its step in the file.
	opens bool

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

func (x *inferred) doubtAt(writer, offset int) error { return x.linkAt(writer, offset).doubt }

// link adds the blocks of a step to the chains of their files.
func (p *placer) link(n int, chains map[int][]*link) (*inferred, error) {
	r, step, err := p.open(&p.steps[n])
	if err != nil {
		return nil, err
	}
	x := &inferred{p.filesOf(r.Writers), make([][]*link, r.Writers)}
	err = eachBlock(step, func(v *backend.Variable, b *backend.Block) {
		x.links[b.Writer] = append(x.links[b.Writer], &link{step: step, info: &v.Info, block: b, doubt: errUnplaced})
	})
	for writer, links := range x.links {
		slices.SortFunc(links, func(a, b *link) int { return cmp.Compare(a.block.Location, b.block.Location) })
		end := step.DataSize(writer)
		for _, l := range slices.Backward(links) {
			if l.span, end = end-l.block.Location, l.block.Location; l.span < l.block.Size || l.span > 1<<50 {
				err = errs.Damaged("the blocks overlap")
			}
		}
		if end > 1<<50 || len(links) == 0 && end > 0 {
			err = errs.Damaged("a writer has data outside its blocks")
		} else if len(links) > 0 {
			links[0].lead = end
		}
	}
	if err != nil {
		return nil, err
	}
	for writer, links := range x.links {
		if chain := chains[x.files[writer]]; len(links) > 0 {
			links[0].opens = len(chain) == 0 || chain[len(chain)-1].step != step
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
