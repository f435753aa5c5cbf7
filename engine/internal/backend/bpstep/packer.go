// Package bpstep is BP5's form of one step, wherever the bytes are kept: for
// each writer, a record of its variables and a stream of blocks with their
// checksums. Files and streams both store steps this way.
package bpstep

import (
	"slices"
	"sync"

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

// FileOutput is an Output that pays for each Store. Its methods may be called in the background, until Packer.Wait.
type FileOutput interface {
	// RequestSize returns the size of Store that suits it, a multiple of backend.PieceSize.
	RequestSize() int
}

const (
	// Blocks below smallBlock are gathered, and stored once they make a request.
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

	// requestSize is how much is stored at a time, and leastLarge the least block that is not gathered.
	requestSize, leastLarge int
	// mayOverlap is set if gathered blocks are stored on another core. backlog is nil until some are.
	mayOverlap bool
	backlog    *backlog
	buffers    sync.Pool // of pumps, if a request is more than a piece

	stored  int    // bytes of this step that out or backlog has
	pending []byte // and those that follow them
	table   []byte // of a large block

	// One of each for every writer that this process stands in for. The first `writers` are in use.
	encoders      []*bpformat.Encoder
	contributions []bpformat.Contribution
	writers       int
}

// NewPacker returns a packer whose dimensions are stored as request.ColumnMajor says.
func NewPacker(out Output, request backend.Request, packersPerRank int) *Packer {
	p := &Packer{
		out:         out,
		settings:    request.Settings,
		alone:       request.Team.Alone() && packersPerRank == 1,
		requestSize: backend.PieceSize,
		leastLarge:  smallBlock,
	}
	if file, ok := out.(FileOutput); ok {
		p.requestSize = file.RequestSize()
		p.mayOverlap = request.Threads > 1
	}
	if p.hasLargeRequests() {
		p.leastLarge = p.requestSize
		p.buffers.New = func() any { return new(make([]byte, p.requestSize)) }
	}
	return p
}

func (p *Packer) hasLargeRequests() bool { return p.requestSize > backend.PieceSize }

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
	case put.Block.Size < p.leastLarge:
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
	if int(block.Writer) >= p.writers {
		p.useWriters(int(block.Writer) + 1)
	}
	if put.Info.Kind == variable.LocalValue && len(put.Info.Shape) == 1 {
		p.useWriters(put.Info.Shape[0]) // a copy keeps the writers that gave no value
	}
	var stored bpformat.Block // a literal would be built elsewhere and copied
	stored.Box.Start = block.Box.Start
	stored.Box.Count = block.Box.Count
	stored.Location = block.Location
	stored.Size = block.Size
	stored.Operator = block.Operator
	stored.Stats = block.Stats
	stored.Value = block.Value
	return p.encoders[block.Writer].Add(put.Info, &stored)
}

// padded returns the bytes that a block takes, with its table.
func (p *Packer) padded(size int) int {
	return (size + p.seal.TableSize(size) + blockAlignment - 1) &^ (blockAlignment - 1)
}

// Room returns the most bytes that a block of the given size adds to the step.
func (p *Packer) Room(size int) int {
	if size < p.leastLarge {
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
	table := p.pending[at+block.Size:]
	clear(table)
	if err := p.fill(p.pending[at:at+block.Size], table, payload, block.Location, 0); err != nil {
		return err
	}
	if len(p.pending) < p.requestSize {
		return nil
	}
	// Ending on a multiple of the request size suits stripes, and lets the page cache use its largest pages.
	return p.storeFirst(len(p.pending) - (p.out.Start()+p.Size())%p.requestSize)
}

// fill copies the bytes from an offset on of the block at a location, and their entries of its table.
func (p *Packer) fill(data, table []byte, payload backend.Payload, location, offset int) error {
	for done := 0; done < len(data); done += backend.PieceSize {
		target := data[done:min(done+backend.PieceSize, len(data))]
		piece, err := payload.Piece(offset+done, target)
		if err != nil {
			return err
		}
		if &piece[0] != &target[0] {
			copy(target, piece)
		}
		p.seal.Sum(table[p.seal.TableSize(done):], piece, location+offset+done)
	}
	return nil
}

// storeFirst passes on the first n pending bytes. They may not be stored yet when it returns.
func (p *Packer) storeFirst(n int) error {
	first := request{p.pending[:n], p.stored}
	rest := p.pending[n:]
	p.stored += n
	if !p.mayOverlap {
		err := first.storeIn(p.out)
		p.pending = append(p.pending[:0], rest...)
		return err
	}
	if p.backlog == nil {
		p.backlog = newBacklog(p.out)
	}
	p.pending = append(p.backlog.emptyBuffer(cap(p.pending)), rest...)
	return p.backlog.add(first)
}

// Wait returns when nothing is being stored in the background.
func (p *Packer) Wait() error {
	if p.backlog == nil {
		return nil
	}
	return p.backlog.wait()
}

// Flush stores the small blocks that have been gathered.
func (p *Packer) Flush() error {
	if err := p.Wait(); err != nil || len(p.pending) == 0 {
		return err
	}
	all := request{p.pending, p.stored}
	p.stored += len(p.pending)
	p.pending = p.pending[:0]
	return all.storeIn(p.out)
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
