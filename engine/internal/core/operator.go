package core

import (
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// AddOperation gives later Puts of a defined array an operator.
func (a *Array) AddOperation(op operator.Operator) error {
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	switch {
	case a.defined == nil:
		err = errs.Invalid("AddOperation needs a variable from DefineVariable; readers need no operator")
	case err == nil:
		err = a.setEncoder(encoder)
	}
	return errs.OfVariable(a.info.Name, err)
}

func (a *Array) setEncoder(encoder compress.Encoder) error {
	if a.info.Kind.IsValue() {
		return errs.Invalid("a %v cannot be compressed, since it is part of the metadata", a.info.Kind)
	}
	err := a.accepts(encoder)
	if err == nil {
		a.defined.encoder = encoder
	}
	return err
}

func (a *Array) accepts(encoder compress.Encoder) error {
	if encoder == nil || a.info.Kind.IsValue() {
		return nil
	}
	return encoder.Accepts(a.info.Type, a.storedAxes())
}

// AddOperation gives an operator to the array of that name, whenever it is written. It wins over the array's own.
func (d *Definitions) AddOperation(name string, op operator.Operator) error {
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	if a := d.arrays[name]; err == nil && a != nil {
		err = a.accepts(encoder)
	}
	if err == nil {
		d.encoders[name] = encoder
	}
	return errs.OfVariable(name, err)
}

// RefuseOperation makes each block of the array of that name fail, until AddOperation gives it another operator.
func (d *Definitions) RefuseOperation(name string, why error) { d.encoders[name] = refusedEncoder{why} }

// CheckOperations returns why an array that is defined cannot be written, so that Open can fail before it drops any step.
func (d *Definitions) CheckOperations() error {
	for _, name := range slices.Sorted(maps.Keys(d.encoders)) {
		refused, isRefused := d.encoders[name].(refusedEncoder)
		if a := d.arrays[name]; isRefused && a != nil && !a.info.Kind.IsValue() {
			return refused.why
		}
	}
	return nil
}

// refusedEncoder stands for an operator that paso lacks. It lets an array be defined, for a program that goes on only to read.
type refusedEncoder struct{ why error }

func (refusedEncoder) Accepts(variable.Type, int) error { return nil }
func (refusedEncoder) Traits() compress.Traits          { return compress.Traits{} }

func (e refusedEncoder) Encode(*compress.Output, lazy.Bytes, compress.Array, int) error { return e.why }

// Encoder returns the operator that AddOperation gave a name, or nil.
func (d *Definitions) Encoder(name string) compress.Encoder { return d.encoders[name] }

// encoder returns the operator that a Put of a defined array goes through, or nil.
func (a *Array) encoder() compress.Encoder {
	if named := a.defined.in.encoders; len(named) > 0 && named[a.info.Name] != nil {
		return named[a.info.Name]
	}
	return a.defined.encoder
}

// sendThrough is send for a block that an operator, if there is one, takes first.
func (w *Writer) sendThrough(encoder compress.Encoder, info *variable.Info, lending lending) error {
	encoder = w.keepForm(encoder, info)
	if encoder == nil {
		return w.send(info, lending)
	}
	block := &w.put.Block
	defer w.frame.Reset()
	stats, err := w.encode(encoder, w.payload.Bytes(), model.ArrayOf(info, block.Box.Count))
	w.payload.Clear()
	if err != nil {
		return err
	}
	w.payload.From(lazy.Bytes{Size: w.frame.Size(), Read: w.frame.Read})
	w.payload.KeepStats(stats)
	block.Size = w.frame.Size()
	block.Operator = true
	if err := w.send(info, copied); err != nil {
		return err
	}
	w.losses.add(info.Name, w.frame.Loss())
	return nil
}

// encode fills w.frame, and returns the statistics of the values that a reader will get from it, if any are kept.
func (w *Writer) encode(encoder compress.Encoder, cells lazy.Bytes, a compress.Array) ([]byte, error) {
	if err := compress.Encode(&w.frame, encoder, cells, a, w.request.Threads); err != nil {
		return nil, err
	}
	stats := w.payload.Stats()
	if stats == nil || w.frame.Loss() == "" {
		return stats, nil
	}
	return w.frame.Bounds(a, w.payload.Number(), w.request.Threads)
}
