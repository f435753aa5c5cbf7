// Package bpstep is BP5's form of one step, wherever the bytes are kept: for
// each writer, a record of its variables and a stream of blocks with their
// checksums. Files and streams both store steps this way.
package bpstep

import (
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/variable"
)

// Output takes the data of the open step. Offsets count from the step's first byte.
type Output interface {
	// Start returns where the step begins in the place that it is kept.
	Start() int
	// Extend announces that the data will reach the given size.
	Extend(size int) error
	// Store is called by several goroutines at once, with ranges that do not overlap.
	Store(data []byte, offset int) error
}

// DeviceOutput is an Output to which a device can copy a block by itself. It has no checksums.
type DeviceOutput interface {
	// Place returns the memory for a range that Extend has announced.
	Place(driver device.Driver, offset, size int) (device.Memory, error)
}

const (
	// Blocks below smallBlock are gathered, and stored once they make a piece.
	smallBlock = 64 << 10
	// Blocks start at multiples of blockAlignment.
	blockAlignment = 8
)

// Packer turns Puts into data and records. It allocates nothing in the steady state.
type Packer struct {
	out      Output
	settings backend.Settings
	alone    bool // no other rank writes
	seal     bpformat.Seal

	stored  int    // bytes of this step that out has
	pending []byte // and those that follow them
	table   []byte // of a large block

	// One of each for every writer that this process stands in for. The first `writers` are in use.
	encoders      []*bpformat.Encoder
	contributions []bpformat.Contribution
	writers       int
}

// NewPacker returns a packer whose dimensions are stored as request.ColumnMajor says.
func NewPacker(out Output, request backend.Request, packersPerRank int) *Packer {
	return &Packer{out: out, settings: request.Settings, alone: request.Team.Alone() && packersPerRank == 1}
}

// Begin starts a step, and drops whatever is left of an unfinished one.
func (p *Packer) Begin(seal bpformat.Seal) {
	for _, e := range p.encoders[:p.writers] {
		e.Discard()
	}
	p.seal = seal
	p.stored = 0
	p.pending = p.pending[:0]
	p.writers = 0
	p.useWriters(1)
}

func (p *Packer) useWriters(n int) {
	for len(p.encoders) < n {
		p.encoders = append(p.encoders, &bpformat.Encoder{ColumnMajor: p.settings.ColumnMajor})
		p.contributions = append(p.contributions, bpformat.Contribution{})
	}
	p.writers = max(p.writers, n)
}

// Size returns the bytes of data in the step so far.
func (p *Packer) Size() int { return p.stored + len(p.pending) }

// Put adds a block.
func (p *Packer) Put(put *backend.Put) error {
	if err := p.PutData(put); err != nil {
		return err
	}
	return p.Record(put)
}

// PutData is the first half of Put. Until Record, no reader can find the data.
func (p *Packer) PutData(put *backend.Put) (err error) {
	switch {
	case put.Payload == nil:
		return nil
	case put.Block.Size < smallBlock:
		err = p.gather(&put.Block, put.Payload)
	default:
		err = p.pump(&put.Block, put.Payload)
	}
	put.Block.Stats = put.Payload.Stats()
	return err
}

// Record is the second half of Put.
func (p *Packer) Record(put *backend.Put) error {
	block := &put.Block
	p.useWriters(int(block.Writer) + 1)
	if put.Info.Kind == variable.LocalValue && len(put.Info.Shape) == 1 {
		p.useWriters(put.Info.Shape[0]) // a copy keeps the writers that gave no value
	}
	return p.encoders[block.Writer].Add(put.Info, &bpformat.Block{
		Box:      block.Box,
		Location: block.Location,
		Size:     block.Size,
		Operator: block.Operator,
		Stats:    block.Stats,
		Value:    block.Value,
	})
}

// padded returns the bytes that a block takes, with its table.
func (p *Packer) padded(size int) int {
	return (size + p.seal.TableSize(size) + blockAlignment - 1) &^ (blockAlignment - 1)
}

// Room returns the most bytes that a block of the given size adds to the step.
func (p *Packer) Room(size int) int {
	if size < smallBlock {
		return p.padded(size)
	}
	return Page + p.padded(size)
}

func (p *Packer) gather(block *model.Block, payload backend.Payload) error {
	at := len(p.pending)
	block.Location = p.Size()
	if block.Size == 0 {
		return nil
	}
	p.pending = slices.Grow(p.pending, p.padded(block.Size))[:at+p.padded(block.Size)]
	data := p.pending[at : at+block.Size]
	table := p.pending[at+block.Size:]
	piece, err := payload.Piece(0, data)
	if err != nil {
		return err
	}
	if &piece[0] != &data[0] {
		copy(data, piece)
	}
	clear(table)
	p.seal.Sum(table, data, block.Location)
	if len(p.pending) >= backend.PieceSize {
		// Ending on a multiple of the piece size lets the page cache use its largest pages.
		return p.store(len(p.pending) - (p.out.Start()+p.Size())%backend.PieceSize)
	}
	return nil
}

// Flush stores the small blocks that have been gathered.
func (p *Packer) Flush() error { return p.store(len(p.pending)) }

// store passes on the first n pending bytes.
func (p *Packer) store(n int) error {
	if n == 0 {
		return nil
	}
	if err := p.out.Extend(p.stored + n); err != nil {
		return err
	}
	err := p.out.Store(p.pending[:n], p.stored)
	p.stored += n
	p.pending = append(p.pending[:0], p.pending[n:]...)
	return err
}

// Finish stores the rest of the step's data. It returns the records of each
// writer, which last until the next call, and appends their new formats to formats.
func (p *Packer) Finish(changes []variable.Attribute, formats []byte) ([]bpformat.Contribution, []byte, error) {
	if err := p.Flush(); err != nil {
		return nil, nil, err
	}
	for i, e := range p.encoders[:p.writers] {
		c := &p.contributions[i]
		e.Alone = p.alone && len(p.encoders) == 1
		c.Variables = e.Finish(c.Variables[:0], p.stored)
		c.Attributes = e.AppendAttributes(c.Attributes[:0], changes)
		changes = nil // the first writer has them
		formats = e.NewFormats(formats)
	}
	contributions := p.contributions[:p.writers]
	p.writers = 0
	return contributions, formats, nil
}
