package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable/lattice"
)

// latLayout is a process grid, of so many ranks, of which some open the file.
type latLayout struct {
	ranks   int
	grid    []int
	openers int
}

var latLayouts = []latLayout{
	{2, []int{2}, 0}, {2, []int{1, 1, 1, 2}, 1},
	{4, []int{4}, 2}, {4, []int{1, 2, 1, 2}, 0}, {4, []int{2, 1, 2}, 1}, {4, []int{3}, 0},
}

func (l latLayout) String() string { return fmt.Sprint(l.ranks, l.grid, l.openers) }

func latSameFile(t *testing.T, want, got string) {
	t.Helper()
	assert.True(t, bytes.Equal(latBytes(t, want), latBytes(t, got)), "%s differs from what one rank writes", got)
}

func TestLatticeFilesDoNotDependOnTheRanks(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	latEachSample(t, func(t *testing.T, s latSample) {
		alone := t.TempDir()
		require.NoError(t, s.rewrite(t.Context(), alone, latPart{}, engine.Threads(1)))
		for _, l := range latLayouts {
			dir := t.TempDir()
			ranksSucceed(t, l.ranks, func(ctx context.Context, rank int, ranks engine.Option) error {
				return s.rewrite(ctx, dir, latPart{l.grid, rank}, ranks, engine.LatticeRanks(l.openers), engine.Threads(l.ranks), engine.LatticeReadBack(true))
			})
			latSameFile(t, filepath.Join(alone, s.name), filepath.Join(dir, s.name))
		}
	})
}

func TestLatticeFilesOnMPIRanks(t *testing.T) {
	samples := latSamples(t)
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		for n, layouts := range map[int][]latLayout{2: latLayouts[:1], 4: latLayouts[2:4]} {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				dir := mpitest.Dir(t)
				launcher.Run(t, n, func(ctx context.Context, comm transport.Comm) (err error) {
					for i, l := range layouts {
						for _, s := range samples {
							to := filepath.Join(dir, fmt.Sprint(i))
							err = errors.Join(err, s.rewrite(ctx, to, latPart{l.grid, comm.Rank()}, engine.Ranks(comm), engine.LatticeRanks(l.openers)))
						}
					}
					return errors.Join(err, latOutliveTheLeader(ctx, samples[0].path, comm.Rank(), engine.Ranks(comm)))
				})
				for _, s := range samples {
					require.NoError(t, s.rewrite(t.Context(), dir, latPart{}))
					for i := range layouts {
						latSameFile(t, filepath.Join(dir, s.name), filepath.Join(dir, fmt.Sprint(i), s.name))
					}
				}
			})
		}
	})
}

// latOutliveTheLeader has the one rank that opened the file give up, while the others go on reading.
func latOutliveTheLeader(ctx context.Context, path string, rank int, ranks engine.Option) error {
	r, err := engine.DeclareIO("reader", ranks, engine.LatticeRanks(1)).Open(ctx, path, engine.ReadRandomAccess)
	if err != nil {
		return err
	}
	defer func() { _ = r.Abandon(crewCancelled(ctx)) }() // which can only say that it was cancelled
	u, err := engine.InquireVariable[lattice.Gauge](r, "gauge")
	for rank > 0 && err == nil {
		_, err = u.Read(ctx, r)
	}
	if rank > 0 && !strings.Contains(err.Error(), "rank 0") {
		return fmt.Errorf("the error does not name the leader: %w", err)
	}
	return nil
}

func TestLatticeReadersOutliveTheirLeader(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	path := latOld(t, ".nersc")
	ranksSucceed(t, 3, func(ctx context.Context, rank int, ranks engine.Option) error {
		return latOutliveTheLeader(ctx, path, rank, ranks)
	})
}

func TestLatticeRanksAloneOpenTheFile(t *testing.T) {
	for n, want := range map[int][4]bool{0: {true, true, true, true}, 1: {true}, 2: {true, false, true}, 9: {true, true, true, true}} {
		var opened [4]bool
		from, to := latOld(t, ".ildg"), latOld(t, ".openqcd")
		ranksSucceed(t, 4, func(ctx context.Context, rank int, ranks engine.Option) error {
			var touched atomic.Bool
			options := []engine.Option{ranks, engine.LatticeRanks(n), engine.OnFS(crewDisk{vfs.OS, func(vfstest.Op) error { touched.Store(true); return nil }})}
			defer func() { opened[rank] = touched.Load() }()
			return latRewrite(ctx, engine.DeclareIO("r", options...), from, engine.DeclareIO("w", options...), to, latPart{[]int{1, 2, 2}, rank})
		})
		assert.Equal(t, want, opened, "LatticeRanks(%d)", n)
		latHas(t, to, 1)
	}
}

func TestLatticeRanksMustAgreeOnOptions(t *testing.T) {
	path := latOld(t, ".nersc")
	for _, odd := range []engine.Option{engine.LatticeRanks(1), engine.LatticeReadBack(true), engine.LatticeCheck(engine.CheckSums)} {
		for _, mode := range []engine.Mode{engine.Write, engine.Read} {
			for _, err := range ranksRun(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
				return apiSecond(engine.DeclareIO("odd", []engine.Option{ranks, odd}[:rank+1]...).Open(ctx, path, mode))
			}) {
				apiRefused(t, err, engine.ErrInvalid, "rank 1")
			}
		}
	}
	latHas(t, path, 1)
}

// One rank's disk fails at its first operation, then at its second, and so on until the write succeeds.
func TestLatticeRanksFailTogether(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for extension, c := range map[string]struct{ culprit, openers int }{".nersc": {0, 0}, ".ildg": {3, 0}, ".milc": {0, 1}, ".openqcd": {2, 2}} {
		path := latOld(t, extension)
		for failAt := int32(1); ; failAt++ {
			var count atomic.Int32
			results := ranksRun(t, 4, func(ctx context.Context, rank int, ranks engine.Option) error {
				disk := crewDisk{vfs.OS, func(vfstest.Op) error {
					if rank == c.culprit && count.Add(1) == failAt {
						return syscall.ENOSPC
					}
					return nil
				}}
				io := engine.DeclareIO("sim", ranks, engine.LatticeRanks(c.openers), engine.OnFS(disk))
				return latWrite(ctx, io, path, engine.Write, 2, latPart{[]int{4}, rank})
			})
			if count.Load() < failAt {
				require.NoError(t, errors.Join(results...))
				latHas(t, path, 2)
				break
			}
			for _, err := range results {
				require.ErrorContains(t, err, syscall.ENOSPC.Error(), "%s, operation %d", extension, failAt)
			}
			latHas(t, path, 1)
		}
	}
}

func TestLatticeOneRankGivesUp(t *testing.T) {
	for _, c := range []struct{ culprit, openers int }{{0, 0}, {0, 1}, {2, 2}, {3, 2}} {
		for _, late := range []bool{false, true} {
			path := latOld(t, ".nersc")
			crewBlame(t, ranksRun(t, 4, func(ctx context.Context, rank int, ranks engine.Option) error {
				w, err := latBegin(ctx, engine.DeclareIO("sim", ranks, engine.LatticeRanks(c.openers)), path, engine.Write, 2, latPart{[]int{4}, rank})
				if late || rank != c.culprit {
					err = errors.Join(err, w.EndStep(ctx))
				}
				if rank == c.culprit {
					return errors.Join(err, w.Abandon(ctx))
				}
				return errors.Join(err, w.Close(ctx))
			}), c.culprit, nil)
			latHas(t, path, 1)
		}
	}
}

func TestLatticeDeviceBuffers(t *testing.T) {
	fake, site := deviceFake(t), []int{4, 3, 3, 2}
	for _, extension := range latExtensions {
		want, path := latOld(t, extension), latOld(t, extension)
		require.NoError(t, os.Remove(path))
		ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
			box, io := latPart{[]int{1, 1, 2}, rank}.box(latShape), engine.DeclareIO("sim", ranks)
			numbers := raw.Slice[float64](raw.Bytes(latField(1, box)))
			in := engine.In(selection.Box{Start: append(box.Start, 0, 0, 0, 0), Count: append(box.Count, site...)})
			u := apiDefine[float64](t, io, "gauge", engine.Shape(append(latShape[:4:4], site...)...))
			w, err := io.Open(ctx, path, engine.Write, latRounding(path)...)
			if err != nil {
				return err
			}
			if err := errors.Join(u.PutBuffer(w, deviceUpload(t, fake, numbers), in), w.Close(ctx)); err != nil {
				return err
			}
			r, err := io.Open(ctx, path, engine.ReadRandomAccess, engine.LatticePrecision(64), engine.LatticeRanks(1))
			if err != nil {
				return err
			}
			back := deviceUpload(t, fake, make([]float64, len(numbers)))
			err = errors.Join(apiInquire[float64](t, r, "gauge").GetBuffer(ctx, r, back, in), r.Close(ctx))
			assert.Equal(t, numbers, deviceDownload(t, back))
			return err
		})
		latSameFile(t, want, path)
	}
}

// Each rank's box, and each time slice, is several pieces and several relayed messages long.
func TestLatticeLargeField(t *testing.T) {
	shape := []int{2, 14, 16, 18}
	for _, extension := range []string{".nersc", ".milc", ".openqcd"} {
		paths := []string{filepath.Join(t.TempDir(), "u"+extension), filepath.Join(t.TempDir(), "u"+extension)}
		for i, l := range []latLayout{{ranks: 1}, {4, []int{2, 1, 2}, 2}} {
			ranksSucceed(t, l.ranks, func(ctx context.Context, rank int, ranks engine.Option) error {
				io := engine.DeclareIO("sim", ranks, engine.LatticeRanks(l.openers))
				u, box := apiDefine[lattice.Gauge](t, io, "gauge", engine.Shape(shape...)), latPart{l.grid, rank}.box(shape)
				w, err := io.Open(ctx, paths[i], engine.Replace, append(latRounding(paths[i]), engine.AsyncWrite(i > 0))...)
				if err != nil {
					return err
				}
				if err := errors.Join(u.PutDeferred(w, latField(3, box), engine.In(box)), w.Close(ctx)); err != nil {
					return err
				}
				r, err := io.Open(ctx, paths[i], engine.ReadRandomAccess)
				if err != nil {
					return err
				}
				box = latPart{[]int{1, l.ranks}, rank}.box(shape)
				sites, err := apiInquire[lattice.Gauge](t, r, "gauge").Read(ctx, r, engine.In(box))
				assert.True(t, slices.Equal(latField(3, box), sites), "rank %d of %v read other links", rank, l)
				return errors.Join(err, r.Close(ctx))
			})
		}
		latSameFile(t, paths[0], paths[1])
	}
}
