package picture

import "math"

// Limits has the ends of a scale. One that is NaN follows the values.
type Limits struct {
	Min, Max float64
	Log      bool
}

// Automatic returns limits that follow the values at both ends.
func Automatic(log bool) Limits { return Limits{math.NaN(), math.NaN(), log} }

// IsAutomatic reports whether the limits ask for nothing.
func (l Limits) IsAutomatic() bool { return math.IsNaN(l.Min) && math.IsNaN(l.Max) && !l.Log }

// Admit reports whether v lies within the limits, and a scale of theirs can hold it.
func (l Limits) Admit(v float64) bool {
	beyond := v < l.Min || v > l.Max
	return !beyond && scale{log: l.Log}.counts(v)
}

// An Extent is the least and the greatest of the values that a scale can hold, and how many those are.
type Extent struct {
	Log      bool
	Min, Max float64
	Count    int
}

// Add widens the extent to those of the values that it can hold.
func (e *Extent) Add(values ...float64) {
	for _, v := range values {
		if !(scale{log: e.Log}).counts(v) {
			continue
		}
		if v < e.Min || e.Count == 0 {
			e.Min = v
		}
		if v > e.Max || e.Count == 0 {
			e.Max = v
		}
		e.Count++
	}
}

// Join makes the extent serve another frame too. The count becomes the greater one.
func (e *Extent) Join(other Extent) {
	count := max(e.Count, other.Count)
	if other.Count > 0 {
		e.Add(other.Min, other.Max)
	}
	e.Count = count
}

// within returns the scale of the extent, with the ends that limits give.
func (e *Extent) within(limits Limits) scale {
	s := scale{e.Min, e.Max, limits.Log}
	if e.Count == 0 {
		s = scale{math.Inf(1), math.Inf(-1), limits.Log}
	}
	if !math.IsNaN(limits.Min) {
		s.min, s.max = limits.Min, max(s.max, limits.Min)
	}
	if !math.IsNaN(limits.Max) {
		s.min, s.max = min(s.min, limits.Max), limits.Max
	}
	if s.min > s.max {
		s.min, s.max = math.NaN(), math.NaN()
	}
	return s
}

// A scale places values between its ends, which are equal for a constant, and NaN if there is no value.
type scale struct {
	min, max float64
	log      bool
}

// counts reports whether the scale can be stretched to hold v.
func (s scale) counts(v float64) bool {
	return math.Abs(v) <= math.MaxFloat64 && (v > 0 || !s.log)
}

// fraction is 0 at the lower end of the scale and 1 at the upper.
func (s scale) fraction(v float64) float64 {
	low, high := s.min, s.max
	switch {
	case math.IsInf(v, 0):
		return v
	case low == high && v == low:
		return 0.5
	case s.log && high/low > 1+1e-9: // nearer ends may have one logarithm, and the scale is as good as linear
		v, low, high = math.Log2(v), math.Log2(low), math.Log2(high)
	case math.IsInf(high-low, 0):
		v, low, high = v/2, low/2, high/2
	}
	return (v - low) / (high - low)
}

// at is the inverse of fraction, from 0 to 1.
func (s scale) at(fraction float64) float64 {
	v := (1-fraction)*s.min + fraction*s.max
	if s.log {
		v = math.Pow(s.min, 1-fraction) * math.Pow(s.max, fraction)
	}
	return min(max(v, s.min), s.max)
}
