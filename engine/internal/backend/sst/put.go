package sst

import (
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Put makes one writer of the many that a copy of a dataset stands in
// for, since a stream has just the ranks that opened it. Readers see the same cells.
func (s *sink) Put(put *backend.Put) error {
	if err := screen(put); err != nil {
		return err
	}
	info := put.Info
	isFirstWriter := put.Block.Writer == 0
	put.Block.Writer = 0
	switch {
	case info.Kind == variable.GlobalValue:
		if !isFirstWriter && s.lastGlobalValue == info.Name {
			return nil // the first counts
		}
		s.lastGlobalValue = info.Name
	case isOneOfSeveralValues(info):
		return s.putAsCell(put)
	}
	return s.packer.Put(put)
}

func isOneOfSeveralValues(info *variable.Info) bool {
	return info.Kind == variable.LocalValue && len(info.Shape) > 0 && info.Shape[0] != 1
}

// screen refuses what putAsCell cannot store.
func screen(put *backend.Put) error {
	if put.Info.Type == variable.String && isOneOfSeveralValues(put.Info) {
		return errs.Invalid("one rank cannot stream the local strings of %d writers", put.Info.Shape[0])
	}
	return nil
}

// putAsCell stores the local value of one of several writers as a cell of a global array.
func (s *sink) putAsCell(put *backend.Put) error {
	array := *put.Info
	array.Kind = variable.GlobalArray
	return s.packer.Put(&backend.Put{
		Info:    &array,
		Block:   model.Block{Box: put.Block.Box, Place: model.Place{Size: len(put.Block.Value)}},
		Payload: cell{value: put.Block.Value, isOrdered: array.Type.IsOrdered()},
	})
}

// cell is the payload of a block of one element.
type cell struct {
	// Payload is nil: the packer asks a small block only for its one piece and its statistics.
	backend.Payload
	value     []byte
	isOrdered bool
}

func (c cell) Piece(int, []byte) ([]byte, error) { return c.value, nil }

func (c cell) Stats() []byte {
	if !c.isOrdered {
		return nil
	}
	return slices.Concat(c.value, c.value)
}
