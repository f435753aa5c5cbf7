package main

import (
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

// oneStep returns the path of a dataset of one step.
func oneStep(t testing.TB, put func(io *engine.IO, w *engine.Engine) error, options ...engine.Option) string {
	t.Helper()
	ctx, io, path := t.Context(), engine.DeclareIO("test", options...), filepath.Join(t.TempDir(), "run.bp")
	w, err := io.Open(ctx, path, engine.Write)
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.BeginStep(ctx), put(io, w), w.EndStep(ctx), w.Close(ctx)))
	return path
}

func putNew[T any](io *engine.IO, w *engine.Engine, name string, values []T, definitions ...engine.Definition) error {
	io.RemoveVariable(name)
	v, err := engine.DefineVariable[T](io, name, definitions...)
	if err != nil {
		return err
	}
	return v.Put(w, values)
}

// lineOf returns the path of a dataset with the one array u.
func lineOf[T any](t testing.TB, values ...T) string {
	t.Helper()
	return oneStep(t, func(io *engine.IO, w *engine.Engine) error {
		return putNew(io, w, "u", values, engine.Shape(len(values)))
	})
}

func TestFindInWhatStockWrote(t *testing.T) {
	for args, want := range map[string]string{
		"types a_f64 --min 2.5 --max 10":                  "step,block,i0,i1,value 0,0,1,1,2.5 0,0,1,2,3.75 1,0,0,0,10",
		"types a_f80 --min -1.25 --max 0":                 "step,block,i0,i1,value 0,0,0,1,-1.25 0,0,0,2,0",
		"types a_f32 --min 0 --steps -1 --box 1,::2":      "step,block,i0,i1,value 1,0,1,0,13.75 1,0,1,2,16.25",
		"types a_f32 --min 0 --limit 1":                   "step,block,i0,i1,value 0,0,0,2,0",
		"types a_char --max 97":                           "step,block,i0,i1,value 0,0,0,0,97",
		"types a_u64 --min 18446744073709551615":          "step,block,i0,i1,value 0,0,0,1,18446744073709551615",
		"types a_i64 --max -9223372036854775807.5 --json": `{"step":0,"block":0,"position":[0,0],"value":-9223372036854775808}`,
		"types a_i8 --min 1.5 --max 3.5 --count":          "2",
		"types a_u8 --min -1e99 --max inf --count":        "12",
		"types s_f64 --min -2":                            "step,block,value 1,0,-1.25",
		"types s_f64 --min -2 --blocks --json":            `{"step":1,"block":0,"writer":0,"start":[],"count":[]}`,
		"types a_i16 --min 12 --max 15 --blocks":          "step,block,writer,start0,start1,count0,count1 1,0,0,0,0,2,3",
		"shapes holes --count":                            "4",
		"shapes even --count":                             "9",
		"local lv_odd --max 1.5 --steps 0":                "step,block,i0,value 0,0,1,1.5",
		"local la --box 0 --steps 0 --max 0":              "step,block,i0,value 0,0,0,0",
	} {
		words := strings.Fields(args)
		words[0] = testenv.Fixture("2.12.1/bp5_" + words[0] + ".bp")
		assert.Equal(t, result{stdout: strings.ReplaceAll(want, " ", "\n") + "\n"}, paso(t.Context(), append([]string{"find"}, words...)...), args)
	}
}

func TestFindRoundsBoundsToTheType(t *testing.T) {
	floats := lineOf(t, 0, 0.1, float32(math.Inf(1)), float32(math.NaN()))
	bytes := lineOf[int8](t, -128, 0, 127)
	for _, c := range []struct{ path, flags, want string }{
		{floats, "", "3"}, {floats, "--min 0.1 --max 0.1", "1"}, {floats, "--min 1e-300", "2"}, {floats, "--max 1e300", "2"},
		{floats, "--max -1e-300", "0"}, {floats, "--min 1e300", "1"}, {floats, "--min 0 --max 0", "1"},
		{bytes, "--min 127.5", "0"}, {bytes, "--max -129", "0"}, {bytes, "--min 0.2 --max 0.8", "0"},
		{bytes, "--min -0.5 --max 0.5", "1"}, {bytes, "--min -127.5 --max 1e99999999", "2"}, {bytes, "--min 1e-99999999", "1"},
	} {
		got := paso(t.Context(), append([]string{"find", c.path, "u", "--count"}, strings.Fields(c.flags)...)...)
		assert.Equal(t, c.want+"\n", got.stdout, c.flags)
		assert.Equal(t, c.want == "0", got.status == exitNo, c.flags)
	}
	assert.Equal(t, `{"step":0,"block":0,"position":[2],"value":"+Inf"}`+"\n", paso(t.Context(), "find", floats, "u", "--min=1", "--json").stdout)
}

func TestFindFails(t *testing.T) {
	types, damaged := testenv.Fixture("2.12.1/bp5_types.bp"), dataset(t, "u")
	flip(t, damaged, "u", 1)
	for want, args := range map[string][]string{
		`no variable "v"`:     {types, "v"},
		"real numbers":        {types, "a_c64"},
		"is not a number":     {types, "a_f64", "--min=nan"},
		"is above":            {types, "a_f64", "--min=2", "--max=1"},
		"1 or more":           {types, "a_f64", "--limit=0"},
		"does not lie within": {types, "a_f64", "--box=9"},
		"checksum":            {damaged, "u", "--count"},
	} {
		got := paso(t.Context(), append([]string{"find"}, args...)...)
		assert.Equal(t, exitUnusable, got.status, want)
		assert.Contains(t, got.stderr, want)
	}
	assert.Equal(t, result{exitNo, "step,block,i0,value\n", ""}, paso(t.Context(), "find", damaged, "u", "--min=200"))
}

func TestFindInAStream(t *testing.T) {
	ctx, live := t.Context(), filepath.Join(t.TempDir(), "live")
	replay := inBackground(ctx, "convert", "--to-engine=SST", loopback, dataset(t, "u"), live)
	want := "step,block,writer,start0,count0\n1,0,0,0,64\n2,0,0,0,64\n"
	assert.Equal(t, result{stdout: want}, paso(ctx, "find", "--engine=SST", live, "u", "--min=49", "--max=50", "--blocks"))
	assert.Equal(t, result{}, <-replay)
}
