package zfp

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/internal/base/errs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The tolerances are powers of two, which leave the least room, and the magnitudes span each type.
func TestAccuracyHoldsOrIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	const rounds = 60000
	kept := 0
	for round := range rounds {
		j := job{Type: types[round%4], Extents: [][]int{{7}, {4, 6}, {4, 4, 5}}[round%3]}
		least, most := [...]int{0, 0, -149, -1074}[j.Type], [...]int{31, 63, 128, 1024}[j.Type]
		exponent := [...]int{least + random.IntN(most-least+1), min(most, least+random.IntN(130)), most - random.IntN(4)}[random.IntN(3)]
		j.Mode = Mode{Accuracy, math.Ldexp(1, min(1023, exponent+8-random.IntN(8*j.Type.Size()+10)))}
		style := random.IntN(3)
		data := j.fill(func(int) float64 {
			x := [...]float64{random.Float64(), 1 - random.Float64()/1000, math.Ldexp(random.Float64(), -random.IntN(40))}[style]
			return math.Ldexp(x*float64(1-2*random.IntN(2)), exponent)
		})
		stream, err := encodeInPieces(j.codec(t), data, 8)
		if err != nil {
			require.ErrorIs(t, err, ErrUnfit)
			continue
		}
		kept++
		require.True(t, j.within(data, j.decode(t, stream, 1)), "round %d: %v", round, j)
	}
	require.Greater(t, kept, rounds/3)
}

func TestValuesThatZFPGarblesAreRefused(t *testing.T) {
	unfit := map[Type][]float64{
		Int32:   {1 << 30, -1 << 30, math.MinInt32},
		Int64:   {1 << 62, math.MinInt64},
		Float32: {math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat32},
		Float64: {math.NaN(), math.Inf(1), math.Inf(-1), -math.MaxFloat64},
	}
	eachJob(func(j job) {
		if len(j.Extents) == maxAxes {
			return
		}
		for _, x := range unfit[j.Type] {
			data := j.fill(func(i int) float64 { return map[int]float64{j.count() - 1: x}[i] })
			_, err := encodeInPieces(j.codec(t), data, 8)
			require.ErrorIs(t, err, ErrUnfit, "%v with %g", j, x)
		}
	})
}

func TestTinyValuesKeepTheirPrecision(t *testing.T) {
	for scalar, size := range map[Type]float64{Float32: 1e-33, Float64: 1e-300} {
		j := job{scalar, []int{9, 9}, Mode{Precision, 24}}
		data := j.fill(func(i int) float64 { return size * math.Cos(float64(i)) })
		stream, err := encodeInPieces(j.codec(t), data, 8)
		require.NoError(t, err)
		require.True(t, job{scalar, j.Extents, Mode{Accuracy, size / 1e4}}.within(data, j.decode(t, stream, 1)))
	}
}

func TestCutStreamIsDamaged(t *testing.T) {
	for _, j := range []job{
		{Float64, []int{9, 5, 3}, Mode{Accuracy, 1e-4}}, {Float32, []int{33}, Mode{Rate, 9}}, {Float32, []int{40000}, Mode{Precision, 9}},
	} {
		c, data := j.codec(t), j.fill(j.waves(0.1))
		stream, err := encodeInPieces(c, data, 64)
		require.NoError(t, err)
		end, err := c.Decode(data, stream, 0, 0, c.Blocks(), 2)
		require.NoError(t, err)
		for size := (end - 1) / 8; size >= 0; size -= 1 + len(stream)/500*20 {
			_, err := c.Decode(data, stream[:size], 0, 0, c.Blocks(), 2)
			require.ErrorIs(t, err, errs.ErrDamaged, "%v cut to %d", j, size)
		}
	}
}
