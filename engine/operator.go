package engine

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// Compressed has each block of an array go through an operator, on all cores.
// The Put holds the result in memory, which is at most the size of the block.
//
// A variable has an operator in all its steps and on all ranks, or in none,
// because ADIOS2 would misread it. Which operator may change at any time.
func Compressed(op operator.Operator) Definition {
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	return Definition{encoder: encoder, err: err}
}

// AddOperation is [Compressed] for later Puts of a variable that is defined
// already. It takes the place of an earlier operator. After an error, Open fails too.
func (v *handle) AddOperation(op operator.Operator) error {
	if v.io == nil {
		return ofVariable(v.info.Name, errs.Invalid("AddOperation needs a variable from DefineVariable; readers need no operator"))
	}
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	if err == nil {
		err = v.setEncoder(encoder)
	}
	return v.io.refuse(ofVariable(v.info.Name, err))
}

func (v *handle) setEncoder(encoder compress.Encoder) error {
	if v.info.Kind.IsValue() {
		return errs.Invalid("a %v cannot be compressed, since it is part of the metadata", v.info.Kind)
	}
	err := v.accepts(encoder)
	if err == nil {
		v.encoder = encoder
	}
	return err
}

func (v *handle) accepts(encoder compress.Encoder) error {
	if encoder == nil || v.info.Kind.IsValue() {
		return nil
	}
	return encoder.Accepts(v.info.Type, len(v.whole.Count)+v.element.axes())
}

// AddOperation gives an operator to the array of that name, whenever it is
// defined or [Copy] writes it, as a config file does. It wins over one that the
// variable itself is given. After an error, Open fails too.
func (io *IO) AddOperation(name string, op operator.Operator) error {
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	if v := io.variables[name]; err == nil && v != nil {
		err = v.untyped().accepts(encoder)
	}
	if err == nil {
		io.encoders[name] = encoder
	}
	return io.refuse(ofVariable(name, err))
}

// encoderOf returns the operator that a Put of v goes through, or nil.
func (io *IO) encoderOf(v *handle) compress.Encoder {
	if len(io.encoders) > 0 && io.encoders[v.info.Name] != nil {
		return io.encoders[v.info.Name]
	}
	return v.encoder
}

// sendThrough is send for a block that an operator, if there is one, takes first.
func (w *writer) sendThrough(encoder compress.Encoder, info *variable.Info, block *backend.Block, borrow bool) error {
	encoder = w.keepForm(encoder, info)
	if encoder == nil {
		return w.send(info, block, borrow)
	}
	defer w.frame.Reset()
	cells := compress.Bytes{Size: block.Size, Read: w.payload.Read}
	stats, err := w.encode(encoder, cells, plan.ArrayOf(info, block.Box.Count))
	w.payload.Reset(0, false)
	if err != nil {
		return err
	}
	w.payload.FromFetch(w.frame.Read)
	w.payload.KeepStats(stats)
	block.Size, block.Operator = w.frame.Size(), true
	if err := w.send(info, block, false); err != nil {
		return err
	}
	w.losses.add(info.Name, w.frame.Loss())
	return nil
}

// encode fills w.frame, and returns the statistics of the values that a reader will get from it, if any are kept.
func (w *writer) encode(encoder compress.Encoder, cells compress.Bytes, a compress.Array) ([]byte, error) {
	if err := compress.Encode(&w.frame, encoder, cells, a, w.request.Threads); err != nil {
		return nil, err
	}
	stats := w.payload.Stats()
	if stats == nil || w.frame.Loss() == "" {
		return stats, nil
	}
	return w.frame.Bounds(a, w.payload.Number(), w.request.Threads)
}
