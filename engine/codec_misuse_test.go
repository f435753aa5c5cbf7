package engine_test

import (
	"encoding/binary"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

// codecProbe is a user's type, which takes more bytes stored than in memory.
type codecProbe struct {
	Height int16
	Wet    bool
}

// codecScaled stores a height in some unit.
type codecScaled struct {
	name string
	unit int32
}

func (c codecScaled) Encoding() variable.Encoding {
	return variable.Encoding{Name: c.name, Type: variable.Int32, Shape: []int{3}}
}

func (c codecScaled) Encode(dst []byte, src []codecProbe) {
	clear(dst)
	for i, p := range src {
		binary.LittleEndian.PutUint32(dst[12*i:], uint32(int32(p.Height)*c.unit))
		if p.Wet {
			dst[12*i+8] = 1
		}
	}
}

func (c codecScaled) Decode(dst []codecProbe, src []byte) {
	for i := range dst {
		dst[i] = codecProbe{int16(int32(binary.LittleEndian.Uint32(src[12*i:])) / c.unit), src[12*i+8] == 1}
	}
}

var codecUnits = []variable.Codec[codecProbe]{codecScaled{"probe in m", 1}, codecScaled{"probe in mm", 1000}}

func init() { variable.RegisterCodecs(codecUnits...) }

func TestOwnCodecsOfOneShapeAreToldApartByName(t *testing.T) {
	path, want := apiPath(t), make([]codecProbe, 50_001)
	for i := range want {
		want[i] = codecProbe{int16(i), i%3 == 0}
	}
	for step, codec := range codecUnits {
		io := engine.DeclareIO("sim")
		v := apiDefine[codecProbe](t, io, "p", engine.Shape(len(want)), engine.StoredAs(codec))
		w := apiOpen(t, io, path, []engine.Mode{engine.Write, engine.Append}[step])
		require.NoError(t, apiSteps(t.Context(), w, 1, func(w *engine.Engine, _ int) error { return v.Put(w, want) }))
	}
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	codecSame(t, slices.Repeat(want, 2), apiRead[codecProbe](t, r, "p", engine.StepRange(0, 2)))
	require.Equal(t, []int32{0, 0, 1, 1000, 0, 0}, apiRead[int32](t, r, "p", engine.AtStep(1))[:6])
}

// codecClaim is a codec that is only looked at.
type codecClaim[T any] struct {
	variable.Codec[T]
	encoding variable.Encoding
}

func (c codecClaim[T]) Encoding() variable.Encoding { return c.encoding }

func TestBadDefinitionsWithCodecsAreRefused(t *testing.T) {
	io, shape := engine.DeclareIO("sim"), engine.Shape(4)
	for _, e := range []variable.Encoding{
		{Type: variable.Int32}, {Name: "x"}, {Name: "x", Type: variable.String}, {Name: "x", Type: variable.Struct}, {Name: "x", Type: 200},
		{Name: "x", Type: variable.Int32, Shape: []int{0}}, {Name: "x", Type: variable.Int32, Shape: []int{-1, -1}},
		{Name: "x", Type: variable.Int32, Shape: []int{math.MaxInt}}, {Name: "x\x00", Type: variable.Int32},
	} {
		apiRefused(t, apiSecond(engine.DefineVariable[codecProbe](io, "v", shape, engine.StoredAs(codecClaim[codecProbe]{encoding: e}))), engine.ErrInvalid)
	}
	pointers := engine.StoredAs(codecClaim[[1]*int]{encoding: variable.Encoding{Name: "x", Type: variable.Int64}})
	for word, err := range map[string]error{
		"no pointers":       apiSecond(engine.DefineVariable[[1]*int](io, "v", shape, pointers)),
		"nil":               apiSecond(engine.DefineVariable[codecProbe](io, "v", shape, engine.StoredAs[codecProbe](nil))),
		"the codec is for":  apiSecond(engine.DefineVariable[lattice.Spinor](io, "v", shape, codecSmall)),
		"a type of number":  apiSecond(engine.DefineVariable[lattice.Real](io, "v", shape, engine.StoredAs(lattice.Codec[lattice.Real](16)))),
		"must be an array":  apiSecond(engine.DefineVariable[lattice.Gauge](io, "v")),
		"so it must be":     apiSecond(engine.DefineVariable[lattice.Real](io, "v", engine.LocalValue())),
		"axes with its own": apiSecond(engine.DefineVariable[lattice.Gauge](io, "v", engine.Shape(slices.Repeat([]int{1}, selection.MaxDims)...))),
		"cannot store":      engine.DefineAttribute(io, "a", lattice.Link{}),
	} {
		apiRefused(t, err, engine.ErrInvalid, word)
	}
}

func TestBadPutsOfSitesAreRefused(t *testing.T) {
	want := codecLinks[lattice.Gauge](7, 3000)
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		u, plain := apiDefine[lattice.Gauge](t, l.io, "u", engine.Shape(len(want))), apiDefine[float64](t, l.io, "plain", engine.Shape(2))
		same, refusals := engine.Reordered(func(i int) int { return i }), make(chan map[string]error, 1)
		l.steps(t, 1, func(w *engine.Engine, _ int) error {
			refusals <- map[string]error{
				"not one of the 3000": u.Put(w, want, engine.Reordered(func(i int) int { return i + 1 })),
				"element 0 at -1":     u.PutDeferred(w, want, engine.Reordered(func(i int) int { return i - 1 })),
				"an earlier one":      u.Put(w, want, engine.Reordered(func(i int) int { return i / 2 })),
				"no memory selection": u.Put(w, want, same, engine.InMemory(apiLine(0, len(want)))),
				"2999 elements":       u.Put(w, want[1:]),
				"no codec":            apiSecond(u.Span(w)),
				"use Put":             u.PutValue(w, want[0]),
				"with a codec":        plain.Put(w, []float64{1, 2}, same),
				"no reordering":       apiSecond(plain.Span(w, same)),
				"an int can count":    errors.Join(u.SetShape(math.MaxInt/2), u.Put(w, want[:1], engine.In(apiLine(0, 1))), u.SetShape(len(want))),
			}
			apiStartOver(t, w)
			return errors.Join(u.Put(w, want), plain.Put(w, []float64{1, 2}))
		}, func(r *engine.Engine, _ int) {
			for word, err := range <-refusals {
				apiRefused(t, err, engine.ErrInvalid, word)
			}
			codecSame(t, want, apiRead[lattice.Gauge](t, r, "u"))
			apiRefused(t, apiSecond(apiInquire[float64](t, r, "plain").View(t.Context(), r, same)), engine.ErrInvalid, "with a codec")
		})
	})
}

func TestShapeOfSitesGrowsButDoesNotShrinkInAStep(t *testing.T) {
	io, want := engine.DeclareIO("sim"), codecSites[lattice.Spinor](8, 4)
	u := apiDefine[lattice.Spinor](t, io, "u", engine.Shape(3))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		require.NoError(t, errors.Join(u.Put(w, want[:3]), u.SetShape(2)))
		apiRefused(t, u.Put(w, want[:2]), engine.ErrInvalid, "from [3] to [2]")
		apiStartOver(t, w)
		return errors.Join(u.SetShape(3), u.Put(w, want[:3]), u.SetShape(4), u.Put(w, want[3:], engine.In(apiLine(3, 1))))
	})
	codecSame(t, want, apiRead[lattice.Spinor](t, r, "u"))
}

func TestOtherReadingCallsWithSites(t *testing.T) {
	io, want := engine.DeclareIO("sim"), codecSites[lattice.Gauge](9, 6)
	u, numbers := apiDefine[lattice.Gauge](t, io, "u", engine.Shape(3, 3)), apiDefine[float64](t, io, "numbers", engine.Shape(2, 2))
	cut, top := apiDefine[float64](t, io, "cut", engine.Shape(2, 2)), engine.In(selection.All(2, 3))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		return errors.Join(u.Put(w, want, top), numbers.Put(w, apiRamp(1, 4)), cut.Put(w, apiRamp(1, 2), engine.In(selection.All(2, 1))))
	})
	v, flat := apiInquire[lattice.Gauge](t, r, "u"), raw.Slice[float64](raw.Bytes(want))
	codecSame(t, codecPick(want, []int{0, 3, 1, 4, 2, 5}), apiRead[lattice.Gauge](t, r, "u", top, engine.AxisOrder(1, 0)))
	require.Equal(t, []float64{slices.Min(flat), slices.Max(flat)}, apiMinMax(t, v))
	require.Equal(t, flat, apiRead[float64](t, r, "u", engine.BlockID(0)))
	site, err := v.GetValue(t.Context(), r, engine.In(selection.Box{Start: []int{1, 1}, Count: []int{1, 1}}))
	require.NoError(t, err)
	require.Equal(t, want[4], site)
	holes, err := v.Unwritten()
	require.NoError(t, err)
	require.Equal(t, []selection.Box{{Start: []int{2, 0}, Count: []int{1, 3}}}, holes)
	apiRefused(t, apiSecond(v.Read(t.Context(), r)), engine.ErrUnwritten)
	require.Equal(t, []lattice.Complex{1 + 2i, 3 + 4i}, apiRead[lattice.Complex](t, r, "numbers"))

	for word, err := range map[string]error{
		"type lattice.Gauge, not lattice.Spinor": apiSecond(engine.InquireVariable[lattice.Spinor](r, "u")),
		"type lattice.Gauge, not lattice.Link":   apiSecond(engine.InquireVariable[lattice.Link](r, "u")),
		"shape [3 3 4 3 3 2]":                    apiSecond(engine.InquireVariable[[3]lattice.Link](r, "u")),
		"shape [2 2]":                            apiSecond(engine.InquireVariable[lattice.Gauge](r, "numbers")),
		"whole lattice.Complex":                  apiSecond(engine.InquireVariable[lattice.Complex](r, "cut")),
		"fill value is not":                      apiSecond(v.Read(t.Context(), r, engine.Fill(1.5))),
		"the fill value":                         apiSecond(v.Read(t.Context(), r, engine.Fill(lattice.Spinor{}))),
		"not one of the 6":                       apiSecond(v.Read(t.Context(), r, top, engine.Reordered(func(i int) int { return i + 1 }))),
		"an earlier one":                         v.GetDeferred(r, want, top, engine.Reordered(func(int) int { return 0 })),
		"5 elements":                             v.Get(t.Context(), r, want[1:], top),
	} {
		apiRefused(t, err, engine.ErrInvalid, word)
	}
}

// codecWrite returns the path of a dataset whose "u" has the sites, in two rows of float32.
func codecWrite(t *testing.T, sites []lattice.Gauge, shape ...int) string {
	io, path := engine.DeclareIO("sim"), apiPath(t)
	w := apiOpen(t, io, path, engine.Write)
	require.NoError(t, errors.Join(apiDefine[lattice.Gauge](t, io, "u", engine.Shape(shape...), codecSmall).Put(w, sites), w.Close(t.Context())))
	return path
}

func TestFlippedByteOfASiteIsDamage(t *testing.T) {
	path := codecWrite(t, codecLinks[lattice.Gauge](10, 3000), 3000)
	name := filepath.Join(path, "data.0")
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	for _, at := range []int{200, 256<<10 - 1, 256 << 10, 3000*192 - 1} {
		data[at] ^= 1
		require.NoError(t, os.WriteFile(name, data, 0o600))
		data[at] ^= 1
		_, _, err := engine.Load[lattice.Gauge](t.Context(), path, "u")
		apiRefused(t, err, engine.ErrDamaged, `"u"`)
	}
}

func TestStockSeesSitesAsAnOrdinaryArray(t *testing.T) {
	bpls, sites := filepath.Join(testenv.ADIOS2(t), "bin", "bpls"), codecLinks[lattice.Gauge](11, 6)
	path := codecWrite(t, sites, 2, 3)
	listing, err := exec.CommandContext(t.Context(), bpls, "-la", path).CombinedOutput()
	require.NoError(t, err, "%s", listing)
	require.Regexp(t, `float +u +\{2, 3, 4, 2, 3, 2\}`, string(listing))
	require.Regexp(t, `u/paso.type +attr += "lattice.Gauge"`, string(listing))

	dump, err := exec.CommandContext(t.Context(), bpls, "-d", "-y", path, "u").CombinedOutput()
	require.NoError(t, err, "%s", dump)
	var want []string
	for link := range slices.Chunk(raw.Slice[float64](raw.Bytes(sites)), 18) {
		for _, x := range link[:12] {
			want = append(want, strconv.Itoa(int(x)))
		}
	}
	_, numbers, _ := strings.Cut(string(dump), "\n")
	require.Equal(t, want, strings.Fields(numbers))
}
