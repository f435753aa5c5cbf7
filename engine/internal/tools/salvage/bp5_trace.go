package salvage

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/plan"
)

// tracer finds a chain of blocks in a data file.
//
// ADIOS2 starts each step on a multiple of its StripeSize, and also each flush, and with some
// aggregation each writer. Neither the stripe nor the flushes are in md.0. So the tracer follows every
// layout whose padding is zeros and whose blocks agree with their statistics. A block is
// determined if it has the same bytes in all the layouts that get furthest.
type tracer struct {
	*placer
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
	t.size, t.err = disk.Present(t.files.Data.Size(t.ctx, t.file))
	if t.err != nil {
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
		further := t.extend(layouts, l)
		switch {
		case len(further) == 0 || t.err != nil:
			return layouts, i, errNoFit
		case len(further) > maxLayouts:
			return layouts, i, errManyFit
		case !slices.ContainsFunc(further, func(l *layout) bool { return !l.cut }):
			return layouts, i, t.files.Holds(t.ctx, t.file, further[0].end)
		default:
			layouts = further
		}
	}
	return layouts, len(t.chain), nil
}

// extend returns the layouts that take in one more link.
func (t *tracer) extend(layouts []*layout, l *link) (further []*layout) {
	readings := map[int]*reading{}
	known := map[[2]int]*layout{} // by stripe and position
	for _, before := range layouts {
		starts := []int{alignUp(before.end, before.stripe)}
		if !l.startsStep && starts[0] != before.end {
			starts = append(starts, before.end)
		}
		for _, start := range starts {
			padded, err := t.allZero(t.file, before.end, start)
			t.err = cmp.Or(t.err, err, t.ctx.Err())
			if !padded || t.err != nil {
				continue
			}
			position := min(start+l.lead, t.size) // past the end, all layouts are alike
			if _, done := readings[position]; !done {
				readings[position] = t.read(l, position)
			}
			r := readings[position]
			if r == nil {
				continue
			}
			key := [2]int{before.stripe, position}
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
		l.reading = first.reading
		l.doubt = nil
		switch {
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
	step := newStep(t.files, fixed{t.file, position - l.block.Location})
	step.Records = l.step.Records
	err := r.examine(t.ctx, plan.BlockOf(&catalog.Variable{Variable: *l.variable, Step: catalog.LoneStep(step)}, l.number))
	if err == nil {
		return r
	}
	if !IsLoss(err) {
		t.err = err
	}
	return nil
}

// examine fills in confirmed and sum. It fails if the block's statistics or its operator speak against the bytes.
func (r *reading) examine(ctx context.Context, block *plan.Block) (err error) {
	if r.confirmed, err = block.CheckBounds(ctx, 1); err != nil {
		return err
	}
	if block.Operator {
		if _, err := block.Cells(ctx); plan.UnlessUnsupported(err) != nil {
			return err
		}
	}
	var sum maphash.Hash
	sum.SetSeed(sumSeed)
	err = plan.Scan(block.Frame(ctx), 1, func(piece []byte) {
		_, _ = sum.Write(piece) // which never fails
	})
	r.sum = sum.Sum64()
	return err
}
