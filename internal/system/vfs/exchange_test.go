package vfs

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExchangeByRenames(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		failing []int    // which renames, counted from 1
		want    []string // patterns of all that is left
	}{
		"no fault":     {nil, []string{"a/b", "b/a"}},
		"first fails":  {[]int{1}, []string{"a/a", "b/b"}},
		"second fails": {[]int{2}, []string{"a/a", "b/b"}},
		"third fails":  {[]int{3}, []string{"a/a", "b/b"}},
		"undo fails":   {[]int{2, 3}, []string{"a/a", "b.swap-*/b"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			require.NoError(t, errors.Join(OS.MkdirAll("a/a"), OS.MkdirAll("b/b")))
			calls := 0
			err := exchangeByRenames(func(from, to string) error {
				calls++
				if slices.Contains(c.failing, calls) {
					return broken
				}
				return os.Rename(from, to)
			}, "a", "b/")
			require.Equal(t, c.failing != nil, errors.Is(err, broken), "%v", err)

			left, globErr := filepath.Glob("*/*")
			require.NoError(t, globErr)
			require.Len(t, left, len(c.want))
			for i, pattern := range c.want {
				matches, _ := filepath.Match(filepath.FromSlash(pattern), left[i])
				require.True(t, matches, "%s is not %s", left[i], pattern)
			}
			if len(c.failing) > 1 {
				require.ErrorContains(t, err, filepath.Dir(left[1]), "it says where the data is")
			}
		})
	}
}

// interruptExchange leaves a directory as a crash after the first move does, and returns where it is then.
func interruptExchange(t *testing.T, path string) (aside string) {
	require.NoError(t, OS.MkdirAll(path))
	require.Error(t, exchangeByRenames(func(from, to string) error {
		if aside != "" {
			return errors.New("killed")
		}
		aside = to
		return os.Rename(from, to)
	}, path+".draft", path))
	return aside
}

func TestOnlyWhatAnExchangeSetAsideIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.bp")
	require.NoError(t, OS.MkdirAll(path+".swap-notes"))
	require.Empty(t, FindSetAside(OS, path))
	aside := interruptExchange(t, path)
	require.Equal(t, aside, FindSetAside(OS, path))
}

func TestWhatWasSetAsideIsFoundThroughLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a link needs a privilege on Windows")
	}
	home, scratch := t.TempDir(), t.TempDir()
	aside := interruptExchange(t, filepath.Join(scratch, "run.bp"))
	require.NoError(t, errors.Join(
		os.Symlink(scratch+"/run.bp/", home+"/absolute.bp"),
		os.Symlink("absolute.bp", home+"/relative.bp"),
		os.Symlink("loop.bp", home+"/loop.bp"),
	))
	require.Equal(t, aside, FindSetAside(OS, home+"/absolute.bp"))
	require.Equal(t, aside, FindSetAside(OS, home+"/relative.bp"))
	require.Empty(t, FindSetAside(OS, home+"/loop.bp"))
}
