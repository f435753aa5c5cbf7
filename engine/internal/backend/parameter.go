package backend

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Parameter turns the text of one of ADIOS2's engine parameters into an option.
type Parameter struct {
	// Wanted says what the text must be.
	Wanted string
	Parse  func(text string) (_ Option, ok bool)
}

// Text is a parameter that takes any text.
func Text(option func(string) Option) Parameter {
	return Parameter{Parse: func(text string) (Option, bool) { return option(text), true }}
}

// Integer is a parameter that takes a whole number.
func Integer(option func(int) Option) Parameter {
	return Parameter{Wanted: "a whole number", Parse: func(text string) (Option, bool) {
		n, err := strconv.Atoi(text)
		return option(n), err == nil
	}}
}

var byteUnits = map[string]int{"": 1, "b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30}

// ByteCount is a parameter that takes a number with one of ADIOS2's units, in any letter case, or with none.
func ByteCount(option func(int) Option) Parameter {
	return Parameter{Wanted: "a number of bytes, such as 65536 or 4MB", Parse: func(text string) (Option, bool) {
		digits := strings.TrimRightFunc(text, unicode.IsLetter)
		unit, isUnit := byteUnits[strings.ToLower(text[len(digits):])]
		n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32)
		return option(int(n) * unit), err == nil && isUnit
	}}
}

// Seconds is a parameter that takes a time. As in ADIOS2, a negative one stands for the default.
func Seconds(option func(time.Duration) Option) Parameter {
	const century = 100 * 365 * 24 * 3600
	return Parameter{Wanted: "a number of seconds", Parse: func(text string) (Option, bool) {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(seconds) {
			return nil, false
		}
		seconds = min(max(seconds, 0), century)
		return option(time.Duration(seconds * float64(time.Second))), true
	}}
}

// OnOff is a parameter that takes any of ADIOS2's words for yes and no.
func OnOff(option func(bool) Option) Parameter {
	return Parameter{Wanted: "On or Off", Parse: func(text string) (Option, bool) {
		switch strings.ToLower(text) {
		case "on", "true", "yes", "1":
			return option(true), true
		case "off", "false", "no", "0":
			return option(false), true
		}
		return nil, false
	}}
}

// OneOf is a parameter that takes one of some words, in any letter case.
func OneOf(options map[string]Option) Parameter {
	words := slices.Sorted(maps.Keys(options))
	return Parameter{Wanted: strings.Join(words, " or "), Parse: func(text string) (Option, bool) {
		for _, word := range words {
			if strings.EqualFold(word, text) {
				return options[word], true
			}
		}
		return nil, false
	}}
}
