//go:build cgo && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/transport"
)

var datasets table[dataset]

// dataset is what a paso_dataset stands for. Its methods need it held, unless they say otherwise.
type dataset struct {
	handle   handle
	io       *engine.IO
	engine   *engine.Engine
	comm     transport.Comm // or nil
	isWriter bool

	// A writer's calls all hold turn, which is the cheaper lock. A reader's hold or share access.
	turn     sync.Mutex
	access   sync.RWMutex
	isClosed bool
	// waiting ends a reader's wait for a step when another thread closes it.
	waiting     context.Context
	stopWaiting context.CancelFunc

	// naming guards arrays among the calls that share a reader.
	naming sync.RWMutex
	arrays map[string]*array
	// spans keeps the open step's spans where C can use them.
	spans runtime.Pinner
}

// settings is a paso_options.
type settings struct {
	engine      string
	parameters  []parameter
	comm        transport.Comm
	columnMajor bool
	lenient     bool
}

type parameter struct{ name, value string }

// open takes the communicator over, also if it fails.
func open(path string, mode engine.Mode, s *settings) (handle, error) {
	d := &dataset{
		io:       declareIO(s),
		comm:     s.comm,
		isWriter: mode < engine.Read,
		arrays:   map[string]*array{},
	}
	var err error
	if strings.EqualFold(d.io.EngineType(), "Inline") {
		err = fmt.Errorf("%s: engine Inline is for Go and for ADIOS2's interfaces, not for paso.h: %w", engine.Redact(path), errors.ErrUnsupported)
	} else {
		guardAgainstLostPeers(d.io)
		d.engine, err = d.io.Open(callContext(), path, mode)
	}
	if err != nil {
		return 0, errors.Join(err, d.releaseComm())
	}
	d.waiting, d.stopWaiting = context.WithCancel(context.Background())
	d.handle, err = datasets.add(d)
	if err != nil {
		return 0, errors.Join(err, d.engine.Abandon(callContext()), d.releaseComm())
	}
	return d.handle, nil
}

// declareIO leaves it to Open to report a mistake, since that tells all ranks.
func declareIO(s *settings) *engine.IO {
	var options []engine.Option
	if s.columnMajor {
		options = append(options, engine.ColumnMajor())
	}
	if s.lenient {
		options = append(options, engine.Lenient())
	}
	if s.comm != nil {
		options = append(options, engine.Ranks(s.comm))
	}
	declared := engine.DeclareIO(ioName, options...)
	if s.engine != "" {
		_ = declared.SetEngine(s.engine)
	}
	for _, p := range s.parameters {
		_ = declared.SetParameter(p.name, p.value)
	}
	return declared
}

func (d *dataset) releaseComm() error {
	if closer, ok := d.comm.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// holdDataset returns an open dataset that no other call uses until release.
func holdDataset(h handle) (*dataset, error) {
	d := datasets.find(h)
	if d == nil {
		return nil, errStaleDataset
	}
	if d.isWriter {
		d.turn.Lock()
	} else {
		d.access.Lock()
	}
	if d.isClosed {
		d.release()
		return nil, errStaleDataset
	}
	return d, nil
}

func (d *dataset) release() {
	if d.isWriter {
		d.turn.Unlock()
	} else {
		d.access.Unlock()
	}
}

// shareDataset is holdDataset, until unshare, for the calls that a reader takes side by side.
func shareDataset(h handle) (*dataset, error) {
	d := datasets.find(h)
	if d == nil || !d.share() {
		return nil, errStaleDataset
	}
	return d, nil
}

// share reports whether the dataset is still open. If not, there is nothing to unshare.
func (d *dataset) share() bool {
	if d.isWriter {
		d.turn.Lock()
	} else {
		d.access.RLock()
	}
	if d.isClosed {
		d.unshare()
		return false
	}
	return true
}

func (d *dataset) unshare() {
	if d.isWriter {
		d.turn.Unlock()
	} else {
		d.access.RUnlock()
	}
}

// closeDataset waits for the calls that are under way, and ends the dataset by Close or Abandon.
func closeDataset(h handle, end func(*engine.Engine, context.Context) error) error {
	if d := datasets.find(h); d != nil {
		d.stopWaiting()
	}
	d, err := holdDataset(h)
	if err != nil {
		return err
	}
	defer d.release()
	defer d.forget()
	return errors.Join(end(d.engine, callContext()), d.releaseComm())
}

// forget makes the dataset's handles stale, and frees what C was lent.
func (d *dataset) forget() {
	d.isClosed = true
	datasets.remove(d.handle)
	for _, a := range d.arrays {
		a.forget()
	}
	d.spans.Unpin()
}

// longestTimeout is in seconds. A longer one sets no limit.
const longestTimeout = math.MaxInt64 / float64(time.Second) / 2

func (d *dataset) beginStep(seconds float64) error {
	if math.IsNaN(seconds) {
		return d.named(invalid("the timeout is not a number"))
	}
	timeout := time.Duration(-1)
	if 0 <= seconds && seconds <= longestTimeout {
		timeout = time.Duration(seconds * float64(time.Second))
	}
	if d.isWriter {
		return d.engine.BeginStepWithin(callContext(), timeout)
	}
	ctx := d.waiting
	if call := callContext(); call.Done() != nil {
		either, stop := context.WithCancel(call)
		defer stop()
		defer context.AfterFunc(d.waiting, stop)()
		ctx = either
	}
	err := d.engine.BeginStepWithin(ctx, timeout)
	if err != nil && d.waiting.Err() != nil {
		return d.named(invalid("another thread closed the dataset while this one waited for a step"))
	}
	return err
}

func (d *dataset) endStep() error {
	defer d.spans.Unpin()
	return d.engine.EndStep(callContext())
}

func (d *dataset) abortStep() error {
	defer d.spans.Unpin()
	return d.engine.AbortStep(callContext())
}

func (d *dataset) perform() error {
	if d.isWriter {
		return d.engine.PerformPuts()
	}
	return d.engine.PerformGets(callContext())
}

func (d *dataset) flush() error { return d.engine.PerformDataWrite(callContext()) }

func (d *dataset) sync() error { return d.engine.Sync(callContext()) }

// needWriter is for the calls that go to the IO, which takes them whatever the mode.
func (d *dataset) needWriter(call string) error {
	if d.isWriter {
		return nil
	}
	return d.named(invalid("%s on a dataset that is open for reading", call))
}

// named puts the dataset's name before an error that does not come from its Engine.
func (d *dataset) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", d.engine.Name(), err)
}
