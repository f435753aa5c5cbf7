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
	s.start, s.end, s.single = numbers[0], numbers[1], len(fields) == 1
	if numbers[2] != nil {
		if s.stride = *numbers[2]; s.stride < 1 {
			return s, fmt.Errorf("the stride in %q must be 1 or more", text)
		}
	}
	return s, nil
}

// in returns the slice's range among n positions. Unlike Python, it refuses one that reaches outside.
func (s slice) in(n int) (start, end, stride int, err error) {
	position := func(given *int, byDefault int) int {
		switch {
		case given == nil:
			return byDefault
		case *given < 0:
			return *given + n
		}
		return *given
	}
	start, end = position(s.start, 0), position(s.end, n)
	if s.single {
		end = start + 1
	}
	if start < 0 || start > end || end > n {
		return 0, 0, 0, fmt.Errorf("%s does not lie within 0:%d", s.text, n)
	}
	return start, end, max(s.stride, 1), nil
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
