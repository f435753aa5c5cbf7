package store_test

import (
	"errors"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/vfstest"
)

const target = "/out/field"

func replace(files *vfstest.FS, text string) error {
	draft, err := store.BeginFile(files, target)
	if err != nil {
		return err
	}
	if _, err := draft.File.WriteAt([]byte(text), 0); err != nil {
		return errors.Join(err, draft.Discard())
	}
	return draft.Publish()
}

func TestFileIsOldOrNewWhateverFails(t *testing.T) {
	for n, struck := 0, true; struck; n++ {
		files := vfstest.New()
		require.NoError(t, replace(files, "old"))
		left := n
		files.Fail(func(vfstest.Op) error {
			left--
			if left == -1 {
				return syscall.ENOSPC
			}
			return nil
		})
		err := replace(files, "new")
		struck = left < 0
		files.Fail(nil)
		text, _ := files.ReadFile(target)
		if err == nil {
			require.Equal(t, "new", string(text))
		}
		require.Contains(t, []string{"old", "new"}, string(text))
		require.Zero(t, files.OpenFiles())
	}
}

func TestDraftOfALiveWriterStaysAndThatOfAKilledOneGoes(t *testing.T) {
	files := vfstest.New()
	require.NoError(t, files.WriteFile(target+store.DraftSuffix, []byte("a user's")))
	_, err := store.BeginFile(files, target)
	require.NoError(t, err)
	require.ErrorIs(t, replace(files, "second"), errs.ErrLocked)

	files = files.Kill()
	require.NoError(t, replace(files, "third"))
	names, err := files.ReadDir("/out")
	require.NoError(t, err)
	require.Equal(t, []string{"field", "field.replacing"}, names)
}
