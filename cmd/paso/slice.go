package main

import (
	"fmt"
	"strconv"
	"strings"
)

// A slice picks positions along an axis, or steps, as in Python: 5, 10:20, ::2, -1.
// The zero slice takes them all.
type slice struct {
	text       string
	start, end *int
	stride     int  // 0 if none was given
	single     bool // written as one number
}

func parseSlice(text string) (slice, error) {
	s := slice{text: strings.TrimSpace(text)}
	fields := strings.Split(s.text, ":")
	bad := fmt.Errorf("%q is not a number, START:END or START:END:STRIDE", text)
	if len(fields) > 3 || s.text == "" {
		return s, bad
	}
	var numbers [3]*int
	for i, field := range fields {
		if field = strings.TrimSpace(field); field != "" {
			n, err := strconv.Atoi(field)
			if err != nil {
				return s, bad
			}
			numbers[i] = &n
		}
	}
	s.start, s.end = numbers[0], numbers[1]
	s.single = len(fields) == 1
	if numbers[2] != nil {
		if s.stride = *numbers[2]; s.stride < 1 {
			return s, fmt.Errorf("the stride in %q must be 1 or more", text)
		}
	}
	return s, nil
}

// An interval is every stride-th position from start up to, but not including, end.
type interval struct{ start, end, stride int }

// len returns how many positions it reaches over, whatever the stride.
func (i interval) len() int { return i.end - i.start }

func (i interval) has(n int) bool { return n >= i.start && n < i.end && (n-i.start)%i.stride == 0 }

// in returns the slice's range among n positions. Unlike Python, it refuses one that reaches outside.
func (s slice) in(n int) (interval, error) {
	position := func(given *int, byDefault int) int {
		switch {
		case given == nil:
			return byDefault
		case *given < 0:
			return *given + n
		}
		return *given
	}
	start, end := position(s.start, 0), position(s.end, n)
	if s.single {
		end = start + 1
	}
	if start < 0 || start > end || end > n {
		return interval{}, fmt.Errorf("%s does not lie within 0:%d", s.text, n)
	}
	return interval{start, end, max(s.stride, 1)}, nil
}

// fromEnd reports whether the slice needs to know how many positions there are.
func (s slice) fromEnd() bool { return s.start != nil && *s.start < 0 || s.end != nil && *s.end < 0 }

// String, Set and Type make a slice a flag's value.
func (s *slice) String() string { return s.text }
func (s *slice) Type() string   { return "slice" }

func (s *slice) Set(text string) (err error) {
	*s, err = parseSlice(text)
	return err
}

// A box has a slice for each of the first axes of an array.
type box []slice

// along returns the slice of an axis. Axes that the box leaves out are taken whole.
func (b *box) along(axis int) slice {
	if axis < len(*b) {
		return (*b)[axis]
	}
	return slice{}
}

// drops reports whether a single number chose the cell along an axis, so that the result lacks that axis.
func (b *box) drops(axis int) bool { return b.along(axis).single }

func (b *box) Type() string { return "box" }

func (b *box) String() string {
	texts := make([]string, len(*b))
	for i, s := range *b {
		texts[i] = s.text
	}
	return strings.Join(texts, ",")
}

func (b *box) Set(text string) error {
	*b = nil
	for field := range strings.SplitSeq(strings.Trim(text, "[] "), ",") {
		s, err := parseSlice(field)
		if err != nil {
			return err
		}
		*b = append(*b, s)
	}
	return nil
}
