package prefetch_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/store/prefetch"
)

// oneFile is a store.Store, and the store.File that it has under every name.
type oneFile struct {
	content []byte
	fetched atomic.Int64
}

func (f *oneFile) Open(context.Context, string) (store.File, error) { return f, nil }
func (f *oneFile) Size(context.Context) (int, error)                { return len(f.content), nil }
func (*oneFile) Traits() store.Traits                               { return store.Traits{Remote: true} }
func (*oneFile) Version() string                                    { return "1" }
func (*oneFile) RequestSize() int                                   { return 1 << 20 }
func (*oneFile) Live() store.Live                                   { return nil }
func (*oneFile) Close() error                                       { return nil }

func (f *oneFile) ReadAt(ctx context.Context, buffer []byte, offset int) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	n, err := bytes.NewReader(f.content).ReadAt(buffer, int64(offset))
	f.fetched.Add(int64(n))
	return n, err
}

func newFile(t *testing.T, size int) (*oneFile, *prefetch.Cache, *prefetch.File) {
	source := &oneFile{content: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(source.content)
	cache := prefetch.NewCache()
	t.Cleanup(func() { require.NoError(t, cache.Close()) })
	return source, cache, cache.File(store.Location{Store: source, Name: "data.0"})
}

func TestAnyMixOfCallsGivesTheFilesBytes(t *testing.T) {
	const size = 12 << 20
	source, cache, file := newFile(t, size)
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			position := 0
			for range 500 {
				length := 1 + random.IntN(1<<random.IntN(22))
				if random.IntN(8) == 0 || position > size {
					position = random.IntN(size)
				}
				ranges := []prefetch.Range{{File: file, Start: position, Size: length, IsDirect: random.IntN(2) == 0}}
				expectation := new(prefetch.Expectation)
				switch random.IntN(12) {
				case 0:
					cache.Forget()
				case 1:
					prefetch.Guess(ranges)
				case 2:
					prefetch.Expect(ranges, prefetch.Job{}).Discard()
				case 3, 4, 5:
					expectation = prefetch.Expect(ranges, prefetch.Job{})
				}
				buffer := make([]byte, length)
				n, err := file.ReadAt(t.Context(), buffer, position)
				expectation.Discard()
				want := source.content[position:min(position+length, size)]
				isRight := bytes.Equal(want, buffer[:n]) && (err == nil && n == length || errors.Is(err, io.EOF) && n < length)
				if !assert.True(t, isRight, "seed %d: %d bytes from %d on gave %d, and %v", seed, length, position, n, err) {
					return
				}
				position += length
			}
		})
	}
	readers.Wait()
}

func TestAShortWalkIsReadAheadInProportion(t *testing.T) {
	const piece = 8 << 10
	for _, pieces := range []int{2, 10, 100} {
		source, cache, file := newFile(t, 8<<20)
		for i := range pieces {
			_, err := file.ReadAt(t.Context(), make([]byte, piece), i*piece)
			require.NoError(t, err)
		}
		require.NoError(t, cache.Close())
		require.LessOrEqual(t, int(source.fetched.Load()), 5*pieces*piece)
	}
}
