package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

const loopback = "--to-param=NetworkInterface=127.0.0.1"

func inBackground(ctx context.Context, args ...string) <-chan result {
	done := make(chan result, 1)
	go func() { done <- paso(ctx, args...) }()
	return done
}

func assertHoldsThreeSteps(t *testing.T, path string) {
	t.Helper()
	report, err := engine.DeclareIO("check").Verify(t.Context(), path)
	require.NoError(t, err)
	assert.Equal(t, 3, report.Steps)
	for step := range 3 {
		got, _, err := engine.Load[byte](t.Context(), path, "u", engine.AtStep(step))
		require.NoError(t, err)
		assert.Equal(t, cells("u", step), got)
	}
}

func TestReplayRelayAndRecord(t *testing.T) {
	ctx, in := t.Context(), dataset(t, "u", "v")
	t.Chdir(t.TempDir())
	replay := inBackground(ctx, "convert", "--to-engine=SST", loopback, "--to-param", "QueueLimit=1", in, "first")
	relay := inBackground(ctx, "convert", "--from-engine=SST", "--to-engine=sst", loopback, "first", "second")
	assert.Equal(t, result{}, paso(ctx, "convert", "--from-engine=SST", "--from-param=SharedMemory=Off", "second", "out.bp"))
	assert.Equal(t, result{}, <-replay)
	assert.Equal(t, result{}, <-relay)
	assertHoldsThreeSteps(t, "out.bp")
}

func TestStreamKeepsWhatStockWrote(t *testing.T) {
	eachDataset(t, func(t *testing.T, in string) {
		ctx, live, out := t.Context(), filepath.Join(t.TempDir(), "live"), filepath.Join(t.TempDir(), "out.bp")
		replay := inBackground(ctx, "convert", "--to-engine=SST", loopback, in, live)
		recorded, replayed := paso(ctx, "convert", "--from-engine=SST", live, out), <-replay
		if filepath.Base(in) == "bp5_local.bp" {
			assert.Contains(t, replayed.stderr, "cannot stream the local strings of 4 writers")
			return
		}
		assert.Equal(t, result{}, recorded)
		assert.Equal(t, result{}, replayed)
		assert.Equal(t, summaries(t, converted(t, in)), summaries(t, out))
	})
}

func summaries(t *testing.T, path string) []engine.Summary {
	r, err := engine.DeclareIO("check").Open(t.Context(), path, engine.ReadRandomAccess, engine.IgnoreFlattenSteps(true))
	require.NoError(t, err)
	all, err := r.Summaries()
	require.NoError(t, err)
	require.NoError(t, r.Close(t.Context()))
	return all
}

// stalledWriter starts a process that streams three steps and then waits to be killed.
func stalledWriter(t *testing.T, name string) *exec.Cmd {
	const variable = "PASO_TEST_STREAM"
	if name := os.Getenv(variable); name != "" {
		io := engine.DeclareIO("test", engine.NetworkInterface("127.0.0.1"))
		require.NoError(t, io.SetEngine("SST"))
		beginIn(t, io, name, engine.Write, "u")
		testenv.AwaitKill()
		t.FailNow()
	}
	writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	writer.Env = append(os.Environ(), variable+"="+name)
	testenv.KeepUntilKilled(t, writer)
	require.NoError(t, writer.Start())
	t.Cleanup(func() { assert.Error(t, writer.Wait()) })
	return writer
}

// recordThreeSteps returns once they are in out, with the recording still running.
func recordThreeSteps(ctx context.Context, t *testing.T, live, out string) <-chan result {
	recording := inBackground(ctx, "convert", "--from-engine=SST", live, out)
	require.Eventually(t, func() bool {
		_, _, err := engine.Load[byte](ctx, out, "u", engine.AtStep(2))
		return err == nil
	}, time.Minute, 5*time.Millisecond)
	return recording
}

func TestRecordingOutlivesItsWriter(t *testing.T) {
	live := filepath.Join(t.TempDir(), "live")
	writer := stalledWriter(t, live)
	recording := recordThreeSteps(t.Context(), t, live, live+".bp")
	require.NoError(t, writer.Process.Kill())
	got := <-recording
	assert.Equal(t, exitUnusable, got.status)
	assert.Regexp(t, `(?s)live.bp keeps the 3 steps that arrived.*died`, got.stderr)
	assertHoldsThreeSteps(t, live+".bp")
}

func TestInterruptedRecordingKeepsItsSteps(t *testing.T) {
	live := filepath.Join(t.TempDir(), "live")
	stalledWriter(t, live)
	ctx, interrupt := context.WithCancel(t.Context())
	recording := recordThreeSteps(ctx, t, live, live+".bp")

	relay := paso(ctx, "convert", "--from-engine=SST", "--to-engine=SST", loopback, live, live)
	assert.Contains(t, relay.stderr, "choose another name")

	interrupt()
	got := <-recording
	assert.Equal(t, exitInterrupted, got.status)
	assert.Contains(t, got.stderr, "live.bp keeps the 3 steps that arrived")
	assertHoldsThreeSteps(t, live+".bp")
}

func TestBadEngineFlagsLeaveOutAsItWas(t *testing.T) {
	out := dataset(t, "v")
	before := snapshot(t, filepath.Dir(out))
	for flag, want := range map[string]string{
		"--to-engine=SSD":                   "--to-engine: ",
		"--to-engine=inline":                "one program",
		"--to-param=QueueLimit":             "not KEY=VALUE",
		"--from-param=QueueLimt=1":          "the nearest is QueueLimit",
		"--from-param=OpenTimeoutSecs=0.05": "no writer",
	} {
		got := paso(t.Context(), "convert", "--from-engine=SST", flag, filepath.Join(t.TempDir(), "absent"), out)
		assert.Equal(t, exitUnusable, got.status, flag)
		assert.Contains(t, got.stderr, want)
		assert.Equal(t, before, snapshot(t, filepath.Dir(out)))
	}
}

func TestRecordingThatGetsNoStepLeavesOutAsItWas(t *testing.T) {
	ctx, in, out := t.Context(), dataset(t, "u"), dataset(t, "v")
	before := snapshot(t, filepath.Dir(out))
	for _, c := range []struct{ replayed, recorded, want string }{
		{"--steps=0:0", "--steps=:", "sent no step to record"},
		{"--steps=:", "--steps=7", "sent no step to record"},
		{"--steps=:", "--box=0:1000", "does not lie within"},
	} {
		live := filepath.Join(t.TempDir(), "live")
		replay := inBackground(ctx, "convert", "--to-engine=SST", loopback, c.replayed, in, live)
		got := paso(ctx, "convert", "--from-engine=SST", c.recorded, live, out)
		<-replay
		assert.Equal(t, exitUnusable, got.status, c)
		assert.Contains(t, got.stderr, c.want, c)
		assert.Equal(t, before, snapshot(t, filepath.Dir(out)), c)
	}
}
