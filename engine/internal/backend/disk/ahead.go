package disk

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/paso/paso/internal/base/errs"
)

// ReadData fills buffer from the start of a range of a data file. The rest of
// the range is known to be final. A failure is for [Files.Try] to deal with.
func (f *Files) ReadData(ctx context.Context, step Step, final Range, buffer []byte) error {
	if !f.IsRemote() && f.ahead.read(ctx, step, final, buffer) {
		return nil
	}
	if err := f.ReadExactly(ctx, final.File, final.Position, buffer); err != nil || step.Checked() {
		return err
	}
	// Nothing else would show that the bytes are a new run's.
	_, err := f.guard.checkStep(ctx, step.Number(), quick)
	return err
}

// ReadExactly fills buffer from a data file, with no reading ahead, or says why the bytes are not there.
func (f *Files) ReadExactly(ctx context.Context, file, position int, buffer []byte) error {
	n, err := f.Data.ReadAt(ctx, file, buffer, position)
	if errors.Is(err, fs.ErrNotExist) {
		return errMissing(f.DataName(file), len(buffer))
	}
	if n, err = Present(n, err); err != nil || n == len(buffer) {
		return err
	}
	short := errs.Damaged("the block needs %d bytes, and the file has %d left", len(buffer), n)
	return At(f.DataName(file), position, errs.Incomplete(short))
}

const (
	// A read is small if so many of it fit into one request to the store.
	smallReadsPerRequest = 8
	// The windows double from a small read up to this size, or to that of a request if it is larger.
	longestAhead = 1 << 20
	// minStreak reads in a row, two blocks with their tables, start the reading ahead.
	minStreak = 4
)

// ahead turns a walk through many small blocks or steps into a few large reads,
// the next of which is made on another core while this one is used.
type ahead struct {
	files *Files

	mutex          sync.Mutex
	file, next     int // where the last read ended
	streak         int
	checked        bool // of the steps that the windows were read for
	current, spare window
	filling        sync.WaitGroup // of spare
	stopFilling    context.CancelFunc
}

// read fills buffer and returns true, if that continues a walk. Failures are left to the plain read.
func (a *ahead) read(ctx context.Context, step Step, final Range, buffer []byte) bool {
	if len(buffer) > a.files.RequestSize/smallReadsPerRequest || !a.mutex.TryLock() {
		return false
	}
	defer a.mutex.Unlock()
	position := final.Position
	a.streak++
	if final.File != a.file || position < a.next || position > a.next+a.files.Slack {
		a.streak = 0
	}
	if final.File != a.file || step.Checked() != a.checked {
		a.dropWindows()
		a.file = final.File
		a.checked = step.Checked()
	}
	a.next = position + len(buffer)
	for position < a.next {
		if !a.current.has(position) {
			if a.streak < minStreak || !a.advance(ctx, position, step.Final(a.file, final.end())) {
				return false
			}
		}
		n := copy(buffer, a.current.from(position))
		buffer = buffer[n:]
		position += n
	}
	return true
}

func (a *ahead) dropWindows() {
	if a.stopFilling != nil {
		a.stopFilling()
	}
	a.filling.Wait()
	a.current.clear()
	a.spare.clear()
}

func (a *ahead) forget() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.dropWindows()
}

// advance makes the current window one that has the position. It reads no further than end.
func (a *ahead) advance(ctx context.Context, position, end int) bool {
	size := a.files.RequestSize / smallReadsPerRequest
	longest := max(longestAhead, a.files.RequestSize)
	if position <= a.current.end+a.files.Slack {
		size = min(max(2*len(a.current.bytes), size), longest)
	}
	a.filling.Wait()
	if a.spare.has(position) {
		a.current, a.spare = a.spare, a.current
	} else {
		a.fill(ctx, &a.current, position, min(size, end-position))
	}
	if !a.checked && a.files.guard.checkAll(ctx, quick) != nil {
		a.current.clear()
		return false
	}
	if size == longest && a.current.end < end {
		a.fillSpare(ctx, a.current.end, min(size, end-a.current.end))
	}
	return a.current.has(position)
}

func (a *ahead) fillSpare(ctx context.Context, position, size int) {
	ctx, stop := context.WithCancel(ctx)
	a.stopFilling = stop
	a.filling.Go(func() {
		defer stop()
		a.fill(ctx, &a.spare, position, size)
	})
}

func (a *ahead) fill(ctx context.Context, w *window, position, size int) {
	size = max(size, 0)
	bytes := slices.Grow(w.bytes[:0], size)[:size]
	n, err := Present(a.files.Data.ReadAt(ctx, a.file, bytes, position))
	if err != nil {
		n = 0
	}
	*w = windowOf(position, bytes[:n])
}
