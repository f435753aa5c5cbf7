package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
)

// These tests run on the fake clock of synctest, so their waits take no time.

// lateWays are what a file may show in the place of its bytes from some position on.
var lateWays = map[string]func(whole []byte, from int) []byte{
	"short": func(whole []byte, from int) []byte { return whole[:from] },
	"zeros": func(whole []byte, from int) []byte { return slices.Concat(whole[:from], make([]byte, len(whole)-from)) },
}

// lateCases calls check with a live writer of steps 1 and 2, whose last bytes in one file come when arrive is called.
func lateCases(t *testing.T, check func(t *testing.T, files *vfstest.FS, arrive func())) {
	for _, name := range diskFiles[1:] {
		for way, withhold := range lateWays {
			t.Run(name+","+way, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					files := vfstest.New()
					w := diskOpen(t, files, engine.Write, []int{1, 2})
					whole := diskBytes(t, files, name)
					diskEdit(t, files, name, func([]byte) []byte { return withhold(whole, len(whole)-20) })
					check(t, files, func() { diskEdit(t, files, name, func([]byte) []byte { return whole }) })
					require.NoError(t, w.Close(t.Context()))
				})
			})
		}
	}
}

// lateMarks reads two steps, and waits for them.
func lateMarks(t *testing.T, r *engine.Engine) (marks []int, _ error) {
	for range 2 {
		if err := r.BeginStep(t.Context()); err != nil {
			return marks, err
		}
		mark, err := diskMark(t, r)
		if err := errors.Join(err, r.EndStep(t.Context())); err != nil {
			return marks, err
		}
		marks = append(marks, mark)
	}
	return marks, nil
}

func TestFollowerWaitsForLateBytes(t *testing.T) {
	lateCases(t, func(t *testing.T, files *vfstest.FS, arrive func()) {
		time.AfterFunc(3*time.Second, arrive)
		r := diskReader(t, files, diskPath)
		marks, err := lateMarks(t, r)
		require.NoError(t, err)
		require.Equal(t, []int{1, 2}, marks)
		diskExpect(t, r, nil, engine.ErrNotReady)
	})
}

func TestRandomAccessWaitsForLateBytes(t *testing.T) {
	lateCases(t, func(t *testing.T, files *vfstest.FS, arrive func()) {
		time.AfterFunc(30*time.Second, arrive)
		r := rewindArchive(t, files.Client(4096))
		for name, ask := range rewindQuestions(t.Context(), r, apiInquire[int32](t, r, "u"), apiInquire[int64](t, r, "mark")) {
			mark, err := ask(1)
			require.NoError(t, err, name)
			require.Equal(t, 2, mark, name)
		}
	})
}

func TestBytesThatNeverComeAreDamage(t *testing.T) {
	lateCases(t, func(t *testing.T, files *vfstest.FS, _ func()) {
		_, err := lateMarks(t, diskReader(t, files, diskPath))
		require.ErrorIs(t, err, engine.ErrDamaged)

		began := time.Now()
		_, err = lateMarks(t, diskReader(t, files.Kill(), diskPath))
		require.ErrorIs(t, err, engine.ErrDamaged)
		require.Zero(t, time.Since(began), "nobody waits for a dead writer")
	})
}

func TestWaitForLateBytesEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := vfstest.New()
		w := diskOpen(t, files, engine.Write, []int{1})
		metadata := diskBytes(t, files, "md.0")
		data := diskBytes(t, files, "data.0")
		diskEdit(t, files, "md.0", func([]byte) []byte { return nil })
		diskEdit(t, files, "data.0", func([]byte) []byte { return nil })
		r := diskReader(t, files, diskPath)
		require.ErrorIs(t, r.BeginStepWithin(t.Context(), time.Second), engine.ErrNotReady)

		diskEdit(t, files, "md.0", func([]byte) []byte { return metadata })
		require.NoError(t, r.BeginStepWithin(t.Context(), 0))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, apiSecond(apiInquire[int32](t, r, "u").Read(ctx, r)), context.DeadlineExceeded)

		diskEdit(t, files, "data.0", func([]byte) []byte { return data })
		require.Equal(t, diskCells(1), apiRead[int32](t, r, "u"))
		require.NoError(t, w.Close(t.Context()))
	})
}

func TestFollowerOnAnotherNodeSeesTheCleanEnd(t *testing.T) {
	for _, pageSize := range []int{64, 4096, 64 << 10} {
		for _, checksums := range []bool{true, false} {
			t.Run(fmt.Sprintf("pages=%d,checksums=%v", pageSize, checksums), func(t *testing.T) {
				server := vfstest.New()
				writerNode := server.Client(pageSize)
				w := diskOpen(t, writerNode, engine.Write, []int{1, 2}, engine.Checksums(checksums))
				writerNode.Expire()
				r := diskReader(t, server.Client(pageSize), diskPath)
				diskExpect(t, r, []int{1, 2}, engine.ErrNotReady)
				require.NoError(t, w.steps(3))
				writerNode.Expire()
				diskExpect(t, r, []int{3}, engine.ErrNotReady)
				require.NoError(t, errors.Join(w.steps(4, 5), w.Close(t.Context())))
				diskExpect(t, r, []int{4, 5}, engine.ErrEndOfStream)
			})
		}
	}
}

func TestFollowerOnAnotherNodeSeesANewRun(t *testing.T) {
	for mode, kept := range map[engine.Mode]int{engine.Append: 1, engine.Write: 0, engine.Replace: 0} {
		server := diskWith(t, diskRange(0, 3))
		r := diskReader(t, server.Client(4096), diskPath)
		diskExpect(t, r, diskRange(0, 3), nil)
		diskWrite(t, server.Client(4096), mode, diskRange(1000, 4), engine.AppendAfterSteps(kept))
		diskExpect(t, r, nil, engine.ErrRewound)
		diskExpect(t, r, diskRange(1000, 4), engine.ErrEndOfStream)
	}
}

func TestReaderOnAnotherNodeFindsADatasetThatWasMissing(t *testing.T) {
	for _, existing := range []string{"/", filepath.Dir(diskPath), diskPath} {
		synctest.Test(t, func(t *testing.T) {
			server := vfstest.New()
			require.NoError(t, server.MkdirAll(existing))
			time.AfterFunc(time.Second, func() { diskWrite(t, server, engine.Write, []int{7}) })
			r := apiOpen(t, diskIO(server.Client(4096)), diskPath, engine.Read, engine.OpenTimeout(10*time.Second))
			diskExpect(t, r, []int{7}, engine.ErrEndOfStream)
		})
	}
}
