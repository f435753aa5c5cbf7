package export

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// maxParticleCells bounds a row of a table, which cannot be cut into slabs.
const maxParticleCells = 1 << 16

// A piece is the rows of a step, or of one block of its local arrays.
type piece struct {
	step, block int
	isOneBlock  bool
	// leader is one of the variables whose axes count the rows, or nil if there is just one row.
	leader *source
}

// walk places the variables in each piece of step n, and calls visit.
func (e *exporter) walk(ctx context.Context, n int, visit func(piece) error) error {
	if err := e.find(ctx, n); err != nil {
		return err
	}
	blocks, err := e.countBlocks(ctx, n)
	for block := 0; err == nil && block < max(blocks, 1); block++ {
		p := piece{step: n, block: block, isOneBlock: blocks > 0}
		err = e.eachPresent(func(s *source) error {
			if err := e.place(s, p); err != nil {
				return err
			}
			return e.lineUp(s, &p)
		})
		if err == nil {
			err = visit(p)
		}
	}
	return err
}

// eachPresent calls check for the step's variables. While the plan is made it
// keeps their refusals, so that the user hears of all at once.
func (e *exporter) eachPresent(check func(*source) error) error {
	for _, s := range e.present {
		if s.refusal != nil {
			continue
		}
		if s.refusal = check(s); s.refusal != nil && e.planned {
			return fmt.Errorf("%s: %w", e.Reader.Name(), s.refusal)
		}
	}
	return nil
}

// find sees which variables step n has.
func (e *exporter) find(ctx context.Context, n int) error {
	infos, err := e.Reader.Variables(engine.AtStep(n))
	if err != nil {
		return err
	}
	if len(e.seen) == 0 {
		e.hasFilePerIteration = hasFilePerIteration(e.Reader, n)
	}
	e.inStep = infos
	for _, s := range e.present {
		s.present = false
	}
	e.present = e.present[:0]
	for _, info := range infos {
		if !e.seen[info.Name] && e.Chosen(info.Name, e.columnName(info.Name)) {
			if e.planned {
				return fmt.Errorf("%s: variable %q first appears in step %d, when the columns are settled: "+
					"leave it out with --omit, or record the stream with paso convert and export that", e.Reader.Name(), info.Name, n)
			}
			e.addSource(info, n)
		}
		e.seen[info.Name] = true
		if s := e.named[info.Name]; s != nil {
			if err := s.enterStep(ctx, info); err != nil {
				return err
			}
			e.present = append(e.present, s)
		}
	}
	return e.eachPresent(func(s *source) error {
		if s.now.Type != s.Type || s.now.Kind != s.Kind || !reflect.DeepEqual(s.now.Layout, s.Layout) {
			return s.refuse("has another type or kind in step %d than in step %d (export them apart with --steps)", n, s.first)
		}
		return nil
	})
}

// addSource gives a variable that first appears in step n its source, which those of other iterations may share.
func (e *exporter) addSource(info variable.Info, n int) {
	stored := info.Name
	info.Name = e.columnName(stored)
	s := e.byColumn[info.Name]
	if s == nil {
		s = newSource(e.Reader, info, n)
		s.refusal = e.checkType(s)
		e.sources = append(e.sources, s)
		e.byColumn[info.Name] = s
	}
	e.named[stored] = s
}

func (e *exporter) checkType(s *source) error {
	for _, c := range s.columns(nil) {
		switch {
		case c.Type == variable.LongDouble && e.Format == Arrow:
			return s.refuse("has long doubles, which Arrow lacks (.npy and .csv keep them)")
		case c.Type == variable.LongDouble && e.Format == Zarr:
			return s.refuse("has long doubles, which Zarr lacks (.npy and .csv keep them)")
		case c.Type == variable.String && e.Format == NPY:
			return s.refuse("is a string (.arrow and .csv keep those)")
		}
	}
	return nil
}

// countBlocks returns the number of blocks if the step is taken block by block, and otherwise 0.
func (e *exporter) countBlocks(ctx context.Context, n int) (int, error) {
	local := func(s *source) bool { return s.present && s.Kind == variable.LocalArray }
	all := e.byBlock() && slices.ContainsFunc(e.sources, local)
	var first *source
	err := e.eachPresent(func(s *source) (err error) {
		if !local(s) && (!all || s.Kind == variable.GlobalValue) {
			return nil
		}
		s.blocks, err = s.array.Blocks(ctx, engine.AtStep(n))
		switch {
		case err != nil:
			return err
		case len(s.blocks) == 0:
			return s.refuse("has no blocks in step %d", n)
		case all && first == nil:
			first = s
		case all && len(s.blocks) != len(first.blocks):
			return s.refuse("has %d blocks in step %d, and %q has %d (export them apart)", len(s.blocks), n, first.Name, len(first.blocks))
		case !all && e.Block < 0 && len(s.blocks) != 1:
			return s.refuse("is a local array of %d blocks (use --table, or choose one with --block)", len(s.blocks))
		case e.Block >= len(s.blocks):
			return s.refuse("has no block %d in step %d, but only %d blocks", e.Block, n, len(s.blocks))
		}
		return nil
	})
	if first == nil {
		return 0, err
	}
	return len(first.blocks), err
}

// place works out which cells of s are in a piece.
func (e *exporter) place(s *source, p piece) (err error) {
	shape := s.now.Shape
	s.block = -1
	switch {
	case s.Kind == variable.GlobalValue:
		s.placement = placement{block: -1}
		return nil
	case p.isOneBlock:
		s.block = p.block
	case s.Kind == variable.LocalArray:
		s.block = max(e.Block, 0)
	}
	if s.block >= 0 {
		shape = s.blocks[s.block].Box.Count
	}
	if s.region, err = e.Region(s.Name, shape); err != nil {
		return fmt.Errorf("step %d: %w", p.step, err)
	}
	s.axes = s.axes[:0]
	s.extents = s.extents[:0]
	for axis := range shape {
		if e.layout == perParticle && axis == s.now.JoinedAxis { // which is 0 in other arrays
			s.axes = slices.Insert(s.axes, 0, axis)
		} else if !e.DropsAxis(axis) {
			s.axes = append(s.axes, axis)
		}
	}
	s.taken = s.region.AppendShape(s.taken[:0])
	for _, axis := range s.axes {
		s.extents = append(s.extents, s.taken[axis])
	}
	return nil
}

// leading returns how many axes of s count rows.
func (e *exporter) leading(s *source) int {
	switch e.layout {
	case perStep:
		return 0
	case perParticle:
		return min(1, len(s.axes))
	}
	return len(s.axes)
}

// lineUp checks that s fits its columns, and has the same rows as the others in the piece.
func (e *exporter) lineUp(s *source, p *piece) error {
	leading := e.leading(s)
	fixed := s.extents[leading:]
	if e.bare() {
		fixed = s.extents
	}
	if !s.placed {
		s.placed = true
		s.fixed = slices.Clone(fixed)
		if err := e.checkSize(s); err != nil {
			return err
		}
	}
	changes := !slices.Equal(fixed, s.fixed)
	switch {
	case changes && e.layout == perParticle:
		return s.refuse("has rows of shape %v, and in step %d of %v (choose the same cells with --box, or use --steps or --block)", s.fixed, p.step, fixed)
	case changes:
		return s.refuse("changes its shape from %v to %v in step %d (use --table or .csv, or choose the same cells with --box or --steps)", s.fixed, fixed, p.step)
	case leading == 0:
		return nil
	case p.leader == nil, e.bare(): // a second variable is refused as such
		p.leader = s
	}
	return e.matchRows(s, p)
}

// matchRows checks that an array's rows are those of the piece's leader.
func (e *exporter) matchRows(s *source, p *piece) error {
	if e.Format == CSV && e.layout == perCell {
		if e.indexed == nil && !e.planned {
			e.indexed = slices.Clone(s.axes)
		}
		if !slices.Equal(s.axes, e.indexed) {
			return s.refuse("has other axes in step %d than the first array (export them apart)", p.step)
		}
	}
	leader := p.leader
	leading := e.leading(s)
	if !slices.Equal(s.extents[:leading], leader.extents[:leading]) {
		return s.refuse("has shape %v in step %d, and %q has %v (export them apart)", s.extents, p.step, leader.Name, leader.extents)
	}
	if slices.ContainsFunc(e.indexed, func(axis int) bool { return s.region.Box.Start[axis] != leader.region.Box.Start[axis] }) {
		return s.refuse("has other cells in the box than %q in step %d (export them apart)", leader.Name, p.step)
	}
	return nil
}

func (e *exporter) checkSize(s *source) error {
	for _, c := range s.columns(e.rowShape(s)) {
		cells, ok := selection.Size(c.Shape...)
		most := math.MaxInt32
		if c.Type == variable.Complex64 || c.Type == variable.Complex128 {
			most /= 2
		}
		switch {
		case e.layout == perStep && (!ok || cells > most):
			return s.refuse("has shape %v, and an Arrow tensor holds less than 2^31 numbers (use .npy, or --box)", c.Shape)
		case e.layout != perStep && (!ok || cells > maxParticleCells):
			return s.refuse("has shape %v in each row, which is more than %d cells (use --box, or leave out --table)", c.Shape, maxParticleCells)
		}
	}
	return nil
}
