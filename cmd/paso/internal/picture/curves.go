package picture

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Curve is a line, a set of dots or a histogram. A line has a gap where its scales cannot hold a point.
type Curve struct {
	Name string
	X, Y []float64
}

// Add appends a point.
func (c *Curve) Add(x, y float64) {
	c.X = append(c.X, x)
	c.Y = append(c.Y, y)
}

// A point is a place in a plot's box, from 0 to 1 inside it.
type point struct{ x, y float64 }

func (p point) isInside() bool { return p.x >= 0 && p.x <= 1 && p.y >= 0 && p.y <= 1 }

// inset keeps a line's extremes clear of its box.
func inset(fraction float64) float64 { return 0.03 + 0.94*fraction }

// near brings a place far outside the box to where sums with it stay exact enough.
func near(fraction float64) float64 {
	const far = 1e6
	return min(max(fraction, -far), far)
}

// height returns the place of a fraction of the scale. Bars stand on the floor of the box.
func (p *Plot) height(fraction float64) float64 {
	if p.sample.Kind == Bars {
		return 0.96 * max(fraction, 0)
	}
	return inset(near(fraction))
}

// breadth is height for the horizontal axis. A short span has half a cell at each end already.
func (p *Plot) breadth(fraction float64) float64 {
	if n := p.x.len(); p.isCropped || n > 0 && n <= 25 {
		return near(fraction)
	}
	return 0.02 + 0.96*near(fraction)
}

// placeX returns where a curve's X lies, or NaN if it cannot be shown.
func (p *Plot) placeX(x float64) float64 {
	switch {
	case p.x.len() > 0:
		return p.breadth(p.x.fraction(int(x)))
	case p.across.counts(x):
		return p.breadth(p.across.fraction(x))
	}
	return math.NaN()
}

// runs returns the stretches of a line between its gaps, thinned for so many columns.
func (p *Plot) runs(c Curve, columns int) (runs [][]point) {
	thinner := Thinner{Log: p.scale.log}
	for i, y := range c.Y {
		if x := p.placeX(c.X[i]); math.IsNaN(x) {
			thinner.AddGap(x)
		} else {
			thinner.Add(int(min(max(x, -0.1), 1.1)*float64(columns)), x, y)
		}
	}
	thin := thinner.Curve(c.Name)
	var run []point
	for i, y := range thin.Y {
		if p.scale.counts(y) {
			run = append(run, point{thin.X[i], p.height(p.scale.fraction(y))})
		} else if len(run) > 0 {
			runs = append(runs, run)
			run = nil
		}
	}
	if len(run) > 0 {
		runs = append(runs, run)
	}
	return runs
}

// travel returns how many heights of the box a line goes up and down.
func travel(runs [][]point) (heights float64) {
	for _, run := range runs {
		for i := 1; i < len(run); i++ {
			heights += min(math.Abs(run[i].y-run[i-1].y), 1)
		}
	}
	return heights
}

// scattered returns those of a curve's points that lie in the box.
func (p *Plot) scattered(c Curve) (points []point) {
	for i, y := range c.Y {
		if at := (point{p.placeX(c.X[i]), p.height(p.scale.fraction(y))}); p.scale.counts(y) && at.isInside() {
			points = append(points, at)
		}
	}
	return points
}

// staircase returns a histogram's outline: a point on the floor, the two upper corners of each bar, and the floor again.
func (p *Plot) staircase(c Curve) []point {
	steps := []point{{p.placeX(c.X[0]), 0}}
	for i, count := range c.Y {
		top := 0.0
		if count > 0 {
			const least = 0.003 // one stray value among a million must show
			top = max(p.height(p.scale.fraction(count)), least)
		}
		steps = append(steps, point{p.placeX(c.X[i]), top}, point{p.placeX(c.X[i+1]), top})
	}
	return append(steps, point{p.placeX(c.X[len(c.Y)]), 0})
}

// clipped returns the parts of a line that lie in the box.
func clipped(run []point) (parts [][]point) {
	if len(run) == 1 && run[0].isInside() {
		return [][]point{run}
	}
	line := make([]vg.Point, len(run))
	for i, at := range run {
		line[i] = vg.Point{X: vg.Length(at.x), Y: vg.Length(at.y)}
	}
	box := draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: 1, Y: 1}}}
	for _, inside := range box.ClipLinesXY(line) {
		part := make([]point, len(inside))
		for i, at := range inside {
			part[i] = point{float64(at.X), float64(at.Y)}
		}
		parts = append(parts, part)
	}
	return parts
}
