package play

import (
	"context"
	"errors"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/variable"
)

// Read opens a dataset in mode Read or ReadRandomAccess, and returns all of it.
// With an error it returns the steps before the one that failed.
func Read(ctx context.Context, io *engine.IO, path string, mode engine.Mode) (h history.History, err error) {
	r, err := io.Open(ctx, path, mode)
	if err != nil {
		return h, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	h.ColumnMajor = r.Dataset().ColumnMajor
	add := func(at ...engine.Selector) error {
		step, err := ReadStep(ctx, r, at...)
		if err == nil {
			h.Steps = append(h.Steps, step)
		}
		return err
	}
	if mode == engine.ReadRandomAccess {
		for n := 0; err == nil && n < r.NumSteps(); n++ {
			err = add(engine.AtStep(n))
		}
		return h, errors.Join(err, r.Damage())
	}
	for _, err := range r.Steps(ctx) {
		if err == nil {
			err = add()
		}
		if err != nil {
			return h, err
		}
	}
	return h, nil
}

// ReadStep returns the open step, or the one that AtStep selects, block by block.
// Its Attributes are all that are in force.
func ReadStep(ctx context.Context, r *engine.Engine, at ...engine.Selector) (step history.Step, err error) {
	infos, err := r.Variables(at...)
	if err != nil {
		return step, err
	}
	for _, info := range infos {
		v := history.Variable{Info: info}
		if info.Type == variable.String {
			v.Blocks, err = readStrings(ctx, r, info.Name, at)
		} else {
			v.Blocks, err = readBytes(ctx, r, info.Name, at)
		}
		if err != nil {
			return step, err
		}
		step.Variables = append(step.Variables, v)
	}
	step.Attributes, err = r.Attributes(at...)
	return step, err
}

func readStrings(ctx context.Context, r *engine.Engine, name string, at []engine.Selector) ([]history.Block, error) {
	v, err := engine.InquireVariable[string](r, name)
	if err != nil {
		return nil, err
	}
	return readBlocks(ctx, r, v, at, func(text []string) []byte { return []byte(text[0]) })
}

func readBytes(ctx context.Context, r *engine.Engine, name string, at []engine.Selector) ([]history.Block, error) {
	v, err := engine.InquireBytes(r, name)
	if err != nil {
		return nil, err
	}
	return readBlocks(ctx, r, v, at, func(data []byte) []byte { return data })
}

func readBlocks[T any](ctx context.Context, r *engine.Engine, v *engine.Variable[T], at []engine.Selector,
	bytes func([]T) []byte,
) ([]history.Block, error) {
	listed, err := v.Blocks(at...)
	if err != nil {
		return nil, err
	}
	var blocks []history.Block
	for id, block := range listed {
		elements, err := v.Read(ctx, r, append([]engine.Selector{engine.BlockID(id)}, at...)...)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, history.Block{Block: block, Data: bytes(elements)})
	}
	return blocks, nil
}

// Verify returns all that [engine.IO.Verify] has against a dataset.
func Verify(ctx context.Context, io *engine.IO, path string) error {
	report, err := io.Verify(ctx, path)
	for _, damage := range report.Damage {
		err = errors.Join(err, damage.Err)
	}
	return err
}
