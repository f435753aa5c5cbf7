package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
