package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
)

// An animation is held in memory, since its scale is known only after the last frame.
const (
	maxFrames     = 500
	maxFrameBytes = 256 << 20
)

// A reel gathers the frames of a plot, step by step.
type reel struct {
	*subject
	frames []picture.Frame
	// Of the steps that were offered, an animation keeps the first and every stride-th after it.
	offered, stride int
	bytesRead       int64
	// outside says why a series lacks its cell in some step.
	outside error
}

// read returns the frames to draw.
func (j *plotJob) read(cmd *cobra.Command) (_ []picture.Frame, err error) {
	ctx := cmd.Context()
	r, err := j.from.openReader(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Abandon(ctx)) }()
	progress, wipe := showProgress(cmd)
	reel, err := j.gather(ctx, r, progress)
	wipe()
	j.from.noteGaps(cmd, r)
	if err != nil {
		return nil, err
	}
	if reel.stride > 1 {
		say(cmd, "the animation shows 1 in %d of the %d steps; --steps chooses fewer", reel.stride, reel.offered)
	}
	return reel.frames, nil
}

func (j *plotJob) gather(ctx context.Context, r *engine.Engine, progress func(engine.Progress)) (*reel, error) {
	reel := &reel{stride: 1}
	missing := fmt.Errorf("%s has no step to draw", r.Name())
	for step, err := range j.eachStep(ctx, r) {
		if err == nil && (reel.subject == nil || j.from.isLive()) {
			var found *subject
			found, err = j.findSubject(r)
			if errors.As(err, new(noSuchVariable)) && j.from.isLive() {
				missing = err // a later step may have it
				continue
			}
			if err == nil {
				reel.follow(found)
			}
		}
		if err == nil && reel.has(step) {
			err = reel.add(ctx, step)
		}
		if err != nil {
			return nil, err
		}
		progress(engine.Progress{Steps: step + 1, TotalSteps: max(r.NumSteps(), step+1), Bytes: reel.bytesRead})
	}
	switch {
	case reel.subject == nil:
		return nil, missing
	case len(reel.frames) == 0 && reel.outside != nil:
		return nil, reel.outside
	case !slices.ContainsFunc(reel.frames, func(f picture.Frame) bool { return len(f.Values) > 0 }):
		return nil, fmt.Errorf("%s: variable %q has no cells to draw in the chosen steps", r.Name(), reel.name)
	}
	return reel, nil
}

// follow takes up a dataset's variable or, at each step again, a stream's. The first settles what is drawn.
func (r *reel) follow(s *subject) {
	if r.subject != nil {
		s.series = r.series
	} else if s.animated() {
		r.stride = max((len(s.steps)+maxFrames-1)/maxFrames, 1)
	}
	r.subject = s
	s.job.name = s.name
}

func (r *reel) add(ctx context.Context, step int) error {
	r.offered++
	switch {
	case r.series:
		return r.addPoint(ctx, step)
	case r.animated():
		return r.addFrame(ctx, step)
	case r.job.steps.text != "" && r.offered > 1:
		return fmt.Errorf("--steps: a %s file shows one step of an array; choose one, or write a .gif", r.job.format)
	case step != r.steps[len(r.steps)-1]:
		return nil
	}
	f, err := r.frame(ctx, step)
	r.frames = []picture.Frame{f}
	return err
}

func (r *reel) addFrame(ctx context.Context, step int) error {
	if (r.offered-1)%r.stride != 0 {
		return nil
	}
	f, err := r.frame(ctx, step)
	if err != nil {
		return err
	}
	r.frames = append(r.frames, f)
	r.bytesRead += 8 * int64(len(f.Values))
	held := 0
	for _, f := range r.frames {
		held += 8*(len(f.Values)+len(f.At)) + r.job.page.X*r.job.page.Y
	}
	if len(r.frames) > maxFrames || held > maxFrameBytes {
		var kept []picture.Frame
		for pair := range slices.Chunk(r.frames, 2) {
			kept = append(kept, pair[0])
		}
		r.frames = kept
		r.stride *= 2
	}
	return nil
}

// addPoint lengthens a series. Where a shape that changes lacks the cell, the line has a gap.
func (r *reel) addPoint(ctx context.Context, step int) error {
	c, err := r.cut(ctx, step)
	value := math.NaN()
	switch {
	case errors.As(err, new(outsideShape)):
		r.outside = err
		if len(r.frames) == 0 {
			return nil
		}
	case err != nil:
		return err
	case len(c.free) > 0:
		return fmt.Errorf("step %d: variable %q has grown beyond one cell; choose cells with --box", step, r.name)
	default:
		values, err := r.values(ctx, c)
		if err != nil {
			return err
		}
		value = values[0]
	}
	if len(r.frames) == 0 {
		r.frames = []picture.Frame{{Title: c.title, Quantity: r.quantity(c), X: picture.Axis{Label: "step", Start: step, Stride: 1}}}
	}
	f := &r.frames[0]
	f.At = append(f.At, step)
	f.Values = append(f.Values, value)
	f.X.End = step + 1
	return nil
}
