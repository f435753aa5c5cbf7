package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/selection"
)

func TestMasks(t *testing.T) {
	for _, c := range []struct {
		pattern string
		regexp  bool
		yes, no string // names, between commas
	}{
		{"*", false, "a,.a,/a,a\nb", "a/b"},
		{"*/x?", false, "g/x1,/g/x2", "g/x,g/h/x1,g/x/"},
		{"/a", false, "/a", "a"},
		{"[!a-]", false, "b,.", "a,-,/"},
		{"[]a][[:digit:]]", false, "]1,a2", "b1,aa"},
		{`a\*.(`, false, "a*.(", "ab.(,a*x("},
		{"a[", false, "a[", "a"},
		{"s|sh", true, "s,sh,/sh", "shh,as"},
		{`r/.\d+`, true, "r/a12,/r/a1", "r/a"},
	} {
		m, err := parseMasks([]string{c.pattern}, c.regexp)
		require.NoError(t, err, c.pattern)
		for name := range strings.SplitSeq(c.yes, ",") {
			assert.True(t, m.match(name), "%s on %s", c.pattern, name)
		}
		for name := range strings.SplitSeq(c.no, ",") {
			assert.False(t, m.match(name), "%s on %s", c.pattern, name)
		}
	}
}

func cells(box selection.Box) (all [][]int) {
	index := slices.Clone(box.Start)
	for more := box.Size() > 0; more; more = advance(index, box) {
		all = append(all, slices.Clone(index))
	}
	return all
}

func TestPiecesCoverTheBoxInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axes := rapid.IntRange(0, 4).Draw(t, "axes")
		indices := rapid.SliceOfN(rapid.IntRange(0, 5), axes, axes)
		box := selection.Box{Start: indices.Draw(t, "start"), Count: indices.Draw(t, "count")}
		limit := rapid.IntRange(1, 40).Draw(t, "limit")
		var got [][]int
		for piece := range pieces(box, limit) {
			require.LessOrEqual(t, piece.Size(), limit)
			got = append(got, cells(piece)...)
		}
		require.Equal(t, cells(box), got)
	})
}

func TestPiecesOfAHugeBox(t *testing.T) {
	for piece := range pieces(selection.All(math.MaxInt, math.MaxInt, 4), 10) {
		assert.Equal(t, []int{1, 2, 4}, piece.Count)
		break
	}
}

// The expected text is what stock bpls prints.
func TestIndentXML(t *testing.T) {
	got, ok := indentXML(`<?xml version="1.0" encoding="ISO-8859-1"?> <!-- c --><V a='x"y &amp; &lt; > &#10;'>
		<D N="U"/><D> step &gt; "q" </D><E></E><M>a<b/>c<d><e/></d></M><![CDATA[ x<y ]]></V>`)
	assert.True(t, ok)
	assert.Equal(t, `
<V a="x&quot;y &amp; &lt; > &#10;">
  <D N="U" />
  <D> step &gt; "q" </D>
  <E />
  <M>a<b />c<d>
      <e />
    </d>
  </M><![CDATA[ x<y ]]></V>
`, got)
	deep := strings.Repeat("<a>", 1000) + strings.Repeat("</a>", 1000)
	for _, notXML := range []string{"", "plain", "<a><b></a>", "<a>", "</a>", deep} {
		_, ok := indentXML(notXML)
		assert.False(t, ok, notXML)
	}
}
