package vfs

import (
	"errors"
	"os"
	"path/filepath"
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
				if calls++; slices.Contains(c.failing, calls) {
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
