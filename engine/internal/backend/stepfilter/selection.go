// Package stepfilter shows some of the steps of a dataset, numbered from 0, as ADIOS2 does for SelectSteps.
package stepfilter

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// Selection is a set of steps.
type Selection []stepRange

type stepRange struct{ first, last, stride int }

// Parse reads ranges separated by spaces. Each is first, first:last or
// first:last:stride, with last included, and "n" for a last that is the dataset's.
func Parse(text string) (Selection, error) {
	var s Selection
	for _, field := range strings.Fields(text) {
		r, ok := parseRange(field)
		if !ok {
			return nil, errs.Invalid("SelectSteps has %q, which is not FIRST, FIRST:LAST or FIRST:LAST:STRIDE; LAST may be n, and ranges are separated by spaces", field)
		}
		s = append(s, r)
	}
	return s, nil
}

func parseRange(text string) (stepRange, bool) {
	first, rest, _ := strings.Cut(text, ":")
	last, stride, _ := strings.Cut(rest, ":")
	ok := last != "" || stride == ""
	number := func(text string, absent int) int {
		if text == "" {
			return absent
		}
		n, err := strconv.Atoi(text)
		ok = ok && err == nil
		return n
	}
	r := stepRange{first: number(first, -1), last: math.MaxInt, stride: number(stride, 1)}
	if !strings.EqualFold(last, "n") {
		r.last = number(last, r.first)
	}
	return r, ok && r.first >= 0 && r.last >= 0 && r.stride > 0
}

func (s Selection) has(step int) bool {
	return slices.ContainsFunc(s, func(r stepRange) bool {
		return r.first <= step && step <= r.last && (step-r.first)%r.stride == 0
	})
}

// endsBefore reports whether there is no step from the given one on.
func (s Selection) endsBefore(step int) bool {
	return !slices.ContainsFunc(s, func(r stepRange) bool {
		return r.first <= r.last && step <= r.last-(r.last-r.first)%r.stride
	})
}
