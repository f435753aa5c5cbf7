package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// diffReport is what diff prints, and the form of its JSON.
type diffReport struct {
	A           string        `json:"a"`
	B           string        `json:"b"`
	Same        bool          `json:"same"`
	Steps       int           `json:"steps"` // that were compared
	Differences []*difference `json:"differences"`
	Error       string        `json:"error,omitempty"` // why the comparison did not reach the end

	byTopic map[topic]*difference
	onlyInA int // how many of the differences are of what B lacks
}

// A topic is what differs.
type topic struct {
	// What is steps, variable, attribute, type, shape, blocks, cells or values.
	What string `json:"what"`
	Name string `json:"name,omitempty"`
	// Only is A or B, if just that one has it.
	Only string `json:"only,omitempty"`
}

// A difference sums up a topic over all steps, so that the report does not grow with them.
type difference struct {
	topic
	Steps     int `json:"steps"`
	FirstStep int `json:"first_step"`
	LastStep  int `json:"last_step"`
	// A and B say how it differs in the first step.
	A string `json:"a,omitempty"`
	B string `json:"b,omitempty"`

	Cells   int       `json:"cells,omitempty"`
	First   *cellPair `json:"first,omitempty"`
	Largest *cellPair `json:"largest,omitempty"`
}

// A cellPair is one cell as A and B have it.
type cellPair struct {
	Step     int       `json:"step"`
	Block    *int      `json:"block,omitempty"` // of a local array
	Position []int     `json:"position"`
	Field    string    `json:"field,omitempty"` // of a struct
	A        jsonValue `json:"a,omitzero"`
	B        jsonValue `json:"b,omitzero"`
	Distance jsonValue `json:"difference,omitzero"`

	distance float64
}

func newDiffReport(a, b string) diffReport {
	return diffReport{A: engine.Redact(a), B: engine.Redact(b), Differences: []*difference{}, byTopic: map[topic]*difference{}}
}

// note records that a topic differs in a step. Steps come in order.
func (r *diffReport) note(s topic, step int) *difference {
	d := r.byTopic[s]
	if d == nil {
		d = &difference{topic: s, FirstStep: step, LastStep: -1}
		r.byTopic[s] = d
		r.Differences = append(r.Differences, d)
		if s.Only == "A" {
			r.onlyInA++
		}
	}
	if step != d.LastStep {
		d.Steps++
		d.LastStep = step
	}
	return d
}

func (d *difference) between(a, b string) {
	if d.A == "" {
		d.A, d.B = a, b
	}
}

// add counts cells. Around holes, they are not visited in order.
func (d *difference) add(cells int, first, largest *cellPair) {
	d.Cells += cells
	if d.First == nil || first.before(d.First) {
		d.First = first
	}
	if d.Largest == nil || largest.distance > d.Largest.distance || largest.distance == d.Largest.distance && largest.before(d.Largest) {
		d.Largest = largest
	}
}

func (c *cellPair) before(other *cellPair) bool {
	switch {
	case c.Step != other.Step:
		return c.Step < other.Step
	case c.Block != nil && other.Block != nil && *c.Block != *other.Block:
		return *c.Block < *other.Block
	}
	return slices.Compare(c.Position, other.Position) < 0
}

func (r *diffReport) printText(out io.Writer) error {
	var lines textReport
	for _, d := range r.Differences {
		lines.add(d.headline())
		if d.First != nil {
			lines.add("  first    " + d.First.String())
		}
		if d.Largest != nil && d.Largest.Distance.IsValid() && d.Cells > 1 {
			lines.add("  largest  " + d.Largest.String())
		}
	}
	return lines.print(out)
}

func (d *difference) headline() string {
	when := fmt.Sprintf("step %d", d.FirstStep)
	if d.Steps > 1 {
		when = fmt.Sprintf("%d steps from %d to %d", d.Steps, d.FirstStep, d.LastStep)
	}
	switch {
	case d.What == "steps":
		return fmt.Sprintf("only in %s: %s", d.Only, when)
	case d.What == "cells":
		return fmt.Sprintf("variable %q: %s only in %s, in %s", d.Name, counted(d.Cells, "cell"), d.Only, when)
	case d.What == "values":
		return fmt.Sprintf("variable %q: %s different, in %s", d.Name, counted(d.Cells, "value"), when)
	case d.Only != "":
		return fmt.Sprintf("%s %q: only in %s, in %s", d.What, d.Name, d.Only, when)
	case d.What == "attribute":
		return fmt.Sprintf("attribute %q: different, in %s: A has %s, B has %s", d.Name, when, d.A, d.B)
	}
	return fmt.Sprintf("variable %q: different %s, in %s: A has %s, B has %s", d.Name, d.What, when, d.A, d.B)
}

func (c *cellPair) String() string {
	s := fmt.Sprintf("step %d", c.Step)
	if c.Block != nil {
		s += fmt.Sprintf(", block %d", *c.Block)
	}
	if len(c.Position) > 0 {
		s += fmt.Sprintf(", cell %v", c.Position)
	}
	if c.Field != "" {
		s += fmt.Sprintf(", field %q", c.Field)
	}
	if c.A.IsValid() {
		s += fmt.Sprintf(": A has %s, B has %s", showValue(c.A.Value), showValue(c.B.Value))
	}
	if c.Distance.IsValid() {
		s += fmt.Sprintf(", %.3g apart", c.distance)
	}
	return s
}

func showValue(v variable.Value) string {
	if v.Type() == variable.String {
		return strconv.Quote(v.String())
	}
	return v.String()
}
