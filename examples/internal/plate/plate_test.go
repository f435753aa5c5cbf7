package plate

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// exact is a sum of two modes of a plate that is 1 wide and 1/2 high.
func exact(x, y, t float64) float64 {
	mode := func(kx, ky float64) float64 {
		return math.Sin(kx*x) * math.Sin(ky*y) * math.Exp(-(kx*kx+ky*ky)*t)
	}
	return mode(math.Pi, 2*math.Pi) + mode(2*math.Pi, 4*math.Pi)/2
}

func worstError(t *testing.T, cols int) (worst float64) {
	p := New(cols/2, cols, func(x, y float64) float64 { return exact(x, y, 0) })
	p.Advance(cols * cols / 16)
	assert.InEpsilon(t, 0.0125, p.Time(), 1e-12)
	for row := range p.rows {
		for col := range p.cols {
			x, y := p.centre(row, col)
			worst = max(worst, math.Abs(p.Cells()[p.index(row, col)]-exact(x, y, p.Time())))
		}
	}
	return worst
}

func TestConvergesToTheAnalyticSolutionAtSecondOrder(t *testing.T) {
	coarse, fine := worstError(t, 32), worstError(t, 64)
	t.Logf("worst error: %.3g with 32 columns, %.3g with 64", coarse, fine)
	assert.Less(t, fine, 1e-3)
	assert.InDelta(t, 2, math.Log2(coarse/fine), 0.1)
}
