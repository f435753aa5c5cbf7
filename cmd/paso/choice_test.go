package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestWhatANameMeans(t *testing.T) {
	names := []string{"T", "/T", "rho", "/data/E/x", "/data/E/y", "data/B", "a", "b", "a,b", "a*", "ab", "u[0,1]", "u[0,2]", `"q"`}
	for typed, want := range map[string]string{
		"T":            "T",
		"/T":           "/T",
		"/rho":         "rho",
		"data/E/y,rho": "/data/E/y rho",
		"data/*":       "/data/E/x /data/E/y data/B",
		"/data/*":      "/data/E/x /data/E/y",
		"/r*":          "rho",
		"a,b":          "a,b",
		"b,a":          "b a",
		"rho,a,b,T":    "rho a,b T",
		`"a,b",a`:      "a,b a",
		"a*":           "a*",
		"/a*":          "a*",
		"a?":           "a* ab",
		"u[0,?],T":     "u[0,1] u[0,2] T",
		"rho,r*":       "rho",
		`"q"`:          `"q"`,
	} {
		atOnce := naming{typed: []string{typed}}
		got, err := atOnce.pick("run.bp", names)
		require.NoError(t, err, typed)
		assert.Equal(t, want, strings.Join(got, " "), typed)

		oneByOne := naming{typed: []string{typed}}
		for _, name := range names {
			oneByOne.learn(name)
		}
		for _, name := range names {
			assert.Equal(t, atOnce.has(name), oneByOne.has(name), "%s and %s", typed, name)
		}
	}
}

func TestAMissNamesTheNearest(t *testing.T) {
	names := []string{"/data/meshes/E/x", "/data/meshes/B/x", "density", "T", "step"}
	for typed, nearest := range map[string]string{"t": "T", "densty": "density", "E/x": "/data/meshes/E/x", "T,stp": "step"} {
		n := naming{typed: []string{typed}}
		_, err := n.pick("run.bp", names)
		assert.ErrorContains(t, err, `the nearest is "`+nearest+`"`)
	}
}

func TestEveryCommandNamesVariablesAlike(t *testing.T) {
	in := dataset(t, "/u", "/v", "w,x", "y")
	t.Chdir(t.TempDir())
	header := func(args ...string) string {
		require.Equal(t, result{}, paso(t.Context(), append([]string{"export", "-o", "out.csv"}, args...)...), args)
		text, err := os.ReadFile("out.csv")
		require.NoError(t, err)
		line, _, _ := strings.Cut(string(text), "\n")
		return line
	}
	for _, named := range [][]string{{"u", "w,x"}, {"/u,/w,x"}, {"--var", "u,w*"}, {"w,?", "--var=/u"}} {
		assert.Equal(t, `"step","i0","/u","w,x"`, header(append([]string{in}, named...)...))
		found := paso(t.Context(), append([]string{"find", in, "--steps=0", "--box=0"}, named...)...)
		assert.Equal(t, result{stdout: "variable,step,block,i0,value\n\"/u\",0,0,0,60\n\"w,x\",0,0,0,60\n"}, found)
		assert.Regexp(t, `\n\* (/u  o w,x|w,x  o /u)\n`, plotText(t, append([]string{in}, named...)...))
		assert.Equal(t, result{}, paso(t.Context(), append([]string{"diff", in, dataset(t, "/u", "w,x")}, named...)...))
	}
	assert.Equal(t, `"step","w,x","/u"`, header(in, "--table", "w,x,u"))
	assert.Equal(t, `"step","i0","/v","y"`, header(in, "--omit", "u,w,x"))
	assert.Equal(t, "step,block,i0,value\n0,0,0,60\n", paso(t.Context(), "find", in, "--var=u", "--limit=1").stdout)

	require.Equal(t, result{}, paso(t.Context(), "convert", "--var", "u,w,x", in, "part.bp"))
	assert.Equal(t, `"step","i0","/u","w,x"`, header("part.bp"))

	live := filepath.Join(t.TempDir(), "live")
	replay := inBackground(t.Context(), "convert", "--to-engine=SST", loopback, in, live)
	require.Equal(t, result{}, paso(t.Context(), "convert", "--from-engine=SST", "--var", "u,w,x", live, "recorded.bp"))
	assert.Equal(t, result{}, <-replay)
	assert.Equal(t, `"step","i0","/u","w,x"`, header("recorded.bp"))
}

func TestNotesConcernOnlyTheChosenVariables(t *testing.T) {
	path := toPlot(t, 2, func(s plotStep) {
		putToPlot(s, "u", []float64{1})
		putToPlot(s, "v", []float64{1})
		require.NoError(t, engine.DefineAttribute(s.io, "v/scale", float64(s.n)))
	})
	assert.Equal(t, result{}, paso(t.Context(), "export", path, "u", "-o", filepath.Join(t.TempDir(), "u.arrow")))
}
