package zarr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// A batch is neighbouring chunks of a shard, whose cells are read in one call. Memory is counted in chunks.
const (
	// chunksPerBatch makes the rows that are read long enough for a disk or a server.
	chunksPerBatch = 32
	// smallBatch is what a batch of up to so many chunks counts as. Many of those can wait for their reads side by side.
	smallBatch = 4
	// The chunks of all batches that are under way are at most the larger of these. Each is held as cells, and compressed.
	leastChunksInMemory   = 4 * chunksPerBatch
	chunksInMemoryPerCore = 4
)

// mostOpenFiles leaves the input its share of a low limit of open files.
const mostOpenFiles = 8

// A writer reads, compresses and writes many batches at once.
type writer struct {
	folder    *os.Root
	tasks     *errgroup.Group
	memory    *semaphore.Weighted
	openFiles *semaphore.Weighted
	encoders  chan *encoder // one for each core
	// These have *[]byte: the cells of a large batch, and a stored chunk.
	batchRoom, chunkRoom sync.Pool

	progressLock sync.Mutex
	progress     func(done, total int64)
	done, total  int64
}

// Write fills a folder, which has at most an empty MetadataFile, with a root group and the nodes below it.
// A group must come before its members. The root's MetadataFile is written last, and the same nodes always give the same bytes.
// Progress is told of the cells' bytes, by one goroutine at a time.
func Write(ctx context.Context, folder string, attributes Attributes, nodes []Node, progress func(done, total int64)) error {
	w, err := newWriter(nodes, progress)
	if err != nil {
		return err
	}
	if w.folder, err = os.OpenRoot(folder); err != nil {
		return err
	}
	w.tasks, ctx = errgroup.WithContext(ctx)
	w.tasks.Go(func() error { return w.startNodes(ctx, nodes) })
	err = w.tasks.Wait()
	if err == nil {
		err = w.writeDocument("", rootDocument(attributes, nodes))
	}
	return errors.Join(err, w.folder.Close())
}

func newWriter(nodes []Node, progress func(done, total int64)) (*writer, error) {
	cores := runtime.GOMAXPROCS(0)
	w := &writer{
		memory:    semaphore.NewWeighted(int64(max(leastChunksInMemory, chunksInMemoryPerCore*cores))),
		openFiles: semaphore.NewWeighted(mostOpenFiles),
		encoders:  make(chan *encoder, cores),
		batchRoom: sync.Pool{New: func() any { return new(make([]byte, chunksPerBatch*chunkBytes)) }},
		chunkRoom: sync.Pool{New: func() any { return new(make([]byte, chunkBytes+chunkBytes/128)) }}, // zstd may add a little
		progress:  progress,
	}
	for range cores {
		e, err := newEncoder()
		if err != nil {
			return nil, err
		}
		w.encoders <- e
	}
	for _, node := range nodes {
		if err := CheckPath(node.Path); err != nil {
			return nil, fmt.Errorf("%q: %w", node.Path, err)
		}
		if a := node.Array; a != nil {
			w.total += int64(product(a.Shape) * a.CellBytes())
		}
	}
	return w, nil
}

func (w *writer) startNodes(ctx context.Context, nodes []Node) error {
	for _, node := range nodes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.startNode(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) startNode(ctx context.Context, node Node) error {
	err := w.folder.Mkdir(node.Path, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("this file system takes %q for another name of the store, as if letter case did not count: "+
			"write to another one, or leave out one of the two", node.Path)
	}
	if err != nil {
		return w.withFolder(err)
	}
	if err := w.writeDocument(node.Path, documentOf(node)); err != nil {
		return err
	}
	if node.Array == nil {
		return nil
	}
	return w.startArray(ctx, node)
}

func (w *writer) writeDocument(folder string, d document) error {
	text, err := json.MarshalIndent(d, "", " ")
	if err != nil {
		return err
	}
	if err := w.folder.WriteFile(path.Join(folder, MetadataFile), append(text, '\n'), 0o666); err != nil {
		return w.withFolder(err)
	}
	return nil
}

// withFolder is for the errors of an os.Root, which have only the path within it.
func (w *writer) withFolder(err error) error {
	return fmt.Errorf("writing %s: %w", w.folder.Name(), err)
}

func (w *writer) startArray(ctx context.Context, node Node) error {
	g := newGrid(node.Array)
	for name, chunks := range g.shards() {
		s := newShard(product(g.shard))
		turn := make(chan struct{})
		close(turn)
		parts := slices.Collect(chunks.Slabs(chunksPerBatch))
		for i, part := range parts {
			b := batch{
				array:    node.Array,
				grid:     g,
				chunks:   part,
				file:     path.Join(node.Path, name),
				shard:    s,
				isLast:   i == len(parts)-1,
				turn:     turn,
				nextTurn: make(chan struct{}),
			}
			if err := w.startBatch(ctx, b); err != nil {
				return err
			}
			turn = b.nextTurn
		}
	}
	return nil
}

// startBatch waits until there is memory for it.
func (w *writer) startBatch(ctx context.Context, b batch) error {
	weight := int64(chunksPerBatch)
	if b.isSmall() {
		weight = smallBatch
	}
	if err := w.memory.Acquire(ctx, weight); err != nil {
		return err
	}
	w.tasks.Go(func() error {
		defer w.memory.Release(weight)
		return w.writeBatch(ctx, b)
	})
	return nil
}

func (w *writer) advance(bytes int) {
	w.progressLock.Lock()
	defer w.progressLock.Unlock()
	w.done += int64(bytes)
	w.progress(w.done, w.total)
}
