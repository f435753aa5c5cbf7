package crash_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/internal/testing/vfstest/mount"
	"github.com/paso/paso/variable/operator"
)

// scene is a job, and the disk before it, on which all is synced.
type scene struct {
	job
	disk *vfstest.FS
	old  history.History // what the disk has
	kept int             // of those steps
	want history.History // once the job is done
}

// eachScene has jobs start a dataset, add to one, and rewind one, in every way to write.
func eachScene(t *testing.T, test func(t *testing.T, s scene, random *rand.Rand)) {
	random := rand.New(rand.NewPCG(campaign.Seed(), 0))
	var jobs []job
	for _, ranks := range [][2]int{{1, 1}, {3, 3}, {3, 1}} {
		for _, async := range []bool{false, true} {
			for _, op := range []operator.Operator{{}, operator.LZ4()} {
				jobs = append(jobs, job{Path: "/out/run.bp", Ranks: ranks[0], Files: ranks[1], Async: async, Operator: op, Cells: 20, Keep: -1})
			}
		}
	}
	starts := [][2]int{{0, 0}, {2, 2}, {3, 1}} // the steps that are there, and those to keep
	for i := 0; i < len(jobs)*len(starts); i += campaign.Size(7, 1) {
		start := starts[i%len(starts)]
		s := newScene(t, jobs[i/len(starts)], random, start[0], start[1])
		t.Run(fmt.Sprintf("%+v", s.job), func(t *testing.T) { test(t, s, random) })
	}
}

func newScene(t *testing.T, j job, random *rand.Rand, old, kept int) scene {
	s := scene{job: j, disk: vfstest.New(), kept: kept}
	if old > 0 {
		s.Seed, s.Steps, s.SyncAfter = random.Uint64(), old, old
		require.NoError(t, s.on(t, s.disk).runHere(t.Context(), func(progress) {}))
		s.old = s.history()
	}
	if kept < old {
		s.Keep = kept
	}
	s.Seed, s.Steps, s.SyncAfter = random.Uint64(), 4, 2
	s.want = s.old.First(kept).Then(s.history())
	return s
}

// on returns the scene whose job works on the given disk.
func (s scene) on(t *testing.T, disk *vfstest.FS) scene {
	mounted, unmount := mount.Path(disk, s.Path)
	t.Cleanup(unmount)
	s.Path = mounted
	return s
}

// witness keeps the most that any rank has been told.
type witness struct {
	sync.Mutex
	most progress
}

func (w *witness) tell(p progress) {
	w.Lock()
	defer w.Unlock()
	w.most = progress{max(w.most.Calls, p.Calls), max(w.most.Finished, p.Finished), max(w.most.Synced, p.Synced)}
}

func (w *witness) told() progress {
	w.Lock()
	defer w.Unlock()
	return w.most
}

// changes reports whether an operation can change the disk.
func changes(op vfstest.Op) bool {
	return !slices.Contains([]vfstest.Kind{vfstest.OpRead, vfstest.OpSize, vfstest.OpReadDir, vfstest.OpLock}, op.Kind)
}

// recovers demands that the finished steps are there, that none is partial, and that Append goes on.
func (s scene) recovers(ctx context.Context, told progress) (err error) {
	var has history.History
	switch {
	case told.Calls > 0:
		has, err = survivors(ctx, s.Path, s.want, told.Finished)
	case s.kept > 0:
		has, err = survivors(ctx, s.Path, s.old, s.kept)
	}
	if err == nil {
		_, err = s.goOn(ctx, has, -1)
	}
	return err
}

// recoversByRepair is for an Open that could neither go on nor put the old index back.
// It demands that Repair finds every old step, and that the same Open works once the disk does.
func (s scene) recoversByRepair(t *testing.T) error {
	ctx := t.Context()
	repaired := filepath.Join(t.TempDir(), "repaired.bp")
	if _, err := engine.DeclareIO("repair").Repair(ctx, s.Path, repaired); err != nil {
		return err
	}
	if _, err := survivors(ctx, repaired, s.old, len(s.old.Steps)); err != nil {
		return fmt.Errorf("after a repair: %w", err)
	}
	_, err := s.goOn(ctx, s.old.First(s.kept), s.Keep)
	return err
}

func TestEveryWriteCanFail(t *testing.T) {
	var reported, harmless int
	eachScene(t, func(t *testing.T, s scene, random *rand.Rand) {
		for trial := int64(0); ; trial++ {
			var w witness
			var count atomic.Int64
			var failed vfstest.Op
			n := 1 + trial/2
			lasting := trial%2 == 1
			files := s.disk.Kill()
			share := random.Float64()
			files.Fail(func(op vfstest.Op) error {
				if !changes(op) {
					return nil
				}
				i := count.Add(1)
				if i == n {
					failed = op
				}
				if i == n || i > n && lasting && op.Kind == vfstest.OpWrite { // a disk that stays full
					if op.Offset == 0 && op.Length == bpformat.HeaderSize {
						return syscall.ENOSPC // a header is changed in place, within one sector, so it does not tear
					}
					return op.Tear(int(share*float64(op.Length)), syscall.ENOSPC)
				}
				return nil
			})
			mounted := s.on(t, files)
			err := mounted.runHere(t.Context(), w.tell)
			files.Fail(nil)
			if count.Load() < n {
				require.NoError(t, err)
				return
			}
			if err == nil {
				harmless++
				require.Equal(t, len(s.want.Steps), w.told().Finished, "%+v", failed)
				require.NotContains(t, []vfstest.Kind{vfstest.OpWrite, vfstest.OpSync, vfstest.OpSyncDir}, failed.Kind, "%+v went unreported", failed)
			} else {
				reported++
				require.ErrorIs(t, err, syscall.ENOSPC, "%+v", failed)
			}
			require.Zero(t, files.OpenFiles(), "%+v", failed)
			if lasting && strings.Contains(fmt.Sprint(err), "`paso repair` finds them") {
				err = mounted.recoversByRepair(t)
			} else {
				err = mounted.recovers(t.Context(), w.told())
			}
			require.NoError(t, err, "operation %d: %+v, lasting: %v", n, failed, lasting)
		}
	})
	t.Logf("seed %d: %d failures: %d reported, %d of no consequence", campaign.Seed(), reported+harmless, reported, harmless)
}

// moment is the disk just before an operation: all that was written, and the part of it that was synced.
type moment struct {
	op              vfstest.Op
	told            progress
	written, synced *vfstest.FS
}

func (s scene) moments(t *testing.T) (all []moment) {
	var w witness
	var mutex sync.Mutex
	files := s.disk.Kill()
	note := func(op vfstest.Op) error {
		if changes(op) {
			mutex.Lock()
			defer mutex.Unlock()
			all = append(all, moment{op, w.told(), files.Kill(), files.Crash()})
		}
		return nil
	}
	files.Fail(note)
	require.NoError(t, s.on(t, files).runHere(t.Context(), w.tell))
	require.NoError(t, note(vfstest.Op{}))
	return all
}

// halfWritten returns a disk on which each file has a random share of its unsynced
// changes. Some have their new length, with zeros where the bytes did not arrive.
func (m moment) halfWritten(t *testing.T, dataset string, random *rand.Rand) *vfstest.FS {
	files := m.synced.Kill()
	names, _ := m.written.ReadDir(dataset) // there may be none yet
	for _, name := range names {
		name = path.Join(dataset, name)
		written, err := m.written.ReadFile(name)
		require.NoError(t, err)
		synced, _ := m.synced.ReadFile(name)
		arrived := len(written)
		if len(synced) < arrived && random.IntN(2) == 0 {
			arrived = len(synced) + random.IntN(arrived-len(synced))
		}
		if arrived < bpformat.HeaderSize {
			arrived = min(arrived, len(synced)) // a header lies within one sector
		}
		switch random.IntN(4) {
		case 0:
			continue
		case 1:
			clear(written[arrived:])
		default:
			written = written[:arrived]
		}
		require.NoError(t, files.WriteFile(name, written))
	}
	return files
}

// survivesPowerCut demands the synced steps. Later ones may be there, absent or reported as
// damaged. Append must go on, after damage by keeping the steps before it. If some files never
// reached the disk, the rest may not be told from a user's, and Append may refuse to touch them.
func (s scene) survivesPowerCut(ctx context.Context, told progress, lostNames bool) (damaged bool, _ error) {
	least := max(told.Synced, s.kept)
	got, err := read(ctx, s.Path)
	damaged = errors.Is(err, engine.ErrDamaged)
	nothingYet := least == 0 && errors.Is(err, engine.ErrNotFound)
	if err != nil && !damaged && !nothingYet && !errors.Is(err, engine.ErrWriterDied) {
		return false, err
	}
	n := len(got.Steps)
	if n < least {
		return false, errors.Join(fmt.Errorf("there are %d steps, but %d were synced", n, least), err)
	}
	has := s.want.First(n)
	if has.Diff(got) != nil && told.Synced == 0 && n <= len(s.old.Steps) {
		has = s.old.First(n) // the rewind was lost too
	}
	if err := has.Diff(got); err != nil {
		return false, err
	}
	// Verify also sees bytes that no read needs, such as the frame of a compressed block with no cells.
	if n > 0 {
		report, err := engine.DeclareIO("check").Verify(ctx, s.Path)
		if err != nil {
			return false, err
		}
		if d := report.Damage; len(d) > 0 && 0 <= d[0].Step && d[0].Step < n {
			if damaged, n = true, d[0].Step; n < least {
				return false, fmt.Errorf("a synced step is damaged: %w", d[0].Err)
			}
		}
	}
	keep := -1
	if damaged {
		keep = n
	}
	_, err = s.goOn(ctx, has.First(n), keep)
	if lostNames && least == 0 && err != nil && strings.Contains(err.Error(), "is in the way") {
		return false, nil
	}
	return damaged, err
}

func TestDeathAndPowerCutAfterEveryWrite(t *testing.T) {
	var deaths, cuts, damaged int
	eachScene(t, func(t *testing.T, s scene, random *rand.Rand) {
		moments := s.moments(t)
		var disks [][]*vfstest.FS
		for _, m := range moments {
			disks = append(disks, []*vfstest.FS{m.synced.Kill()})
			for range campaign.Size(1, 2) {
				disks[len(disks)-1] = append(disks[len(disks)-1], m.halfWritten(t, s.Path, random))
			}
		}
		var mutex sync.Mutex
		var all sync.WaitGroup // side by side, since a reader waits a while for an index with no header
		for n, m := range moments {
			all.Go(func() {
				made, _ := m.written.ReadDir(s.Path) // there may be none yet
				if err := s.on(t, m.written).recovers(t.Context(), m.told); err != nil {
					t.Errorf("death before operation %d, %+v: %v", n, m.op, err)
				}
				for i, disk := range disks[n] {
					left, _ := disk.ReadDir(s.Path)
					bad, err := s.on(t, disk).survivesPowerCut(t.Context(), m.told, len(left) < len(made))
					if err != nil {
						t.Errorf("power cut %d before operation %d, %+v: %v", i, n, m.op, err)
					}
					mutex.Lock()
					cuts++
					if bad {
						damaged++
					}
					mutex.Unlock()
				}
			})
		}
		all.Wait()
		deaths += len(moments)
	})
	t.Logf("seed %d: %d deaths; %d power cuts, of which %d left damage to unsynced steps", campaign.Seed(), deaths, cuts, damaged)
}
