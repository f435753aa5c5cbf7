package compress

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/suggest"
)

// Parameters hands an operator its settings, whose names are in any letter case.
// The first mistake stays, and NewEncoder reports it, as it does a name that was never asked for.
type Parameters struct {
	given map[string]string // by lower-case name
	asked []string
	err   error
}

func newParameters(given map[string]string) *Parameters {
	p := &Parameters{given: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key := strings.ToLower(strings.TrimSpace(name))
		if _, twice := p.given[key]; twice {
			p.fail("parameter %q is given twice", name)
		}
		p.given[key] = strings.TrimSpace(given[name])
	}
	return p
}

func (p *Parameters) fail(format string, args ...any) {
	if p.err == nil {
		p.err = errs.Invalid(format, args...)
	}
}

// Text returns a parameter, and whether it was given.
func (p *Parameters) Text(name string) (string, bool) {
	p.asked = append(p.asked, name)
	value, ok := p.given[strings.ToLower(name)]
	return value, ok
}

// Int returns a whole number from least to most, or else the default.
func (p *Parameters) Int(name string, byDefault, least, most int) int {
	text, ok := p.Text(name)
	if !ok {
		return byDefault
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		p.fail("%s is %q, and must be a whole number from %d to %d", name, text, least, most)
		return byDefault
	}
	return n
}

// Float returns a finite number that is not negative, and whether it was given.
func (p *Parameters) Float(name string) (float64, bool) {
	text, ok := p.Text(name)
	if !ok {
		return 0, false
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(x >= 0) || math.IsInf(x, 0) {
		p.fail("%s is %q, and must be a number such as 0.001 or 1e-3", name, text)
		return 0, true
	}
	return x, true
}

// Choice returns the index of a parameter among the choices, in any letter case, or else the default.
func (p *Parameters) Choice(name string, byDefault int, choices ...string) int {
	text, ok := p.Text(name)
	if !ok {
		return byDefault
	}
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if i < 0 {
		p.fail("%s is %q, and must be one of %s", name, text, strings.Join(choices, ", "))
		return byDefault
	}
	return i
}

func (p *Parameters) check() error {
	for _, name := range slices.Sorted(maps.Keys(p.given)) {
		switch {
		case len(p.asked) == 0:
			p.fail("it takes no parameters, and was given %q", name)
		case !slices.ContainsFunc(p.asked, func(known string) bool { return strings.EqualFold(known, name) }):
			p.fail("there is no parameter %q; the nearest is %s", name, suggest.Nearest(name, p.asked))
		}
	}
	return p.err
}

// probe shows a built-in operator some parameters. It returns nil if paso does not write with one of that name.
func probe(operator string, given map[string]string) *Parameters {
	k, _ := find(strings.TrimSpace(operator))
	if k.encoder == nil {
		return nil
	}
	p := newParameters(given)
	_, _ = k.encoder(p) // whose own errors are about parameters together
	return p
}

// ParameterNames returns those of a built-in operator that paso writes with.
func ParameterNames(operator string) (names []string, builtIn bool) {
	p := probe(operator, nil)
	if p == nil {
		return nil, false
	}
	return p.asked, true
}

// TakesValue reports whether such an operator takes a value for one of its parameters.
func TakesValue(operator, name, value string) bool {
	p := probe(operator, map[string]string{name: value})
	return p != nil && p.check() == nil
}
