package vfs

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/paso/paso/internal/base/errs"
)

func create(t *testing.T, name string) File {
	f, err := OS.Open(name, os.O_RDWR|os.O_CREATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func TestOnlyRegularFilesOpen(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, unix.Mkfifo(fifo, 0o666))
	for _, name := range []string{fifo, os.DevNull} {
		for _, flag := range []int{os.O_RDONLY, os.O_WRONLY, os.O_RDWR | os.O_CREATE} {
			_, err := OS.Open(name, flag)
			require.ErrorContains(t, err, name)
		}
	}
	_, err := OS.ReadDir(fifo)
	require.Error(t, err)
	require.Error(t, OS.SyncDir(fifo))
}

func TestReadsAndWritesMayWait(t *testing.T) {
	f := create(t, filepath.Join(t.TempDir(), "f")).(*osFile)
	require.NoError(t, f.control(func(fd uintptr) error {
		flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
		require.Zero(t, flags&unix.O_NONBLOCK)
		return err
	}))
}

func TestTheWaysToSayThatThereAreNoLocks(t *testing.T) {
	for errno, want := range map[unix.Errno]bool{
		524: true, unix.ENOSYS: true, unix.EOPNOTSUPP: true, unix.ENOLCK: true, unix.EINVAL: true,
		unix.EAGAIN: false, unix.EACCES: false, unix.EIO: false, unix.ESTALE: false,
	} {
		require.Equal(t, want, lacksLocks(errno), "%d", errno)
	}
}

func TestUnlinkedIgnoresAChangeOfDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	f := create(t, "f")
	t.Chdir(t.TempDir())
	require.False(t, f.Unlinked())
}

func TestLockDiesWithItsProcess(t *testing.T) {
	const variable = "VFS_TEST_LOCK"
	if name := os.Getenv(variable); name != "" {
		fmt.Println(create(t, name).Lock())
		_, err := io.ReadAll(os.Stdin)
		require.NoError(t, err)
		return
	}
	name := filepath.Join(t.TempDir(), "f")
	f := create(t, name)
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), variable+"="+name)
	_, err := holder.StdinPipe()
	require.NoError(t, err)
	output, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	said, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "true <nil>\n", said)

	locked, known := f.Locked()
	require.True(t, locked && known)
	_, err = f.Lock()
	require.ErrorIs(t, err, errs.ErrLocked)

	require.NoError(t, holder.Process.Kill())
	require.Error(t, holder.Wait())
	locked, _ = f.Locked()
	require.False(t, locked)
	held, err := f.Lock()
	require.NoError(t, err)
	require.True(t, held)
}

func TestMountSharesLocks(t *testing.T) {
	const mounts = `30 1 0:40 / /home rw shared:1 - nfs4 server:/home rw,vers=4.2,local_lock=none
31 1 0:41 / /a rw - nfs server:/a rw,vers=3,nolock,local_lock=all
32 1 0:42 / /b rw - nfs server:/b rw,local_lock=flock
33 1 0:43 / /scratch rw - lustre mgs@tcp:/scratch rw,flock,lazystatfs
34 1 0:44 / /c rw - lustre mgs@tcp:/c rw,localflock
35 1 0:45 / /d rw - fuse.sshfs me@host: rw,user_id=1000
`
	for device, want := range map[string]bool{
		"0:40": true, "0:41": false, "0:42": true, "0:43": true, "0:44": false, "0:45": false, "0:4": false,
	} {
		require.Equal(t, want, mountSharesLocks(mounts, device), device)
	}
}

func TestKindIsThatOfTheDeepestMount(t *testing.T) {
	const table = `1 0 8:1 / / rw - ext4 /dev/sda rw
2 1 0:1 / /home rw - autofs auto rw
3 2 0:2 / /home rw - nfs4 server:/home rw
4 1 0:3 / /my\040scratch rw - lustre mgs@tcp:/scratch rw,flock
`
	for path, want := range map[string]string{"/": "ext4", "/homes": "ext4", "/home": "nfs4", "/my scratch/run": "lustre", "": ""} {
		require.Equal(t, want, kindAt(table, path), path)
	}
}

// waitWithoutPolling can only end by an event or by its context.
func waitWithoutPolling(t *testing.T, w Watcher, patience time.Duration) error {
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	w.(*watcher).interval = time.Hour
	return w.Wait(ctx)
}

func TestWatchWakesOnEvents(t *testing.T) {
	name := filepath.Join(t.TempDir(), "f")
	f := create(t, name)
	w := OS.Watch(name)
	defer func() { require.NoError(t, w.Close()) }()
	require.NoError(t, w.Wait(t.Context()))
	if w.(*watcher).notifier.watch == 0 {
		t.Skip("no inotify instance is left")
	}
	var writer File
	for i, change := range []func() error{
		func() error { return f.Truncate(10) },
		func() (err error) { // a new file takes the name of one that is open
			writer, err = OS.Open(name+".new", os.O_RDWR|os.O_CREATE)
			require.NoError(t, err)
			return OS.Rename(name+".new", name)
		},
		func() error { _, err := writer.WriteAt([]byte("x"), 0); return err },
		func() error { return writer.Close() },
		func() error { return OS.Remove(name) },
	} {
		for waitWithoutPolling(t, w, 5*time.Millisecond) == nil {
			t.Log("an earlier change had a second event")
		}
		require.NoError(t, change())
		require.NoError(t, waitWithoutPolling(t, w, time.Minute), "change %d", i)
	}
}

// exhaustDescriptors leaves the process no descriptor to open.
func exhaustDescriptors(t *testing.T) {
	var old unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &old))
	lowest, err := unix.Dup(1)
	require.NoError(t, err)
	require.NoError(t, unix.Close(lowest))
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: uint64(lowest), Max: old.Max}))
	t.Cleanup(func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &old)) })
}

func TestWatchPollsWithoutInotify(t *testing.T) {
	name := filepath.Join(t.TempDir(), "f")
	f := create(t, name)
	exhaustDescriptors(t)
	w := &watcher{name: name}
	for _, want := range []int64{1, 2, 4, 8, 16, 32, 64, 100} {
		require.NoError(t, w.Wait(t.Context()))
		require.Equal(t, want, w.interval.Milliseconds())
	}
	require.NoError(t, f.Truncate(1))
	require.NoError(t, w.Wait(t.Context()))
	require.Equal(t, shortestPoll, w.interval)
	require.Nil(t, w.notifier.events)
	require.NoError(t, w.Close())
}
