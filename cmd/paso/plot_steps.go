package main

import (
	"context"
	"errors"
	"fmt"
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
	points series
	// Of the steps that were offered, an animation keeps the first and every stride-th after it.
	offered, stride int
	// last is the last chosen step of a stored dataset that has something to draw.
	last int
	// overall is the survey of all frames of a stored dataset's animation, which then share their bins.
	overall *survey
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
		switch {
		case err != nil:
		case reel.subject == nil:
			err = reel.begin(ctx, j, r, step)
			if errors.As(err, new(noSuchVariable)) && j.live {
				missing = err // a later step may have it
				continue
			}
		case j.live:
			_, err = reel.lookAround()
		}
		if err == nil && reel.has(step) {
			err = reel.add(ctx, step)
		}
		if err != nil {
			return nil, err
		}
		progress(engine.Progress{Steps: step + 1, TotalSteps: max(r.NumSteps(), step+1), Bytes: reel.bytesRead})
	}
	if reel.subject == nil {
		return nil, missing
	}
	return reel, reel.finish()
}

// begin settles what is drawn.
func (r *reel) begin(ctx context.Context, j *plotJob, reader *engine.Engine, first int) (err error) {
	if r.subject, err = j.findSubject(reader, first); err != nil || r.series || j.live {
		return err
	}
	chosen, err := j.stepsOf(reader)
	var steps []int
	for step := chosen.start; step < chosen.end; step += min(chosen.stride, chosen.end) {
		if r.has(step) {
			steps = append(steps, step)
			r.last = step
		}
	}
	if err != nil || !r.animated() {
		return err
	}
	r.stride = max((len(steps)+maxFrames-1)/maxFrames, 1)
	if !r.isSurveyed() {
		return nil
	}
	r.overall = &survey{}
	for group := range slices.Chunk(steps, r.stride) {
		found, err := r.surveyOf(ctx, group[0])
		if err != nil {
			return err
		}
		r.overall.join(found)
	}
	return nil
}

func (r *reel) add(ctx context.Context, step int) error {
	r.offered++
	switch {
	case r.series:
		return r.points.add(ctx, r.subject, step)
	case r.animated():
		return r.addFrame(ctx, step)
	case r.job.steps.text != "" && r.offered > 1:
		return fmt.Errorf("--steps: a %s file shows one step of an array; choose one, or write a .gif", r.job.format)
	case step != r.last && !r.job.live:
		return nil
	}
	f, err := r.frame(ctx, step, nil)
	r.frames = []picture.Frame{f}
	return err
}

func (r *reel) addFrame(ctx context.Context, step int) error {
	if (r.offered-1)%r.stride != 0 {
		return nil
	}
	f, err := r.frame(ctx, step, r.overall)
	if err != nil {
		return err
	}
	if first := slices.IndexFunc(r.frames, hasNumbers); r.isSurveyed() && first >= 0 && hasNumbers(f) && f.Kind != r.frames[first].Kind {
		return fmt.Errorf("step %d: %q is in order in some steps and not in others; give --scatter", step, r.against.name)
	}
	r.frames = append(r.frames, f)
	held := 0
	for _, f := range r.frames {
		held += 8*f.Numbers() + r.job.page.X*r.job.page.Y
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

func hasNumbers(f picture.Frame) bool { return f.Numbers() > 0 }

func (r *reel) finish() error {
	if r.series {
		f, err := r.points.frame(r.subject)
		if err != nil {
			return err
		}
		r.frames = []picture.Frame{f}
	}
	name := r.drawn[0].name
	switch {
	case slices.ContainsFunc(r.frames, hasNumbers):
		return nil
	case r.isAgainstSomething() || len(r.drawn) > 1:
		return fmt.Errorf("%s: no chosen step has cells of both %q and the others that can be drawn", r.r.Name(), name)
	}
	return fmt.Errorf("%s: variable %q has no cells to draw in the chosen steps", r.r.Name(), name)
}
