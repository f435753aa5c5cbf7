package sst

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/block"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// folder makes one writer of the many that a copy of a dataset stands in for,
// since a stream has just the ranks that opened it. Readers see the same cells.
type folder struct {
	lastValue string
}

// oneWriter returns the Put to make, or nil if there is none.
func (f *folder) oneWriter(put *backend.Put) (*backend.Put, error) {
	info, writer := put.Info, put.Block.Writer
	put.Block.Writer = 0
	switch {
	case info.Kind == variable.GlobalValue:
		if writer > 0 && f.lastValue == info.Name {
			return nil, nil // the first counts
		}
		f.lastValue = info.Name
	case info.Kind != variable.LocalValue || len(info.Shape) == 0 || info.Shape[0] == 1:
	case info.Type == variable.String:
		return nil, errs.Invalid("one rank cannot stream the local strings of %d writers", info.Shape[0])
	default: // a local value is a cell of a global array
		array, cell := *info, new(block.Block)
		array.Kind = variable.GlobalArray
		cell.Reset(info.Type, true)
		cell.FromMemory(put.Block.Value, len(put.Block.Value), nil, selection.Box{})
		return &backend.Put{Info: &array, Block: backend.Block{Box: put.Block.Box, Size: len(put.Block.Value)}, Payload: cell}, nil
	}
	return put, nil
}
