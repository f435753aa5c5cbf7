package picture

import "math"

// Bins cut a scale into equal parts. Each has its lower edge, and the last its upper one too.
type Bins struct {
	scale scale
	n     int
}

// NewBins returns n bins over an extent, or between the limits. For integers on a linear scale
// they may be fewer: each then has the same number of integers, or the counts would show a comb.
func NewBins(e Extent, limits Limits, n int, integers bool) Bins {
	const exactHalves = 1 << 51
	s := e.within(limits)
	if math.IsNaN(s.min) {
		s.min = 1
		s.max = 1
	}
	first, last := math.Ceil(s.min), math.Floor(s.max)
	switch {
	case integers && !s.log && first <= last && max(-first, last) < exactHalves:
		width := math.Ceil((last - first + 1) / float64(n))
		n = int(math.Ceil((last - first + 1) / width))
		s.min = first - 0.5
		s.max = s.min + float64(n)*width
	case s.min == s.max:
		half := max(math.Abs(s.min)/100, math.SmallestNonzeroFloat64)
		if s.min == 0 {
			half = 0.5
		}
		n = 1
		if s.counts(s.min - half) {
			s.min -= half
		}
		s.max = min(s.max+half, math.MaxFloat64)
	}
	return Bins{s, n}
}

// Len returns the number of bins.
func (b Bins) Len() int { return b.n }

// Of returns the bin of a value that is not NaN: -1 below the first, and Len above the last.
func (b Bins) Of(v float64) int {
	switch {
	case v < b.scale.min:
		return -1
	case v > b.scale.max:
		return b.n
	}
	return min(int(b.scale.fraction(v)*float64(b.n)), b.n-1)
}

// Within is Of, but gives the nearest bin for a value that lies outside.
func (b Bins) Within(v float64) int { return min(max(b.Of(v), 0), b.n-1) }

// Edges returns the lower edge of each bin, and the upper edge of the last.
func (b Bins) Edges() []float64 {
	edges := make([]float64, b.n+1)
	for i := range edges {
		edges[i] = b.scale.at(float64(i) / float64(b.n))
	}
	return edges
}

// Axis returns that of a map with a cell for each bin.
func (b Bins) Axis(label string) Axis {
	return Axis{Label: label, End: b.n, Stride: 1, Ruler: Ruler{b.scale.min, b.scale.max, b.scale.log}}
}
