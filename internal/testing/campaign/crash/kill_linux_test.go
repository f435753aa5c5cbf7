package crash_test

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// doomVariable has a doom as JSON, and makes the test binary a writer that meets it.
const doomVariable = "PASO_CRASH_DOOM"

// doom is a job, and when one of its ranks gets SIGKILL. The launcher then ends the others.
type doom struct {
	Job  job
	Rank int
	// After so many stages, the rank has Share times as long to live as the last one took.
	Calls int
	Share float64
}

func TestMain(m *testing.M) {
	text := os.Getenv(doomVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	var d doom
	switch err := json.Unmarshal([]byte(text), &d); {
	case err != nil:
		log.Fatal(err)
	case d.Job.Ranks == 1:
		log.Fatal(d.meet(context.Background(), transport.Self()))
	default:
		log.Fatal(mpi.Run(context.Background(), d.meet))
	}
}

// meet returns only if something other than the signal went wrong.
func (d doom) meet(ctx context.Context, comm transport.Comm) error {
	// A launcher may lose the last output of a job that dies, but a file keeps it.
	notes, err := os.Create(d.notes(comm.Rank()))
	if err != nil {
		return err
	}
	last := time.Now().Add(-time.Millisecond) // about as long as Open takes
	err = d.Job.run(ctx, comm, func(p progress) {
		note := [3]int64{int64(p.Calls), int64(p.Finished)}
		if p.Calls >= d.Calls && comm.Rank() == d.Rank {
			note[2] = 1
		}
		if err := binary.Write(notes, binary.LittleEndian, note); err != nil {
			log.Fatal(err)
		}
		if p.Calls == d.Calls && comm.Rank() == d.Rank {
			killAfter(time.Duration(d.Share * float64(min(time.Since(last), 2*time.Millisecond))))
		}
		last = time.Now()
	})
	if err != nil {
		return err
	}
	time.Sleep(time.Minute)
	return errors.New("the signal did not come")
}

// killAfter has the kernel send this process SIGKILL. A sender that had to be
// scheduled first would mostly strike while the writer sleeps, or has finished.
func killAfter(delay time.Duration) {
	event := struct { // struct sigevent, whose zero way to notify is SIGEV_SIGNAL
		value  uint64
		signal int32
		_      [52]byte
	}{signal: int32(unix.SIGKILL)}
	var timer int32
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	if errno == 0 {
		when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(delay) + 1)}
		_, _, errno = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
	}
	if errno != 0 {
		log.Fatal("setting a timer: ", errno)
	}
}

func (d doom) notes(rank int) string { return fmt.Sprint(d.Job.Path, ".notes.", rank) }

// strike runs the job until it is killed, and returns the most that any rank had been told.
func (d doom) strike(t *testing.T) (most progress) {
	program, err := os.Executable()
	require.NoError(t, err)
	text, err := json.Marshal(d)
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), program)
	if d.Job.Ranks > 1 {
		command = mpitest.MPICH(t).Command(t, d.Job.Ranks, program)
	}
	command.Env = append(command.Environ(), doomVariable+"="+string(text))
	output, err := command.CombinedOutput()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	if d.Job.Ranks == 1 {
		require.Equal(t, syscall.SIGKILL, exit.Sys().(syscall.WaitStatus).Signal(), "%s", output)
	}
	for rank := range d.Job.Ranks {
		notes, _ := os.ReadFile(d.notes(rank)) // a rank may not have come so far
		_ = os.Remove(d.notes(rank))
		var note [3]int64
		if end := len(notes) / 24 * 24; end > 0 {
			_, err := binary.Decode(notes[end-24:], binary.LittleEndian, &note)
			require.NoError(t, err)
		}
		require.True(t, rank != d.Rank || note[2] == 1, "the job failed before its time: %s", output)
		most.Calls, most.Finished = max(most.Calls, int(note[0])), max(most.Finished, int(note[1]))
	}
	return most
}

// killings counts where the signal struck.
type killings struct{ inOpen, inSteps, inClose, afterClose, steps, unreported int }

func (k *killings) count(j job, told progress) {
	switch {
	case told.Calls == 0:
		k.inOpen++
	case told.Calls <= j.Steps:
		k.inSteps++
	case told.Calls == j.Steps+1:
		k.inClose++
	default:
		k.afterClose++
	}
}

// rounds kills so many writers that append to one new dataset, and returns what that then has.
func (k *killings) rounds(t *testing.T, random *rand.Rand, j job, n int) (has history.History) {
	for range n {
		j.Seed, j.Files, j.Cells = random.Uint64(), random.IntN(j.Ranks), []int{20, 20, 200, 20_000}[random.IntN(4)]
		d := doom{j, random.IntN(j.Ranks), random.IntN(j.Steps + 1), 1.5 * random.Float64()}
		told := d.strike(t)
		k.count(j, told)
		if told.Calls == 0 && len(has.Steps) == 0 {
			continue // there need be no dataset yet, but the next writer must get by
		}
		least := max(told.Finished, len(has.Steps))
		var err error
		has, err = survivors(t.Context(), j.Path, has.Then(j.history()), least)
		require.NoError(t, err, "%+v", d)
		k.unreported += len(has.Steps) - least
	}
	k.steps += len(has.Steps)
	return has
}

func TestKilledWritersLoseNoFinishedStep(t *testing.T) {
	for i, c := range []struct {
		name     string
		job      job
		datasets int
	}{
		{"sync", job{Ranks: 1}, 16}, {"async", job{Ranks: 1, Async: true}, 16},
		{"MPI", job{Ranks: 3}, 4}, {"async MPI", job{Ranks: 3, Async: true}, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			var k killings
			random, j := rand.New(rand.NewPCG(campaign.Seed(), uint64(i))), c.job
			for range campaign.Size(1, c.datasets) {
				j.Path, j.Steps, j.Keep = filepath.Join(t.TempDir(), "run.bp"), 4, -1
				killed := k.rounds(t, random, j, campaign.Size(c.datasets*3/4, 25))
				t.Run("stock", func(t *testing.T) { // its step reader would wait for the dead writer
					if judge := stock.New(t); len(killed.Steps) > 0 {
						require.NoError(t, stock.DiffRandomAccess(killed, judge.ReadRandomAccess(t, j.Path)))
					}
				})
				j.Seed, j.Cells = random.Uint64(), 20
				closed, err := j.goOn(t.Context(), killed, -1)
				require.NoError(t, err)
				t.Run("stock after Append", func(t *testing.T) { require.NoError(t, stock.Diff(closed, stock.New(t).Read(t, j.Path))) })
			}
			t.Logf("seed %d: %+v", campaign.Seed(), k)
		})
	}
}
