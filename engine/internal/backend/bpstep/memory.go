package bpstep

import (
	"context"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
)

// Memory is a step's data in this process: an Output, and the Bytes of all the writers that it stands in for.
type Memory struct{ Bytes []byte }

// Start implements Output.
func (*Memory) Start() int { return 0 }

// Extend implements Output.
func (m *Memory) Extend(size int) error {
	m.Bytes = slices.Grow(m.Bytes, max(size-len(m.Bytes), 0))[:size]
	return nil
}

// Store implements Output.
func (m *Memory) Store(data []byte, offset int) error {
	if len(data) > 0 && len(m.Bytes) >= strided.StreamedSize {
		kernel.StreamRows(kernel.Rows{Data: m.Bytes[offset:]}, kernel.Rows{Data: data}, 1, len(data))
		return nil
	}
	copy(m.Bytes[offset:], data)
	return nil
}

// Fetch implements Bytes.
func (m *Memory) Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	if err := m.Holds(ctx, writer, offset, len(buffer)); err != nil {
		return nil, err
	}
	return m.Bytes[offset:][:len(buffer)], nil
}

// Holds implements Bytes.
func (m *Memory) Holds(_ context.Context, _, offset, size int) error {
	if offset+size > len(m.Bytes) {
		return errs.Damaged("the block ends at byte %d of a step that has %d", offset+size, len(m.Bytes))
	}
	return nil
}

// Blame implements Bytes.
func (*Memory) Blame(_ context.Context, _, _ int, damage error) error { return damage }
