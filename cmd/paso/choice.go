package main

import (
	"encoding/csv"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// A choice is the part of a dataset that --var, --steps and --box ask for.
type choice struct {
	variables naming
	steps     slice
	box       box
}

func (c *choice) addVariableFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&c.variables.typed, "var", "v", nil, "only these `variables`, with commas between them; * and ? match; may be repeated")
}

// addOperands takes variables that are named by position. They come before those of --var.
func (c *choice) addOperands(operands []string) {
	c.variables.typed = slices.Concat(operands, c.variables.typed)
}

func (c *choice) hasVariable(name string) bool {
	return c.variables.isEmpty() || c.variables.has(name)
}

// variablesOf returns hasVariable for a caller that goes through the steps of r by itself.
func (c *choice) variablesOf(r *engine.Engine) func(name string) bool {
	return func(name string) bool { return c.variables.isEmpty() || c.variables.hasIn(r, name) }
}

// learnNames tells namings of the variables in the chosen steps of a stored dataset, before any is read.
// Damage is left for the reading to report.
func (c *choice) learnNames(r *engine.Engine, namings ...*naming) {
	steps, err := c.stepsOf(r)
	if err != nil || steps.len() == 0 || r.Mode() != engine.ReadRandomAccess {
		return
	}
	// Most often the first step settles it, and the others may be many.
	for _, count := range []int{1, steps.len()} {
		if !slices.ContainsFunc(namings, (*naming).mayChange) {
			return
		}
		infos, _ := r.Variables(engine.StepRange(steps.start, count))
		for _, n := range namings {
			n.learnVariables(infos)
		}
	}
}

// A naming is the variables that a user has typed, by position or after a flag.
//
// A text is cut at its commas into terms, except where the pieces together name something.
// A term means the first of these that there is:
//
//  1. the variable of that very name
//  2. the one whose name differs by a leading slash
//  3. all that it matches, with * and ? as wildcards
//
// So the meaning depends on the names that there are, which a naming learns.
type naming struct {
	typed []string
	known map[string]bool
	// withComma has the few known names that bear on how a text is cut.
	withComma []string
	terms     []nameTerm
}

// A nameTerm is one name or pattern.
type nameTerm struct {
	text string
	// matchesAsTyped is set if a known name matches it without a change of the leading slash.
	matchesAsTyped bool
}

func (n *naming) isEmpty() bool { return len(n.typed) == 0 }

// mayChange reports whether learning more names could change what is meant.
func (n *naming) mayChange() bool {
	return slices.ContainsFunc(n.typed, func(text string) bool { return !n.known[text] })
}

// isOneName reports whether at most one variable can be meant.
func (n *naming) isOneName() bool {
	return len(n.terms) == 1 && n.isPlain(n.terms[0])
}

// namesPlainly reports whether a variable is meant, and by more than a wildcard.
func (n *naming) namesPlainly(name string) bool {
	return slices.ContainsFunc(n.terms, func(t nameTerm) bool { return n.isPlain(t) && n.means(t, name) })
}

func (n *naming) isPlain(t nameTerm) bool {
	return n.known[t.text] || n.known[otherSlash(t.text)] || !strings.ContainsAny(t.text, "*?")
}

func (n *naming) learnVariables(infos []variable.Info) {
	names := make([]string, len(infos))
	for i, info := range infos {
		names[i] = info.Name
	}
	n.learn(names...)
}

func (n *naming) learn(names ...string) {
	if n.isEmpty() {
		return
	}
	if n.known == nil {
		n.known = map[string]bool{}
	}
	commas := len(n.withComma)
	var unseen []string
	for _, name := range names {
		if n.known[name] {
			continue
		}
		n.known[name] = true
		unseen = append(unseen, name)
		if strings.Contains(name, ",") {
			n.withComma = append(n.withComma, name)
		}
	}
	if n.terms == nil || len(n.withComma) > commas || slices.ContainsFunc(unseen, n.isTyped) {
		n.cutIntoTerms()
		unseen = slices.Collect(maps.Keys(n.known))
	}
	for i, t := range n.terms {
		if !t.matchesAsTyped && !n.isPlain(t) {
			n.terms[i].matchesAsTyped = slices.ContainsFunc(unseen, func(name string) bool { return matches(t.text, name) })
		}
	}
}

func (n *naming) isTyped(name string) bool { return slices.Contains(n.typed, name) }

func (n *naming) cutIntoTerms() {
	n.terms = nil
	for _, text := range n.typed {
		pieces := splitAtCommas(text)
		if n.known[text] || n.known[otherSlash(text)] {
			pieces = []string{text}
		}
		for len(pieces) > 0 {
			count := n.piecesOfOneName(pieces)
			n.terms = append(n.terms, nameTerm{text: strings.Join(pieces[:count], ",")})
			pieces = pieces[count:]
		}
	}
}

// splitAtCommas leaves alone the commas between double quotes, as CSV does.
func splitAtCommas(text string) []string {
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) != 1 {
		return strings.Split(text, ",")
	}
	return records[0]
}

// piecesOfOneName returns how many of the first pieces belong together, since a name has their commas.
func (n *naming) piecesOfOneName(pieces []string) int {
	longest := 1
	for _, name := range n.withComma {
		for count := min(len(pieces), strings.Count(name, ",")+1); count > longest; count-- {
			if n.means(nameTerm{text: strings.Join(pieces[:count], ",")}, name) {
				longest = count
			}
		}
	}
	return longest
}

func (n *naming) means(t nameTerm, name string) bool {
	switch {
	case n.known[t.text]:
		return name == t.text
	case n.known[otherSlash(t.text)]:
		return name == otherSlash(t.text)
	case t.matchesAsTyped && strings.HasPrefix(t.text, "/"): // or "/*" could not tell "/a" from "b"
		return matches(t.text, name)
	}
	return matches(t.text, name) || matches(strings.TrimPrefix(t.text, "/"), strings.TrimPrefix(name, "/"))
}

// otherSlash takes away a name's leading slash, or gives it one.
func otherSlash(name string) string {
	if rest, ok := strings.CutPrefix(name, "/"); ok {
		return rest
	}
	return "/" + name
}

// has reports whether a name is meant, by what has been learnt so far.
func (n *naming) has(name string) bool {
	return slices.ContainsFunc(n.terms, func(t nameTerm) bool { return n.means(t, name) })
}

// hasIn is has for a variable of r. If that is a stream, it first learns the others of the open step.
func (n *naming) hasIn(r *engine.Engine, name string) bool {
	if !n.isEmpty() && !n.known[name] && r.Mode() != engine.ReadRandomAccess {
		infos, _ := r.Variables() // the caller meets the same damage
		n.learnVariables(infos)
	}
	n.learn(name)
	return n.has(name)
}

// pick returns those of some names that are meant, in the order of the terms. Each term must mean one.
func (n *naming) pick(dataset string, names []string) ([]string, error) {
	n.learn(names...)
	names = slices.Sorted(slices.Values(names))
	var picked []string
	isPicked := map[string]bool{}
	for _, t := range n.terms {
		found := false
		for _, name := range names {
			if !n.means(t, name) {
				continue
			}
			found = true
			if !isPicked[name] {
				isPicked[name] = true
				picked = append(picked, name)
			}
		}
		if !found {
			return nil, noSuchVariable{error: fmt.Errorf("%s has no variable %q; %s", dataset, t.text, nearestAdvice(t.text, names)), name: t.text}
		}
	}
	return picked, nil
}

type noSuchVariable struct {
	error
	name string // as it was typed
}

// checkVariables refuses a term that means none of a dataset's names.
func (c *choice) checkVariables(dataset string, names []string) error {
	_, err := c.variables.pick(dataset, names)
	return err
}

// patternEscaper leaves * and ? as the only special characters of a pattern, and lets them
// pass over slashes. Names of variables often have those, and brackets.
var patternEscaper = strings.NewReplacer("/", "\x00", "[", `\[`, `\`, `\\`)

func matches(pattern, name string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == name
	}
	ok, _ := path.Match(patternEscaper.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}
