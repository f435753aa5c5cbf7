package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/cmd/paso/internal/picture"
)

// A series gathers one number from each step, for each quantity.
type series struct {
	curves []picture.Curve
	// examples has a cut of each quantity that a step has had, and across one of what they are drawn against.
	examples []cut
	across   cut
	steps    picture.Axis
	// isTime is set if the curves' X are seconds.
	isTime bool
	// outside says why a curve lacks its cell in some step.
	outside error
}

// readOne reads the one cell that a quantity has in a step.
func (s *subject) readOne(ctx context.Context, q *quantity, step int) (float64, cut, error) {
	if h := s.historyOf(ctx, q, step); h != nil {
		return h.at(step), h.cut, nil
	}
	c, err := s.cut(ctx, q, step)
	if err != nil {
		return math.NaN(), c, err
	}
	if len(c.free) > 0 {
		return math.NaN(), c, fmt.Errorf("step %d: variable %q has grown beyond one cell; choose cells with --box", step, q.name)
	}
	reader := numberReader{subject: s}
	values, err := reader.read(ctx, c, c.taken())
	if err != nil {
		return math.NaN(), c, err
	}
	return values[0], c, nil
}

// add lengthens the curves that a step has. Where a shape that changes lacks the cell, the line has a gap.
func (l *series) add(ctx context.Context, s *subject, step int) error {
	x, ok, err := l.placeOf(ctx, s, step)
	if err != nil || !ok {
		return err
	}
	if l.curves == nil {
		l.curves = make([]picture.Curve, len(s.drawn))
		l.examples = make([]cut, len(s.drawn))
	}
	for i, q := range s.drawn {
		if !q.isIn(step) {
			continue
		}
		y, c, err := s.readOne(ctx, q, step)
		isFirst := len(l.curves[i].Y) == 0
		switch {
		case err != nil && errors.As(err, new(outsideShape)):
			l.outside = err
			if isFirst {
				continue
			}
		case err != nil:
			return err
		case isFirst, q.ofStep != nil: // the labels need the name of the last iteration
			l.examples[i] = c
		}
		if isFirst || s.job.live { // for the labels, while the step is open
			if err := s.readAttributes(step); err != nil {
				return err
			}
		}
		l.curves[i].Add(x, y)
		if l.steps.End == 0 {
			l.steps = picture.Axis{Label: "step", Start: step, Stride: 1, Whole: true}
		}
		l.steps.End = step + 1
	}
	return nil
}

// placeOf returns where a step lies on the horizontal axis, unless it lacks what that shows.
func (l *series) placeOf(ctx context.Context, s *subject, step int) (x float64, ok bool, err error) {
	switch {
	case s.againstAttribute != "":
		err := s.readAttributes(step)
		name := s.attributeInStep(s.againstAttribute, step)
		x, ok := s.attributes.Number(name)
		if seconds, isTime := s.attributes.SecondsPer(name); isTime && !s.job.raw {
			l.isTime = true
			x *= seconds
		}
		return x, ok, err
	case s.against == nil:
		return float64(step), true, nil
	case !s.against.isIn(step):
		return 0, false, nil
	}
	x, l.across, err = s.readOne(ctx, s.against, step)
	return x, true, err
}

func (l *series) frame(s *subject) (f picture.Frame, err error) {
	if l.steps.End == 0 {
		return f, l.outside
	}
	j := s.job
	if !j.live { // a unit may be defined late
		if err := s.readAttributes(l.steps.End - 1); err != nil {
			return f, err
		}
	}
	for i, c := range l.examples {
		if c.quantity == nil {
			l.examples[i].quantity = s.drawn[i]
		}
	}
	text := s.captionOf(l.examples)
	f = picture.Frame{Title: text.title, Quantity: text.scale, X: l.acrossAxis(s)}
	var curves []samples
	for i, c := range l.curves {
		l.curves[i].Name = text.curves[i]
		curves = append(curves, samplesInMemory(c, f.X.Whole, l.examples[i].isWhole()))
	}
	found, err := j.survey(curves)
	// A restarted run turns back now and then. A long line that does so all the time would be a blot.
	const fewTurns = 100
	isTangle := found.turns > fewTurns && found.x.Count > maxDots
	switch {
	case err != nil:
	case j.histogram:
		f.Title += fmt.Sprintf(", steps %d to %d", l.steps.Start, l.steps.End-1)
		err = j.addHistograms(&f, text.curves, curves, found)
	case j.wantsPoints() || isTangle:
		err = j.addPoints(&f, text.curves, curves, found)
	default:
		f.Curves = l.curves
	}
	return f, err
}

// acrossAxis returns the horizontal axis. It brings seconds into the unit that suits them.
func (l *series) acrossAxis(s *subject) picture.Axis {
	switch {
	case s.against != nil:
		return picture.Axis{Label: s.labelOf(l.across), Whole: l.across.isWhole()}
	case s.againstAttribute == "":
		return l.steps
	case !l.isTime:
		return picture.Axis{Label: s.againstAttribute}
	}
	var seconds picture.Extent
	for _, c := range l.curves {
		seconds.Add(c.X...)
	}
	unit, multiple := physical.Prefixed(max(-seconds.Min, seconds.Max), "s")
	for _, c := range l.curves {
		for i := range c.X {
			c.X[i] /= multiple
		}
	}
	return picture.Axis{Label: withUnit("time", unit)}
}
