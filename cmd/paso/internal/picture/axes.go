package picture

import (
	"math"
	"strconv"
	"strings"
)

// ticksOf returns about n ticks for a map's axis, which may fill only a part of the span.
func (s span) ticksOf(a Axis, n int) []tick {
	if a.Ruler == (Ruler{}) {
		return s.ticks(n)
	}
	first, last := a.Ruler.First, a.Ruler.Last
	part := float64(a.End-a.Start) / float64(s.len())
	ticks := scale{min(first, last), max(first, last), a.Ruler.Log}.ticksFor(a.Whole, int(float64(n)*part))
	for i, t := range ticks {
		if first > last {
			t.at = 1 - t.at
		}
		ticks[i].at = float64(a.Start-s.start)/float64(s.len()) + t.at*part
	}
	return ticks
}

// ticksFor is ticks, but has none between integers if the values are whole.
func (s scale) ticksFor(whole bool, n int) []tick {
	ticks := s.ticks(n)
	if !whole {
		return ticks
	}
	var kept []tick
	for _, t := range ticks {
		if v, _ := strconv.ParseFloat(t.label, 64); v != math.Trunc(v) {
			continue
		}
		if !strings.Contains(t.label, "e") {
			t.label, _, _ = strings.Cut(t.label, ".")
		}
		kept = append(kept, t)
	}
	return kept
}

func (p *Plot) valueTicks(n int) []tick { return p.scale.ticksFor(p.sample.isCounts(), n) }

// heightTicks returns the ticks of the upright axis of curves.
func (p *Plot) heightTicks(n int) []tick {
	ticks := p.valueTicks(n)
	for i, t := range ticks {
		ticks[i].at = p.height(t.at)
	}
	return ticks
}

// widestRowLabel looks at all frames, since a grid may move, and the box must not.
func (p *Plot) widestRowLabel(n int, width func(string) float64) (most float64) {
	var before Axis
	for _, f := range p.frames {
		if f.Y != before && f.isMap() {
			most = max(most, widest(p.y.ticksOf(f.Y, n), width))
			before = f.Y
		}
	}
	return most
}

// ticksAcross returns those of the horizontal axis: as many as have room side by side in a length.
func (p *Plot) ticksAcross(f Frame, length float64, width func(string) float64) (ticks []tick) {
	for n := 8; n > 0; n-- {
		ticks = p.someTicksAcross(f, n)
		needed := widest(ticks, width) + width("00")
		crowded := false
		for i := 1; i < len(ticks); i++ {
			crowded = crowded || math.Abs(ticks[i].at-ticks[i-1].at)*length < needed
		}
		if !crowded {
			return ticks
		}
	}
	return ticks[:1]
}

func (p *Plot) someTicksAcross(f Frame, n int) []tick {
	if f.isMap() {
		return p.x.ticksOf(f.X, n)
	}
	ticks := p.across.ticksFor(p.sample.X.Whole, n)
	if p.x.len() > 0 {
		ticks = p.x.ticks(n)
	}
	for i, t := range ticks {
		ticks[i].at = p.breadth(t.at)
	}
	return ticks
}
