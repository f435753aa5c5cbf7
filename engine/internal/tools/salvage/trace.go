package salvage

import (
	"cmp"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/lazy"
)

// tracer finds a chain of blocks in a data file.
//
// ADIOS2 starts each step on a multiple of its StripeSize, and also each flush, and with some
// aggregation each writer. Neither the stripe nor the flushes are in md.0. So the tracer follows every
// layout whose padding is zeros and whose blocks agree with their statistics. A block is
// determined if it has the same bytes in all the layouts that get furthest.
type tracer struct {
	*salvager
	file, start, size int
	chain             []*link
	// next is where the data after the chain starts, if hasNext. last is set if no step follows.
	next          int
	hasNext, last bool
	err           error
}

const (
	defaultStripe = 4096
	maxStripe     = 64 << 20
	// maxLayouts keeps the time linear in the data.
	maxLayouts = 128
)

// layout is one way to lay the chain out up to some link.
type layout struct {
	stripe int
	reading
	// from has the layouts up to the link before that lead here.
	from []*layout
	// end is where the next link would follow with no padding.
	end int
}

func (t *tracer) trace() error {
	if t.size, t.err = disk.PresentSize(t.files.Data.Size(t.file)); t.err != nil {
		return t.err
	}
	layouts, links, stop := t.follow(defaultStripe)
	exact := t.exact(layouts, links)
	anchored := len(exact) > 0
	if !anchored {
		var stripes []int
		for stripe := 1; stripe <= maxStripe; stripe *= 2 {
			stripes = append(stripes, stripe)
		}
		// With so many stripes, one may end where the file was cut by chance.
		layouts, links, stop = t.follow(stripes...)
		exact = t.exact(layouts, links)
		anchored = len(exact) > 0 && t.hasNext
	}
	if anchored {
		layouts = exact
	}
	for _, l := range t.chain[links:] {
		l.doubt = stop
	}
	t.conclude(layouts, t.chain[:links], anchored)
	return t.err
}

// exact returns the layouts of the whole chain that end just where they should.
func (t *tracer) exact(layouts []*layout, links int) []*layout {
	return slices.DeleteFunc(slices.Clone(layouts), func(l *layout) bool {
		if t.hasNext {
			return links < len(t.chain) || alignUp(l.end, l.stripe) != t.next
		}
		return links < len(t.chain) || !t.last || l.end != t.size
	})
}

func alignUp(position, stripe int) int { return (position + stripe - 1) / stripe * stripe }

// follow returns the layouts that get furthest, through how many links, and why no further.
func (t *tracer) follow(stripes ...int) (layouts []*layout, links int, stop error) {
	for _, stripe := range stripes {
		layouts = append(layouts, &layout{stripe: stripe, end: t.start})
	}
	for i, l := range t.chain {
		switch further := t.extend(layouts, l); {
		case len(further) == 0 || t.err != nil:
			return layouts, i, errNoFit
		case len(further) > maxLayouts:
			return layouts, i, errManyFit
		case !slices.ContainsFunc(further, func(l *layout) bool { return !l.cut }):
			return layouts, i, t.files.Holds(t.file, further[0].end)
		default:
			layouts = further
		}
	}
	return layouts, len(t.chain), nil
}

// extend returns the layouts that take in one more link.
func (t *tracer) extend(layouts []*layout, l *link) (further []*layout) {
	readings, known := map[int]*reading{}, map[[2]int]*layout{}
	for _, before := range layouts {
		starts := []int{alignUp(before.end, before.stripe)}
		if !l.opens && starts[0] != before.end {
			starts = append(starts, before.end)
		}
		for _, start := range starts {
			padded, err := t.allZero(t.file, before.end, start)
			if t.err = cmp.Or(t.err, err, t.ctx.Err()); !padded || t.err != nil {
				continue
			}
			position := min(start+l.lead, t.size) // past the end, all layouts are alike
			if _, done := readings[position]; !done {
				readings[position] = t.read(l, position)
			}
			r, key := readings[position], [2]int{before.stripe, position}
			if r == nil {
				continue
			}
			if known[key] == nil {
				known[key] = &layout{stripe: before.stripe, reading: *r, end: position + l.span}
				further = append(further, known[key])
			}
			known[key].from = append(known[key].from, before)
		}
	}
	return further
}

// conclude goes back from the layouts that got furthest, and gives each link its position or its doubt.
func (t *tracer) conclude(layouts []*layout, chain []*link, anchored bool) {
	for _, l := range slices.Backward(chain) {
		first := layouts[0]
		anchored = anchored || !slices.ContainsFunc(layouts, func(x *layout) bool { return !l.witnesses(x) })
		switch l.reading, l.doubt = first.reading, nil; {
		case slices.ContainsFunc(layouts, func(x *layout) bool { return x.cut || x.sum != first.sum }):
			l.doubt = errManyFit
		case !anchored && !first.confirmed:
			l.doubt = errNoWitness
		}
		var before []*layout
		for _, x := range layouts {
			for _, from := range x.from {
				if !slices.Contains(before, from) {
					before = append(before, from)
				}
			}
		}
		layouts = before
	}
}

// witnesses reports whether statistics confirm the block in a layout, and would not as well confirm padding.
func (l *link) witnesses(x *layout) bool { return x.confirmed && slices.Max(l.block.Stats) != 0 }

// fixed is a locator for one block.
type fixed struct{ file, shift int }

func (f fixed) Locate(_, offset int) (file, position, room int) {
	return f.file, offset + f.shift, 1 << 60
}

var sumSeed = maphash.MakeSeed()

// read returns nil if the block cannot be at a position.
func (t *tracer) read(l *link, position int) *reading {
	r := &reading{position: position, cut: position+l.block.Size > t.size}
	if r.cut {
		return r
	}
	step := &salvagedStep{files: t.files, place: fixed{t.file, position - l.block.Location}}
	step.Step = bpstep.Step{Records: l.step.Records, Data: step}
	var err error
	if r.confirmed, err = disk.CheckBounds(t.ctx, step, l.info, l.block, 1); err == nil && l.block.Operator {
		if _, frame := plan.Cells(t.ctx, step, l.info, l.block); !errors.Is(frame, errors.ErrUnsupported) {
			err = frame
		}
	}
	if err == nil {
		stored := plan.Stored(t.ctx, step, l.block)
		var sum maphash.Hash
		sum.SetSeed(sumSeed)
		err = plan.Scan(lazy.Bytes{Size: stored.Size, Read: func(offset int, buffer []byte) ([]byte, error) {
			piece, err := stored.Read(offset, buffer)
			_, _ = sum.Write(piece) // which never fails
			return piece, err
		}}, 1)
		r.sum = sum.Sum64()
	}
	if err == nil {
		return r
	}
	if !disk.IsLoss(err) {
		t.err = err
	}
	return nil
}
