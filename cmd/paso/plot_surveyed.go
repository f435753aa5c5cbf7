package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/selection"
)

// isSurveyed reports whether the picture needs a first pass over the values, to find its bins.
func (s *subject) isSurveyed() bool { return s.job.histogram || s.isAgainstSomething() }

// A gathering is the samples of one step's curves.
type gathering struct {
	curves []samples
	// examples has a cut of each drawn quantity, and across one of what they are drawn against.
	examples []cut
	across   cut
}

func (s *subject) gatherSamples(ctx context.Context, step int) (g gathering, err error) {
	var xs []cut
	if s.against != nil {
		if xs, g.across, err = s.allCuts(ctx, s.against, s.stepOfAgainst(step)); err != nil {
			return g, err
		}
	}
	for _, q := range s.drawn {
		ys, example, err := s.allCuts(ctx, q, step)
		if err != nil {
			return g, err
		}
		if s.against != nil && !slices.EqualFunc(xs, ys, cut.pairsWith) {
			return g, fmt.Errorf("step %d: %q has %s, and %q has %s; each value needs its counterpart",
				step, q.name, describeCuts(ys), s.against.name, describeCuts(xs))
		}
		g.curves = append(g.curves, s.samplesOf(ctx, xs, ys))
		g.examples = append(g.examples, example)
	}
	return g, nil
}

// allCuts returns those of all blocks, unless --block chooses one, and an example even if all are empty.
func (s *subject) allCuts(ctx context.Context, q *quantity, step int) (cuts []cut, example cut, err error) {
	cuts, err = s.cuts(ctx, q, step, s.job.oneBlock)
	if len(cuts) == 0 {
		return nil, cut{quantity: q.inStep(step)}, err
	}
	example = cuts[0]
	if len(cuts) > 1 && len(s.job.box) == 0 { // a block of one cell is no slice
		example.Region = selection.Region{}
		example.shape = nil
	}
	return cuts, example, err
}

func describeCuts(cuts []cut) string {
	if len(cuts) == 1 {
		return fmt.Sprintf("shape %v", cuts[0].taken().Count)
	}
	cells := 0
	for _, c := range cuts {
		cells += c.taken().Size()
	}
	return counted(cells, "cell") + " in " + counted(len(cuts), "block")
}

func (s *subject) surveyOf(ctx context.Context, step int) (survey, error) {
	g, err := s.gatherSamples(ctx, step)
	if err != nil {
		return survey{}, err
	}
	return s.job.survey(g.curves)
}

// surveyedFrame reads a step's histogram, or its values against those of another array.
func (s *subject) surveyedFrame(ctx context.Context, step int, found *survey) (f picture.Frame, err error) {
	j := s.job
	g, err := s.gatherSamples(ctx, step)
	if err != nil {
		return f, err
	}
	if found == nil {
		own, err := j.survey(g.curves)
		if err != nil {
			return f, err
		}
		found = &own
	}
	if err := s.readAttributes(step); err != nil {
		return f, err
	}
	text := s.captionOf(g.examples)
	f.Quantity = text.scale
	if s.against != nil {
		text.title += " against " + strings.TrimPrefix(s.against.name, commonGroup(append(g.examples, g.across)))
		f.X = picture.Axis{Label: s.labelOf(g.across), Whole: g.curves[0].wholeX}
		if from := s.stepOfAgainst(step); from != step {
			f.Notes = append(f.Notes, fmt.Sprintf("%s of step %d", s.against.name, from))
		}
	}
	f.Title = text.title + s.when(ctx, step)
	isFunction := found.turns+found.repeats == 0 && len(g.across.free) <= 1
	switch {
	case !slices.ContainsFunc(g.curves, func(c samples) bool { return c.cells > 0 }):
		f.Notes = []string{"no cells"}
	case j.histogram:
		err = j.addHistograms(&f, text.curves, g.curves, *found)
	case isFunction && !j.wantsPoints():
		err = j.addFunctions(&f, text.curves, g.curves, *found)
	case s.animated() && j.live && len(g.curves) == 1: // no frame can know how many points the next will have
		err = j.addDensity(&f, g.curves[0], *found)
	default:
		err = j.addPoints(&f, text.curves, g.curves, *found)
	}
	return f, err
}

// addFunctions gives a frame lines against an array that only rises, or only falls.
func (j *plotJob) addFunctions(f *picture.Frame, names []string, curves []samples, found survey) error {
	columns := picture.NewBins(found.x, j.acrossLimits, lineColumns, false)
	for i, curve := range curves {
		line := picture.Thinner{Log: j.limits.Log}
		next := 0
		err := curve.each(func(b batch) {
			if b.first > next {
				line.AddGap(math.NaN())
			}
			next = b.first + len(b.y)
			for i, x := range b.x {
				if math.IsNaN(x) {
					line.AddGap(x)
				} else {
					line.Add(columns.Of(x), x, b.y[i])
				}
			}
		})
		if err != nil {
			return err
		}
		f.Curves = append(f.Curves, line.Curve(names[i]))
	}
	return nil
}
