package sun

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
)

func TestEveryFormGivesTheLinksBack(t *testing.T) {
	links := []Matrix{{{0, 1i, 0}, {1i, 0, 0}, {0, 0, 1}}, {{0, 0, -1i}, {1, 0, 0}, {0, 1i, 0}}} // exact in float32
	forms := []Form{{32, 2, 3}, {32, 3, 3}, {64, 2, 3}, {64, 3, 3}}
	for _, first := range forms {
		for _, second := range forms {
			a, b, got := make([]byte, 2*first.Unit()), make([]byte, 2*second.Unit()), make([]Matrix, 2)
			Convert(a, first, raw.Bytes(links), WholeSU3)
			Convert(b, second, a, first)
			Convert(raw.Bytes(got), WholeSU3, b, second)
			require.Equal(t, links, got, "%v, then %v", first, second)
		}
	}
}

func TestTheThirdRowRoundsEachProduct(t *testing.T) {
	const x = 1 + 0x1p-30 // a fused x*x - x*x leaves 2^-60
	for _, b := range []complex128{complex(x, x), complex(x, -x)} {
		rows, got := [][3]complex128{{0, complex(x, x), 0}, {0, 0, b}}, make([]Matrix, 1)
		Convert(raw.Bytes(got), WholeSU3, raw.Bytes(rows), Form{64, 2, 3})
		require.Contains(t, []complex128{2 + 0x1p-28, -(2 + 0x1p-28) * 1i}, got[0][2][0])
	}
}

func TestWideningTwoRowsGivesTheSameBitsOnEveryProcessor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for links := range 20 {
		rows := make([]float32, 12*links)
		for i := range rows {
			rows[i] = float32(random.NormFloat64() * float64(random.IntN(3))) // with zeros of both signs
		}
		want, got := make([]float64, 18*links+1), make([]float64, 18*links+1)
		changeRowsSU3(want, 3, rows, 2)
		Convert(raw.Bytes(got), WholeSU3, raw.Bytes(rows), Form{32, 2, 3})
		require.Equal(t, raw.Bytes(want), raw.Bytes(got))
	}
}
