package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/cmd/paso/internal/picture"
)

// lineColumns is at least a picture's width, so that a line loses nothing that could be seen.
const lineColumns = 4096

// frame reads the picture of a step. Unless overall is nil, it is the survey of all frames.
func (s *subject) frame(ctx context.Context, step int, overall *survey) (picture.Frame, error) {
	if s.isSurveyed() {
		return s.surveyedFrame(ctx, step, overall)
	}
	if err := s.readAttributes(step); err != nil {
		return picture.Frame{}, err
	}
	var cuts []cut
	var notes []string
	for _, q := range s.drawn {
		c, err := s.cut(ctx, q, step)
		if err != nil {
			return picture.Frame{}, err
		}
		if len(s.drawn) > 1 && len(c.free) != 1 && (c.Box.Size() > 1 || len(c.shape) == 0) {
			return picture.Frame{}, fmt.Errorf("several variables are drawn as lines along one axis, and %q has shape %v; "+
				"choose a line with --box, or name one variable", q.name, c.shape)
		}
		notes = c.cutMiddles(s.gridOf(c))
		cuts = append(cuts, c)
	}
	text := s.captionOf(cuts)
	f := picture.Frame{Title: text.title + s.when(ctx, step), Quantity: text.scale}
	if !slices.ContainsFunc(cuts, func(c cut) bool { return c.Box.Size() > 0 }) {
		f.Notes = []string{"no cells"}
		return f, nil
	}
	f.Notes = notes
	place := cuts[0].placeNotes(s.gridOf(cuts[0]))
	isElsewhere := func(c cut) bool { return !slices.Equal(c.placeNotes(s.gridOf(c)), place) }
	if !slices.ContainsFunc(cuts, isElsewhere) { // as staggered components may be
		f.Notes = append(f.Notes, place...)
	}
	var err error
	if len(cuts[0].free) == 2 {
		err = s.addMap(ctx, &f, cuts[0])
	} else {
		err = s.addLines(ctx, &f, text.curves, cuts)
	}
	return f, err
}

func (s *subject) addMap(ctx context.Context, f *picture.Frame, c cut) (err error) {
	if !s.job.acrossLimits.IsAutomatic() {
		return errors.New("--x-min, --x-max and --x-log are for curves and particles; --box chooses a part of a heat map")
	}
	y, x := c.free[0], c.free[1]
	grid := s.gridOf(c)
	f.Kind = picture.Map
	f.X = s.mapAxis(c, grid, x)
	f.Y = s.mapAxis(c, grid, y)
	f.CellAspect = 1
	if grid != nil && !grid[y].IsMode && grid[x].Unit == grid[y].Unit {
		f.CellAspect = math.Abs(grid[x].Spacing*float64(c.Stride[x])) / math.Abs(grid[y].Spacing*float64(c.Stride[y]))
	}
	most := s.job.cells(f.CellAspect * float64(f.X.End-f.X.Start) / float64(f.Y.End-f.Y.Start))
	c.thin(x, &f.X, most.X)
	c.thin(y, &f.Y, most.Y)
	if max(c.Stride[y], c.Stride[x]) > 1 {
		f.Notes = append(f.Notes, fmt.Sprintf("stride %d, %d", c.Stride[y], c.Stride[x]))
	}
	reader := numberReader{subject: s}
	f.Values, err = reader.read(ctx, c, c.taken())
	return err
}

// thin widens the stride until an axis has at most so many samples.
func (c *cut) thin(axis int, drawn *picture.Axis, most int) {
	factor := (drawn.Len()-1)/most + 1
	c.Stride[axis] *= factor
	drawn.Stride *= factor
}

// addLines draws each cut along its free axis: by the coordinates of a grid if all have the same kind, and else by index.
func (s *subject) addLines(ctx context.Context, f *picture.Frame, names []string, cuts []cut) error {
	rulers := s.commonRulers(cuts)
	for i, c := range cuts {
		indices := picture.Axis{End: 1, Stride: 1}
		if len(c.free) > 0 {
			indices = s.indexAxis(c, c.free[0])
		}
		ruler := physical.Axis{Spacing: 1}
		switch {
		case rulers != nil:
			ruler = rulers[i]
			f.X.Label = withUnit(ruler.Name, ruler.Unit)
		case i == 0:
			f.X = indices
		default:
			f.X.Start = min(f.X.Start, indices.Start)
			f.X.End = max(f.X.End, indices.End)
		}
		placeOf := func(cell int) float64 { return ruler.At(float64(indices.Start + cell*indices.Stride)) }
		line, err := s.job.lineOf(s.samplesOf(ctx, nil, []cut{c}), placeOf)
		if err != nil {
			return err
		}
		f.Curves = append(f.Curves, line.Curve(names[i]))
		if i == 0 && indices.Stride > 1 {
			f.Notes = append(f.Notes, fmt.Sprintf("stride %d", indices.Stride))
		}
	}
	return nil
}

func (s *subject) commonRulers(cuts []cut) (rulers []physical.Axis) {
	for _, c := range cuts {
		if len(c.free) == 0 {
			return nil
		}
		a, ok := s.ruled(c, s.gridOf(c), c.free[0])
		if !ok || len(rulers) > 0 && (a.Name != rulers[0].Name || a.Unit != rulers[0].Unit) {
			return nil
		}
		rulers = append(rulers, a)
	}
	return rulers
}

// lineOf reads every cell of a line, and keeps those that can be seen.
func (j *plotJob) lineOf(cells samples, placeOf func(cell int) float64) (*picture.Thinner, error) {
	across := picture.Extent{Log: j.acrossLimits.Log}
	across.Add(placeOf(0), placeOf(min(1, cells.cells-1)), placeOf(cells.cells-1))
	columns := picture.NewBins(across, j.acrossLimits, lineColumns, false)
	line := &picture.Thinner{Log: j.limits.Log}
	next := 0
	add := func(cell int, y float64) {
		x := placeOf(cell)
		line.Add(columns.Of(x), x, y)
		next = cell + 1
	}
	err := cells.each(func(b batch) {
		if b.first > next {
			add(next, math.NaN())
		}
		for i, y := range b.y {
			add(b.first+i, y)
		}
	})
	if next < cells.cells {
		add(cells.cells-1, math.NaN())
	}
	return line, err
}
