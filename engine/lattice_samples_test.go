package engine_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

func TestLatticeSamplesGiveTheirValues(t *testing.T) {
	latEachSample(t, func(t *testing.T, s latSample) { s.check(t, s.path) })
}

// check compares a file, the sample or a copy, with all that is expected of the sample.
func (s latSample) check(t *testing.T, path string) {
	r := apiOpen(t, s.io(), path, engine.ReadRandomAccess)
	switch s.Generator {
	case "SITMO":
		latCheckStates[lattice.Sitmo, uint64](t, s, r)
	case "RANLUX48":
		latCheckStates[lattice.Ranlux48, uint64](t, s, r)
	case "MT19937":
		latCheckStates[lattice.MT19937, uint32](t, s, r)
	case "":
		if s.Fields == nil {
			s.checkGauge(t, r)
		} else {
			s.checkFields(t, r)
		}
	default:
		t.Fatal("unknown generator ", s.Generator)
	}
}

func latSums[T any](t *testing.T, codec variable.Codec[T], order binary.ByteOrder, shape []int, sites []T) lattice.Sums {
	sums, err := lattice.Checksums(codec, order, shape, selection.All(shape...), sites)
	require.NoError(t, err)
	return sums
}

func (p latPayload) checkSums(t *testing.T, sums lattice.Sums) {
	found := map[string]uint32{"nersc": sums.NERSC, "suma": sums.SciDAC[0], "sumb": sums.SciDAC[1], "sum29": sums.MILC[0], "sum31": sums.MILC[1]}
	for name, sum := range p.Checksums {
		assert.Equal(t, sum.Recomputed, fmt.Sprintf("%08x", found[name]), name)
	}
}

func (s latSample) checkGauge(t *testing.T, r *engine.Engine) {
	shape, sites := apiReversed(s.Dims), apiRead[lattice.Gauge](t, r, "gauge")
	infos, err := r.Variables()
	require.NoError(t, err)
	require.Len(t, infos, 1)
	require.Equal(t, slices.Concat(shape, []int{4, s.Rows, 3, 2}), infos[0].Shape)
	require.Equal(t, s.Precision, 8*infos[0].Type.Size())

	probe := selection.Box{Start: apiReversed(s.More.ProbeSite[:]), Count: []int{1, 1, 1, 1}}
	for mu, link := range apiRead[lattice.Gauge](t, r, "gauge", engine.In(probe))[0] {
		assert.Equal(t, complex(s.More.Probes[mu][0], s.More.Probes[mu][1]), link[0][1])
	}
	digest := sha256.New()
	for _, link := range raw.Slice[lattice.Link](raw.Bytes(sites)) {
		require.NoError(t, binary.Write(digest, binary.BigEndian, raw.Slice[float64](raw.Bytes(link[:2]))))
	}
	assert.Equal(t, s.More.TwoRows, fmt.Sprintf("%x", digest.Sum(nil)))

	plaquette, linkTrace, err := lattice.Plaquette(shape, sites)
	require.NoError(t, err)
	for name, c := range map[string][2]float64{"plaquette": {s.Plaquette.Recomputed, plaquette}, "link_trace": {s.LinkTrace.Recomputed, linkTrace}} {
		atOpen, err := engine.InquireAttribute[float64](r, "gauge/"+name)
		require.NoError(t, err)
		assert.InDelta(t, c[0], c[1], 1e-12, name)
		assert.InDelta(t, c[0], atOpen, 1e-12, name)
	}
	s.checkSums(t, latSums(t, latGaugeCodec(s.Precision, s.Rows), s.order(), shape, sites))
}

func (s latSample) checkFields(t *testing.T, r *engine.Engine) {
	infos, err := r.Variables()
	require.NoError(t, err)
	require.Len(t, infos, len(s.Fields))
	typed := map[string]func(*testing.T, *engine.Engine, string, []int, latPayload) []float64{
		"QDP_F3_ColorVector": latReals[lattice.ColourVector], "QDP_F3_ColorMatrix": latReals[lattice.Gauge], "GRID_D_Complex": latReals[lattice.Complex],
		"GRID_D_SpinVector4_ColourVector3": latReals[lattice.Spinor], "GRID_D_SpinMatrix4_ColourMatrix3": latReals[lattice.Propagator],
	}
	for i, p := range s.Fields {
		var reals []float64
		if read := typed[p.Datatype]; read != nil {
			require.Equal(t, apiReversed(s.Dims), infos[i].Shape[:len(s.Dims)])
			reals = read(t, r, infos[i].Name, apiReversed(s.Dims), p)
		} else {
			for _, x := range apiRead[float32](t, r, infos[i].Name) {
				reals = append(reals, float64(x))
			}
		}
		require.Len(t, reals, 8*p.Bytes/p.Precision)
		assert.Equal(t, p.FirstReals, reals[:len(p.FirstReals)])
		norm2 := 0.0
		for _, x := range reals {
			norm2 += x * x
		}
		assert.InEpsilon(t, p.Norm2.Recomputed, norm2, 1e-12)
	}
}

func latReals[T lattice.Site](t *testing.T, r *engine.Engine, name string, shape []int, p latPayload) []float64 {
	sites := apiRead[T](t, r, name)
	p.checkSums(t, latSums(t, lattice.Codec[T](lattice.Precision(p.Precision)), binary.BigEndian, shape, sites))
	return raw.Slice[float64](raw.Bytes(sites))
}

func latCheckStates[T any, Word uint32 | uint64](t *testing.T, s latSample, r *engine.Engine) {
	var sums lattice.Sums
	for _, c := range []struct {
		name  string
		shape []int
		first []string
	}{{"rng", apiReversed(s.Dims), s.More.Site0}, {"rng.serial", []int{1}, s.More.Serial}} {
		states := apiRead[T](t, r, c.name)
		require.NotEmpty(t, c.first)
		for i, word := range raw.Slice[Word](raw.Bytes(states))[:len(c.first)] {
			assert.Equal(t, c.first[i], fmt.Sprintf("%0*x", 2*raw.Size[Word](), word))
		}
		sums = sums.Combine(latSums(t, variable.CodecsOf[T]()[0], s.order(), c.shape, states))
	}
	s.checkSums(t, sums)
}

// payloads returns the bytes of each of the sample's payloads.
func (s latSample) payloads(t *testing.T) (payloads [][]byte) {
	file := latBytes(t, s.path)
	for _, p := range s.Fields {
		payloads = append(payloads, file[p.Offset:][:p.Bytes])
	}
	switch {
	case s.Format == "ildg":
		return [][]byte{file[s.Offset:][:selection.All(s.Dims...).Size()*3*s.Rows*s.Precision]}
	case payloads == nil:
		return [][]byte{file[s.Offset:]}
	}
	return payloads
}

// checkCopy demands the sample's payloads, and its checksums in the copy's own header.
func (s latSample) checkCopy(t *testing.T, path string) {
	file := latBytes(t, path)
	rest := file
	for i, payload := range s.payloads(t) {
		var found bool
		_, rest, found = bytes.Cut(rest, payload)
		require.True(t, found, "payload %d differs", i)
	}
	stated := map[string]string{"nersc": "CHECKSUM = ", "suma": "<suma>", "sumb": "<sumb>"}
	for _, p := range append(s.Fields, s.latPayload) {
		for name, sum := range p.Checksums {
			if lime := s.Format == "ildg" || s.Format == "scidac"; lime || name == "nersc" && s.Format != "grid-raw" {
				assert.True(t, bytes.Contains(file, []byte(stated[name]+sum.Recomputed)), "%s is not stated", name)
			}
		}
	}
	if s.Format == "milc" || s.Format == "grid-raw" {
		assert.True(t, bytes.Equal(latBytes(t, s.path), file), "the files differ")
	}
	s.check(t, path)
}

func TestLatticeSamplesAreRewrittenBitForBit(t *testing.T) {
	latEachSample(t, func(t *testing.T, s latSample) {
		dir := t.TempDir()
		require.NoError(t, s.rewrite(t.Context(), dir, latPart{}, engine.LatticeReadBack(true)))
		first, second := filepath.Join(dir, s.name), filepath.Join(t.TempDir(), s.name)
		s.checkCopy(t, first)
		require.NoError(t, latRewrite(t.Context(), s.io(), first, s.io(), second, latPart{}))
		assert.True(t, bytes.Equal(latBytes(t, first), latBytes(t, second)), "a copy of the copy differs")
	})
}

func TestLatticeNERSCVariants(t *testing.T) {
	s := latSampleNamed(t, "simulateqcd_8x8x8x4_3x3.nersc")
	numbers := make([]float64, len(s.payloads(t)[0])/8)
	require.NoError(t, apiSecond(binary.Decode(s.payloads(t)[0], binary.BigEndian, numbers)))
	for suffix, order := range map[string]binary.ByteOrder{"BIG": binary.BigEndian, "LITTLE": binary.LittleEndian} {
		for _, form := range [][2]int{{32, 2}, {32, 3}, {64, 2}, {64, 3}} {
			bits, rows := form[0], form[1]
			t.Run(fmt.Sprint(suffix, form), func(t *testing.T) {
				path := filepath.Join(t.TempDir(), s.name)
				writer := s.io(engine.LatticePrecision(bits), engine.LatticeRows(rows), engine.LatticeByteOrder(order))
				require.NoError(t, latRewrite(t.Context(), s.io(), s.path, writer, path, latPart{}))
				want, sum := latNERSCPayload(t, numbers, bits, rows, order)
				header, payload, _ := bytes.Cut(latBytes(t, path), []byte("END_HEADER\n"))
				assert.True(t, bytes.Equal(want, payload), "the payload differs")
				point := strings.Replace(fmt.Sprint("IEEE", bits, suffix), "32LITTLE", "32", 1) // as Grid knows it
				assert.Subset(t, strings.Split(string(header), "\n"), []string{
					"FLOATING_POINT = " + point, fmt.Sprintf("CHECKSUM = %08x", sum),
					"DATATYPE = 4D_SU3_GAUGE" + map[int]string{3: "_3x3"}[rows],
				})
				sites, _, err := engine.Load[lattice.Gauge](t.Context(), path, "gauge")
				require.NoError(t, err)
				for i, x := range raw.Slice[float64](raw.Bytes(sites)) {
					if d, limit := x-numbers[i], map[int]float64{32: 3e-7, 64: 1e-14}[bits]; !(d*d <= limit*limit) {
						t.Fatalf("number %d is %v, not %v", i, x, numbers[i])
					}
				}
			})
		}
	}
}

func latNERSCPayload(t *testing.T, numbers []float64, bits, rows int, order binary.ByteOrder) (payload []byte, sum uint32) {
	var wide []float64
	var narrow []float32
	for i, x := range numbers {
		if i%18 < 6*rows {
			wide, narrow = append(wide, x), append(narrow, float32(x))
		}
	}
	payload, err := binary.Append(nil, order, map[int]any{32: narrow, 64: wide}[bits])
	require.NoError(t, err)
	for word := range slices.Chunk(payload, 4) {
		sum += order.Uint32(word)
	}
	return payload, sum
}

func TestLatticeStatesWithoutAHeader(t *testing.T) {
	encodings := map[string]variable.Encoding{
		"SITMO": variable.CodecsOf[lattice.Sitmo]()[0].Encoding(), "RANLUX48": variable.CodecsOf[lattice.Ranlux48]()[0].Encoding(),
		"MT19937": variable.CodecsOf[lattice.MT19937]()[0].Encoding(),
	}
	for _, s := range slices.DeleteFunc(latSamples(t), func(s latSample) bool { return s.Generator == "" }) {
		t.Run(s.name, func(t *testing.T) {
			at := func(offset int) *engine.IO {
				e := encodings[s.Generator]
				return latRawIO(engine.RawOffset(offset), engine.LatticeByteOrder(s.order()),
					engine.RawField("rng", e, apiReversed(s.Dims)...), engine.RawField("rng.serial", e, 1))
			}
			for _, offset := range []int{0, 13} {
				payload, path := s.payloads(t)[0], filepath.Join(t.TempDir(), "states")
				want := bytes.Repeat([]byte("caller's"), len(payload)/8+5)
				require.NoError(t, os.WriteFile(path, want, 0o600))
				require.NoError(t, latRewrite(t.Context(), at(s.Offset), s.path, at(offset), path, latPart{}))
				copy(want[offset:], payload)
				assert.True(t, bytes.Equal(want, latBytes(t, path)), "the file differs")

				back := filepath.Join(t.TempDir(), s.name)
				require.NoError(t, latRewrite(t.Context(), at(offset), path, s.io(engine.LatticeByteOrder(s.order())), back, latPart{}))
				s.checkCopy(t, back)
			}
		})
	}
}
