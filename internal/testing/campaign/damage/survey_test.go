package damage_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/variable"
)

// question is something that a reader asks about a step, or about a variable in it.
type question struct {
	step int
	name string
}

// reading is what one way to read a dataset gave. Each way goes on after an error where it can.
type reading struct {
	answers map[question]any
	errs    []error
}

func (g *reading) ok(err error) bool {
	if err != nil {
		g.errs = append(g.errs, err)
	}
	return err == nil
}

func (g *reading) note(q question, answer any, err error) {
	if g.ok(err) {
		g.answers[q] = answer
	}
}

// against demands that each answer is the right one, and that none is missing without an error.
func (g *reading) against(intact *reading) error {
	for q, answer := range g.answers {
		if !reflect.DeepEqual(answer, intact.answers[q]) {
			return fmt.Errorf("%+v: got %v, want %v", q, answer, intact.answers[q])
		}
	}
	if len(g.errs) == 0 && len(g.answers) != len(intact.answers) {
		return fmt.Errorf("%d of %d answers, and no error", len(g.answers), len(intact.answers))
	}
	return nil
}

// ways are the ways to read, besides Verify.
var ways = []struct {
	name string
	mode engine.Mode
	read func(context.Context, *engine.Engine, *reading)
}{
	{"step by step", engine.Read, stepByStep},
	{"by blocks", engine.ReadRandomAccess, byBlocks},
	{"by arrays and Find", engine.ReadRandomAccess, byArrays},
}

// survey returns a reading for each way, and the verdict of Verify.
func survey(ctx context.Context, path string) (readings []*reading, verdict error) {
	io := engine.DeclareIO("survey")
	for _, way := range ways {
		g := &reading{answers: map[question]any{}}
		if r, err := io.Open(ctx, path, way.mode); g.ok(err) {
			way.read(ctx, r, g)
			g.ok(r.Close(ctx))
		}
		readings = append(readings, g)
	}
	return readings, play.Verify(ctx, io, path)
}

func stepByStep(ctx context.Context, r *engine.Engine, g *reading) {
	for {
		switch err := r.BeginStepWithin(ctx, 0); {
		case errors.Is(err, engine.ErrEndOfStream):
			return
		case g.ok(err):
			step, err := play.ReadStep(ctx, r)
			g.note(question{step: r.CurrentStep()}, step, err)
			g.ok(r.EndStep(ctx))
		case !errors.Is(err, engine.ErrDamaged):
			return
		}
	}
}

func byBlocks(ctx context.Context, r *engine.Engine, g *reading) {
	for n := range r.NumSteps() {
		step, err := play.ReadStep(ctx, r, engine.AtStep(n))
		g.note(question{step: n}, step, err)
	}
	g.ok(r.Damage())
}

func byArrays(ctx context.Context, r *engine.Engine, g *reading) {
	summaries, err := r.Summaries()
	g.ok(err)
	for _, s := range summaries {
		for _, n := range s.Steps {
			if s.Kind == variable.GlobalArray || s.Kind == variable.JoinedArray {
				cells, err := wholeArray(ctx, r, s.Name, n)
				g.note(question{n, s.Name}, cells, err)
			}
			if s.Type == variable.Float64 && !s.Kind.IsValue() {
				cells, err := find(ctx, r, s.Name, n)
				g.note(question{n, "Find in " + s.Name}, cells, err)
			}
		}
	}
	g.ok(r.Damage())
}

// wholeArray gives no cells for an array with holes.
func wholeArray(ctx context.Context, r *engine.Engine, name string, step int) ([]byte, error) {
	v, err := engine.InquireBytes(r, name)
	if err != nil {
		return nil, err
	}
	cells, err := v.Read(ctx, r, engine.AtStep(step))
	if errors.Is(err, engine.ErrUnwritten) {
		return nil, nil
	}
	return cells, err
}

func find(ctx context.Context, r *engine.Engine, name string, step int) (cells []engine.FoundCell[float64], _ error) {
	v, err := engine.InquireVariable[float64](r, name)
	if err != nil {
		return nil, err
	}
	for cell, err := range v.Find(ctx, r, 2, 4, engine.AtStep(step)) {
		if err != nil {
			return nil, err
		}
		cells = append(cells, cell)
	}
	return cells, nil
}
