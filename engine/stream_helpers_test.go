package engine_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/shm"
)

// streamPath is a way for data to travel, under the name that Counters gives it.
type streamPath string

const (
	streamShared streamPath = "shared memory"
	streamTCP    streamPath = "TCP"
	streamTLS    streamPath = "TLS"

	// streamPatience is a limit that only a hang reaches.
	streamPatience = 30 * time.Second
	// streamCells is enough that a step is not pushed with its announcement.
	streamCells = 10_000
)

func (p streamPath) options(more ...engine.Option) []engine.Option {
	return append([]engine.Option{
		engine.NetworkInterface("127.0.0.1"), engine.SharedMemory(p == streamShared), engine.SecureStream(p == streamTLS),
	}, more...)
}

// io takes parameters as pairs of a name and a value.
func (p streamPath) io(t *testing.T, parameters ...string) *engine.IO {
	io := streamEngine(t, engine.DeclareIO("stream", p.options()...))
	for pair := range slices.Chunk(parameters, 2) {
		require.NoError(t, io.SetParameter(pair[0], pair[1]))
	}
	return io
}

func streamEngine(t *testing.T, io *engine.IO) *engine.IO {
	require.NoError(t, io.SetEngine("SST"))
	return io
}

var streamPaths = []streamPath{streamShared, streamTCP, streamTLS}

func (p streamPath) run(t *testing.T, test func(t *testing.T, p streamPath)) {
	t.Run(string(p), func(t *testing.T) {
		if p == streamShared && !shm.Available {
			t.Skip("this system has no shared memory for streams")
		}
		test(t, p)
	})
}

func streamEachPath(t *testing.T, test func(t *testing.T, p streamPath)) {
	for _, p := range streamPaths {
		p.run(t, test)
	}
}

// streamAllPaths is streamEachPath for a test that mostly sleeps, so that the number of cores is no limit.
func streamAllPaths(t *testing.T, test func(t *testing.T, p streamPath)) {
	t.Parallel()
	var all sync.WaitGroup
	for _, p := range streamPaths {
		all.Go(func() { p.run(t, test) })
	}
	all.Wait()
}

func streamContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), streamPatience)
	t.Cleanup(cancel)
	return ctx
}

func streamAwait(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(time.Millisecond) {
		require.Less(t, time.Since(began), streamPatience, "waiting until %s", what)
	}
}

// streamWriter writes an array "u" that counts up from the number of the step.
type streamWriter struct {
	*engine.Engine
	t    *testing.T
	ctx  context.Context
	path streamPath
	io   *engine.IO
	u    *engine.Variable[float64]
}

// writer returns one that has not waited for readers.
func (p streamPath) writer(t *testing.T, name string, parameters ...string) *streamWriter {
	io := p.io(t, append([]string{"RendezvousReaderCount", "0"}, parameters...)...)
	w := &streamWriter{apiOpen(t, io, name, engine.Write), t, streamContext(t), p, io, apiDefine[float64](t, io, "u", engine.Shape(streamCells))}
	t.Cleanup(func() { _ = w.Abandon(t.Context()) }) // the context has ended, so it waits for nobody
	return w
}

func (w *streamWriter) put() error {
	return w.u.Put(w.Engine, apiRamp(w.CurrentStep(), w.u.Shape()[0]))
}

func (w *streamWriter) steps(n int) {
	w.t.Helper()
	for range n {
		require.NoError(w.t, w.BeginStep(w.ctx))
		require.NoError(w.t, errors.Join(w.put(), w.EndStep(w.ctx)))
	}
}

// reader returns one that the writer has counted.
func (w *streamWriter) reader(parameters ...string) *engine.Engine {
	w.t.Helper()
	return apiOpen(w.t, w.path.io(w.t, parameters...), w.Name(), engine.Read)
}

func (w *streamWriter) awaitReaders(n int) {
	w.t.Helper()
	streamAwait(w.t, "the writer has the right readers", func() bool { return len(w.Counters().Readers) == n })
}

func (w *streamWriter) awaitQueued(n int) {
	w.t.Helper()
	streamAwait(w.t, "the queue has the right length", func() bool { return w.Counters().Queued == n })
}

// closing starts Close, which waits for the readers.
func (w *streamWriter) closing() (wait func()) {
	closed := make(chan error, 1)
	go func() { closed <- w.Close(w.ctx) }()
	return func() { require.NoError(w.t, <-closed) }
}

// streamCheck checks the open step of a streamWriter's reader.
func streamCheck(t *testing.T, r *engine.Engine) {
	t.Helper()
	u := apiRead[float64](t, r, "u")
	require.True(t, len(u) > 0 && slices.Equal(apiRamp(r.CurrentStep(), len(u)), u), "step %d has the wrong cells", r.CurrentStep())
}

func streamExpect(t *testing.T, r *engine.Engine, steps ...int) {
	t.Helper()
	ctx := streamContext(t)
	for _, step := range steps {
		require.NoError(t, r.BeginStep(ctx))
		require.Equal(t, step, r.CurrentStep())
		streamCheck(t, r)
		require.NoError(t, r.EndStep(ctx))
	}
}

func streamEnds(t *testing.T, r *engine.Engine) {
	t.Helper()
	require.ErrorIs(t, r.BeginStep(streamContext(t)), engine.ErrEndOfStream)
}
