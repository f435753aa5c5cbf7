package export

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func FuzzPortableNames(f *testing.F) {
	f.Add("..", "_..")
	f.Add("a/b", `a\b`)
	f.Add("caf\xe9 ", "__x")
	f.Add(strings.Repeat("é", 200), strings.Repeat("é", 201))
	f.Fuzz(func(t *testing.T, first, second string) {
		names := portableNames([]string{first, second}, nil)
		require.NotEqual(t, names[0], names[1])
		for _, name := range names {
			require.True(t, utf8.ValidString(name), name)
			require.Equal(t, filepath.Base(name), name)
			require.NotRegexp(t, `^\.|^__|[\\\x00]`, name)
		}
	})
}

func FuzzMarkOfAStruct(f *testing.F) {
	f.Add(`{"names": ["m", "in"], "formats": [["|b1", [2, 3]], {"names": ["a"], "formats": ["<u2"]}]}`)
	f.Add(`{"names": ["m"], "formats": [["|u1", [-2, -3]]]}`)
	stored := []variable.Field{{Name: "m", Type: variable.Uint8, Count: 6}, {Name: "in.a", Type: variable.Uint16, Offset: 6, Count: 1}}
	info := variable.Info{Type: variable.Struct, Layout: &variable.Layout{Size: 8, Fields: stored}}
	f.Fuzz(func(t *testing.T, mark string) {
		for i, field := range fieldsOf(info, mark) {
			start := stored[i].Offset
			whole := span{start, start + stored[i].Count*stored[i].Type.Size()}
			require.Equal(t, []span{whole}, field.spansOf(selection.All(field.shape...)))
		}
	})
}
