package engine_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/vfstest"
)

func TestEveryCutOfEveryFileIsNamed(t *testing.T) {
	t.Parallel()
	want := diskRange(10, 5)
	whole := diskWith(t, want)
	for _, name := range diskFiles {
		intact := 0
		for size := range diskBytes(t, whole, name) {
			if name == "md.idx" && 1 < size && size < bpformat.HeaderSize-1 {
				continue // all alike, and each waits for a writer to finish the header
			}
			files := whole.Kill()
			diskEdit(t, files, name, func(b []byte) []byte { return b[:size] })
			marks, err := diskRead(t, files)
			require.Equal(t, fmt.Sprint(want[:len(marks)]), fmt.Sprint(marks))
			require.GreaterOrEqual(t, len(marks), intact, "%s cut to %d", name, size)
			if intact = len(marks); intact == len(want) { // only padding went
				require.Equal(t, "data.0", name)
				diskHas(t, files, want)
				continue
			}
			for _, err := range []error{err, diskDamage(t, files)} {
				require.ErrorIs(t, err, engine.ErrDamaged, "%s cut to %d", name, size)
				require.ErrorContains(t, err, name)
			}
			require.Zero(t, files.OpenFiles())
		}
		if name != "mmd.0" {
			require.GreaterOrEqual(t, intact, len(want)-1, name)
		}
	}
}

func TestEveryFlippedByteIsHarmlessOrReported(t *testing.T) {
	t.Parallel()
	want := diskRange(10, 3)
	whole := diskWith(t, want)
	for _, name := range diskFiles {
		for at := range diskBytes(t, whole, name) {
			for _, bits := range []byte{0xff, 1 << (at % 8)} {
				files := whole.Kill()
				diskEdit(t, files, name, diskFlip(at, bits))
				marks, err := diskRead(t, files)
				if errors.Is(err, engine.ErrEndOfStream) {
					diskHas(t, files, want)
					continue
				}
				require.Equal(t, fmt.Sprint(want[:len(marks)]), fmt.Sprint(marks))
				kind := engine.ErrDamaged
				if name == "md.idx" && at < bpformat.HeaderSize && !errors.Is(err, kind) {
					kind = errors.ErrUnsupported // the header now names another format
				}
				require.ErrorIs(t, err, kind, "%s, byte %d", name, at)
				require.ErrorIs(t, diskDamage(t, files), kind, "%s, byte %d", name, at)
			}
		}
	}
}

func TestRandomDatasetsAreNeverMisread(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		h, whole := history.Generate(seed, history.Options{Variables: 6}), vfstest.New()
		require.NoError(t, play.Write(t.Context(), play.NewIO(h, engine.OnFS(whole)), diskPath, engine.Write, h, 0))
		for _, name := range diskFiles[1:] {
			size := len(diskBytes(t, whole, name))
			for at := 0; at < size; at += size/16 + 1 {
				files := whole.Kill()
				diskEdit(t, files, name, diskFlip(at, 0x10))
				got, err := play.Read(t.Context(), diskIO(files), diskPath, engine.ReadRandomAccess)
				if err == nil {
					require.NoError(t, h.Diff(got), "seed %d, %s, byte %d", seed, name, at)
					continue
				}
				require.ErrorIs(t, err, engine.ErrDamaged, "seed %d, %s, byte %d", seed, name, at)
				require.ErrorIs(t, diskDamage(t, files), engine.ErrDamaged, "seed %d, %s, byte %d", seed, name, at)
			}
		}
	}
}

func TestRereadingGivesTheSameOrNamesTheBlock(t *testing.T) {
	files := vfstest.New()
	w := diskOpen(t, files, engine.Write, []int{7})
	r := diskReader(t, files, diskPath)
	require.NoError(t, r.BeginStep(t.Context()))
	for later := range 5 {
		require.NoError(t, w.steps(later))
		mark, err := diskMark(t, r)
		require.NoError(t, err)
		require.Equal(t, 7, mark)
	}
	diskEdit(t, files, "data.0", diskFlip(5, 1))
	_, err := diskMark(t, r)
	require.ErrorIs(t, err, engine.ErrDamaged)
	for _, part := range []string{diskPath, "step 0", `"u"`, "block 0", "data.0", "checksum"} {
		require.ErrorContains(t, err, part)
	}
	require.NoError(t, r.EndStep(t.Context()))
	diskExpect(t, r, diskRange(0, 5), engine.ErrNotReady)
}

func TestVerifyReportsEachDamageOnce(t *testing.T) {
	places := func(files *vfstest.FS) (steps []int) {
		report, err := diskIO(files).Verify(t.Context(), diskPath)
		require.NoError(t, err)
		for _, damage := range report.Damage {
			steps = append(steps, damage.Step)
		}
		return steps
	}
	files := diskWith(t, diskRange(0, 3))
	diskEdit(t, files, "data.0", func(b []byte) []byte { return b[:len(b)/2] })
	require.Equal(t, []int{1, 2}, places(files))
	diskEdit(t, files, "md.idx", func(b []byte) []byte { return b[:len(b)-1] })
	require.Equal(t, []int{1, -1}, places(files), "a damaged last step must not hide the lost one")
}

func TestStockStepsAreUncheckedNotDamaged(t *testing.T) {
	files := diskStock(t, "bp5_basic.bp")
	w := diskOpen(t, files, engine.Append, nil)
	stockSteps := w.CurrentStep()
	require.NoError(t, errors.Join(w.BeginStep(w.ctx), w.EndStep(w.ctx), w.Close(w.ctx)))
	report, err := diskIO(files).Verify(t.Context(), diskPath)
	require.NoError(t, err)
	require.Empty(t, report.Damage)
	require.Equal(t, stockSteps+1, report.Steps)
	require.Equal(t, diskRange(0, stockSteps), report.Unchecked)
}
