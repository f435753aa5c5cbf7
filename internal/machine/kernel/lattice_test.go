package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSwapReversesEachWord(t *testing.T) {
	for _, size := range []int{4, 8} {
		for words := range 50 {
			before := make([]byte, 1+words*size+size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(before)
			after := slices.Clone(before)
			Swap(after[1:][:words*size], size)
			for i := range words {
				slices.Reverse(before[1+i*size:][:size])
			}
			require.Equal(t, before, after)
		}
	}
}

func TestPlaquetteIsLikeItsTwin(t *testing.T) { requireLikePlaquetteGo(t, Plaquette) }

func requireLikePlaquetteGo(t *testing.T, plaquette func(a, b, c, d *[3][3]complex128) float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var m [4][3][3]complex128
		for i := range 36 {
			m[i/9][i/3%3][i%3] = complex(random.NormFloat64(), random.NormFloat64())
		}
		require.Equal(t, plaquetteGo(&m[0], &m[1], &m[2], &m[3]), plaquette(&m[0], &m[1], &m[2], &m[3]))
	}
}

func TestWidenAndNarrowRoundLikeGo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for n := range 40 {
		wide, narrow, again := make([]float64, n), make([]float32, n+1), make([]float64, n+1)
		for i := range wide {
			wide[i] = random.NormFloat64()
		}
		Narrow(narrow, wide)
		Widen(again, narrow[:n])
		for i, x := range slices.Concat(wide, []float64{0}) {
			require.Equal(t, float32(x), narrow[i])
			require.Equal(t, float64(float32(x)), again[i])
		}
	}
}
