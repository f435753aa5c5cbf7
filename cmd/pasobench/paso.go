package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/operator"
)

// Each workload here makes the calls of its namesake in peer/adios2_peer.cpp.
// That program's Puts and Gets are deferred unless it says Sync.

// A run is one workload's use of paso.
type run struct {
	*meter
	io *engine.IO
	// count is the size of a workload that takes the setting Count.
	count int
}

func newRun(m *meter, count int, settings []string) (*run, error) {
	r := &run{m, engine.DeclareIO("pasobench", engine.Ranks(m.comm)), count}
	for _, setting := range settings {
		var err error
		key, value, ok := strings.Cut(setting, "=")
		switch {
		case !ok:
			err = fmt.Errorf("%q is not Key=Value", setting)
		case key == "Engine":
			err = r.io.SetEngine(value)
		case key == "Count" && count > 0:
			if r.count, err = strconv.Atoi(value); err != nil || r.count < 1 {
				err = fmt.Errorf("Count is %q, and must be a number of at least 1", value) //nolint:staticcheck // the setting's name
			}
		case key == "ZFP":
			err = r.io.AddOperation("u", operator.Operator{Name: "zfp"}.With("accuracy", value))
		default:
			err = r.io.SetParameter(key, value)
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// withEngine starts the clock, and calls f between Open and Close.
func (r *run) withEngine(mode engine.Mode, f func(*engine.Engine) error) error {
	if err := r.start(); err != nil {
		return err
	}
	e, err := r.io.Open(r.ctx, r.path, mode)
	if err != nil {
		return err
	}
	if r.io.EngineType() == "SST" {
		r.began = time.Now() // as in the peer, whose rendezvous is mostly polling
	}
	if err := f(e); err != nil {
		return errors.Join(err, e.Abandon(r.ctx))
	}
	return e.Close(r.ctx)
}

// write calls put in each step of a new dataset.
func (r *run) write(steps int, put func(w *engine.Engine, step int) error) error {
	return r.withEngine(engine.Write, func(w *engine.Engine) error {
		for step := range steps {
			if err := w.BeginStep(r.ctx); err != nil {
				return err
			}
			if err := put(w, step); err != nil {
				return err
			}
			if err := w.EndStep(r.ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// read calls get in each step, and adds sample to the check once the step has ended.
func (r *run) read(get func(*engine.Engine) error, sample func() float64) error {
	return r.readFirst(math.MaxInt, get, sample)
}

// readFirst is read for at most so many steps.
func (r *run) readFirst(steps int, get func(*engine.Engine) error, sample func() float64) error {
	return r.withEngine(engine.Read, func(e *engine.Engine) error {
		for range steps {
			err := e.BeginStep(r.ctx)
			if errors.Is(err, engine.ErrEndOfStream) {
				return nil
			}
			if err != nil {
				return err
			}
			if err := get(e); err != nil {
				return err
			}
			if err := e.EndStep(r.ctx); err != nil {
				return err
			}
			r.check += sample()
		}
		return nil
	})
}

// inquireAndGet looks the variable up afresh, as the peer does in every step.
func inquireAndGet[T any](e *engine.Engine, name string, out []T) error {
	v, err := engine.InquireVariable[T](e, name)
	if err != nil {
		return err
	}
	return v.GetDeferred(e, out)
}

func writeBulk(ghost int) func(*run) error {
	return func(r *run) error {
		rows, err := slabRows(r.comm.Size())
		if err != nil {
			return err
		}
		data := field(slabLen(rows, ghost))
		side := edge + 2*ghost
		mine := selection.Box{Start: []int{r.comm.Rank() * rows, 0, 0}, Count: []int{rows, edge, edge}}
		u, err := engine.DefineVariable[float64](r.io, "u", engine.Shape(edge, edge, edge), engine.Block(mine))
		if err != nil {
			return err
		}
		if ghost > 0 {
			u.SetMemorySelection(selection.Box{Start: []int{ghost, ghost, ghost}, Count: []int{rows + 2*ghost, side, side}})
		}
		return r.write(bulkSteps, func(w *engine.Engine, _ int) error { return u.PutDeferred(w, data) })
	}
}

func readBox(box selection.Box) func(*run) error {
	return func(r *run) error {
		out := touched[float64](box.Size())
		return r.read(func(e *engine.Engine) error {
			u, err := engine.InquireVariable[float64](e, "u")
			if err != nil {
				return err
			}
			u.SetSelection(box)
			return u.GetDeferred(e, out)
		}, func() float64 { return out[len(out)-1] })
	}
}

func writeTiny(r *run) error {
	data := ramp(tinyLen)
	floats, err := engine.DefineVariable[float32](r.io, "bpFloats", engine.Shape(tinyLen))
	if err != nil {
		return err
	}
	counter, err := engine.DefineVariable[uint32](r.io, "bpStep")
	if err != nil {
		return err
	}
	return r.write(r.count, func(w *engine.Engine, step int) error {
		data[0] = float32(step)
		return errors.Join(floats.PutDeferred(w, data), counter.PutValue(w, uint32(step)))
	})
}

func readTiny(r *run) error {
	out := touched[float32](tinyLen)
	counter := make([]uint32, 1)
	return r.read(func(e *engine.Engine) error {
		return errors.Join(inquireAndGet(e, "bpFloats", out), inquireAndGet(e, "bpStep", counter))
	}, func() float64 { return float64(out[0]) + float64(counter[0]) })
}

// readSeries reads one element of bpFloats in the last so many steps.
func readSeries(steps int) func(*run) error {
	return func(r *run) error {
		out := touched[float32](steps)
		err := r.withEngine(engine.ReadRandomAccess, func(e *engine.Engine) error {
			floats, err := engine.InquireVariable[float32](e, "bpFloats")
			if err != nil {
				return err
			}
			floats.SetSelection(selection.All(1))
			floats.SetStepSelection(tinySteps-steps, steps)
			return floats.Get(r.ctx, e, out)
		})
		for _, x := range out {
			r.check += float64(x)
		}
		return err
	}
}

// numbered returns n names that start with the prefix.
func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

func writeMany(r *run) error {
	data := field(manyLen)
	var vars []*engine.Variable[float64]
	for _, name := range numbered("v", manyVars) {
		v, err := engine.DefineVariable[float64](r.io, name, engine.Shape(manyLen))
		if err != nil {
			return err
		}
		vars = append(vars, v)
	}
	return r.write(manySteps, func(w *engine.Engine, _ int) error {
		for _, v := range vars {
			if err := v.PutDeferred(w, data); err != nil {
				return err
			}
		}
		return nil
	})
}

func readMany(r *run) error {
	out := touched[float64](manyVars * manyLen)
	names := numbered("v", manyVars)
	return r.read(func(e *engine.Engine) error {
		for i, name := range names {
			if err := inquireAndGet(e, name, out[i*manyLen:][:manyLen]); err != nil {
				return err
			}
		}
		return nil
	}, func() float64 { return out[len(out)-1] })
}
