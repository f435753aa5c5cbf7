package main

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

func TestJSON(t *testing.T) {
	for _, c := range []struct{ dataset, args, want string }{
		{"basic", "-lad T T/* -s 2 -c 1,1", `{"steps":3,"variables":[{"name":"T","type":"float32","kind":"global array","steps":3,"shape":[4,3],"min":0,"max":211,` +
			`"data":[{"step":2,"start":[0,0],"count":[1,3],"values":[200,201,202]}]}],"attributes":[{"name":"T/unit","type":"string","array":false,"value":"K"}]}`},
		{"types", "-d a_u64 -c 1,1,2", `"values":[0,18446744073709551615]`},
		{"types", "-l a_i64", `"min":-9223372036854775808,"max":9223372036854775807`},
		{"types", "-d s_c64", `"values":[[1.5,-1]]`},
		{"types", "-tl s_str", `{"step":1,"variables":[{"name":"s_str","type":"string","kind":"global value","steps":1,"shape":[],"value":"grüß"}]}`},
		{"shapes", "grow", `"steps":4,"shape":[null]`},
		{"shapes", "-d even -s 2", `"data":[{"step":4,"start":[0],"count":[3],"values":[40,41,42]}]`},
		{"shapes", "-l allzero", `"shape":[0,3],"min":null,"max":null`},
		{"local", "-ld la -s 1,4", `{"step":1,"block":4,"writer":3,"start":[0],"count":[5],"min":130,"max":134,"data":{"start":[4],"count":[1],"values":[134]}}`},
		{"attrs", "-A arr1_f64", `{"steps":4,"attributes":[{"name":"arr1_f64","type":"float64","array":true,"value":[7]}]}`},
	} {
		assert.Contains(t, succeeds(t, append([]string{"--json", fixture(c.dataset)}, strings.Fields(c.args)...)...), c.want)
	}
}

func TestJSONIsValidEvenAfterErrors(t *testing.T) {
	datasets, err := filepath.Glob(testenv.Fixture("2.12.1/bp5_*.bp"))
	require.NoError(t, err)
	for _, dataset := range datasets {
		for _, flags := range []string{"-lad", "-ladD", "-tlad", "-ds9"} {
			got := bpls(t, "--json", flags, dataset)
			require.NotEmpty(t, got.stdout, got.stderr)
			assert.Equal(t, got.status != 0, strings.Contains(got.stdout, `"error":`), got.stderr)
			for line := range strings.Lines(got.stdout) {
				assert.True(t, json.Valid([]byte(line)), line)
			}
		}
	}
}

// hostile writes a dataset with odd numbers, and with terminal commands in its text.
func hostile(t *testing.T) string {
	path, io := filepath.Join(t.TempDir(), "hostile.bp"), engine.DeclareIO("test")
	numbers, err := engine.DefineVariable[float64](io, "\x1b[2J", engine.Shape(4))
	require.NoError(t, err)
	letters, err := engine.DefineVariable[uint8](io, "letters", engine.Shape(4))
	require.NoError(t, err)
	require.NoError(t, engine.DefineAttribute(io, "a.xml", "<a>\u009b\x7f</a>"))
	require.NoError(t, engine.DefineAttribute(io, "title", "\x1b]0;x\a"))
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	require.NoError(t, numbers.Put(w, []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0.1}))
	require.NoError(t, letters.Put(w, []byte("\x1bc  ")))
	require.NoError(t, w.Close(t.Context()))
	return path
}

func TestJSONOfOddContent(t *testing.T) {
	got := succeeds(t, "--json", "-ad", hostile(t))
	assert.True(t, json.Valid([]byte(got)))
	assert.Contains(t, got, `"values":["NaN","Infinity","-Infinity",0.1]`)
	assert.Contains(t, got, `"name":"\u001b[2J"`)
	assert.Contains(t, got, `\u009b\u007f`)
}
