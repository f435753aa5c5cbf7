package picture

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A tick is a label at a fraction of an axis.
type tick struct {
	at    float64
	label string
}

// ticks returns about n round indices, and never more than one beyond that.
func (s span) ticks(n int) (ticks []tick) {
	digit, exponent := roundStep(max(float64(s.len()-1)/float64(max(n, 1)), 1))
	step := int(decimal(digit, exponent))
	for i := (step - s.start%step) % step; i >= 0 && i < s.len(); i += step {
		ticks = append(ticks, tick{s.fraction(s.start + i), strconv.Itoa(s.start + i)})
	}
	if len(ticks) == 0 {
		return []tick{{s.fraction(s.start), strconv.Itoa(s.start)}}
	}
	return ticks
}

// ticks is that of a span, for values.
func (s scale) ticks(n int) (ticks []tick) {
	if math.IsNaN(s.min) {
		return nil
	}
	var values []float64
	// One tick is no scale, and the ends are seldom round: a finer step comes first.
	for finer := n + 5; len(values) < 2 && n <= finer; n++ {
		if s.log && s.max/s.min >= 10 {
			values = s.decades(max(n, 1))
		} else {
			values = s.multiples(max(n, 1))
		}
	}
	if len(values) < 2 {
		values = []float64{s.min}
		if s.max > s.min {
			values = append(values, s.max)
		}
	}
	for i, label := range numbers(values) {
		if s.log && s.max/s.min >= 10 && strings.Contains(label, ".") && !strings.Contains(label, "e") {
			label = strconv.FormatFloat(values[i], 'f', -1, 64) // 100 needs none of the decimals of 0.01
		}
		ticks = append(ticks, tick{s.fraction(values[i]), label})
	}
	return ticks
}

// multiples returns round values at even distances, unless float64 has too few digits for that.
func (s scale) multiples(n int) (values []float64) {
	least := s.max/float64(n) - s.min/float64(n)
	if least < 1e-320 || least > 1e308 || least < 1e-14*max(-s.min, s.max) {
		return nil
	}
	digit, exponent := roundStep(least)
	first := int64(math.Floor(s.min / decimal(digit, exponent)))
	for i := range int64(n) + 2 {
		if v := decimal((first+i)*digit, exponent); v >= s.min && v <= s.max {
			values = append(values, v)
		}
	}
	return values
}

// decades returns powers of ten, with their doubles and fivefolds if there is room.
func (s scale) decades(n int) (values []float64) {
	low, high := math.Log10(s.min), math.Log10(s.max)
	digits := []int64{1}
	if 3*(high-low) <= float64(n) {
		digits = []int64{1, 2, 5}
	}
	step := int(decimal(roundStep(max((high-low)/float64(n), 1))))
	for exponent := int(low) - 1; exponent <= int(high)+1; exponent++ {
		for _, digit := range digits {
			if v := decimal(digit, exponent); exponent%step == 0 && v >= s.min && v <= s.max {
				values = append(values, v)
			}
		}
	}
	return values
}

// roundStep returns the first number from least on that is 1, 2 or 5 times a power of ten.
func roundStep(least float64) (digit int64, exponent int) {
	for exponent = int(math.Floor(math.Log10(least))); ; exponent++ {
		for _, digit := range []int64{1, 2, 5} {
			if decimal(digit, exponent) >= least {
				return digit, exponent
			}
		}
	}
}

// decimal goes through text, since 3 * 0.1 would be labelled 0.30000000000000004. Out of range it is infinite.
func decimal(digits int64, exponent int) float64 {
	v, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", digits, exponent), 64)
	return v
}

// numbers writes values exactly, and all in one notation.
func numbers(values []float64) []string {
	format := byte('f')
	decimals := 0
	for _, v := range values {
		if size := math.Abs(v); size >= 1e6 || size > 0 && size < 1e-4 {
			format = 'e'
		}
		_, after, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
		decimals = max(decimals, len(after))
	}
	labels := make([]string, len(values))
	for i, v := range values {
		switch {
		case format == 'f':
			labels[i] = strconv.FormatFloat(v, 'f', decimals, 64)
		case v == 0:
			labels[i] = "0"
		default:
			labels[i] = shortExponent.Replace(strconv.FormatFloat(v, 'e', -1, 64))
		}
	}
	return labels
}

var shortExponent = strings.NewReplacer("e+00", "", "e+0", "e", "e+", "e", "e-0", "e-")

func widest(ticks []tick, width func(string) float64) (most float64) {
	for _, t := range ticks {
		most = max(most, width(t.label))
	}
	return most
}
