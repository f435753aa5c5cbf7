package main

import (
	"cmp"
	"strings"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// attributeDiff looks only at attributes that have changed, since a dataset can add some in every step.
type attributeDiff struct {
	// ongoing has the differences that still hold. Their later steps are counted when they end.
	ongoing map[string]ongoingDifference
	// steps is how many were compared, and last is A's number for the last of them.
	steps, last int
}

type ongoingDifference struct {
	*difference
	counted int // what steps was once the difference had been noted
}

func (d *attributeDiff) endDifference(name string) {
	if s, ok := d.ongoing[name]; ok {
		s.Steps += d.steps - s.counted
		s.LastStep = d.last
		delete(d.ongoing, name)
	}
}

func (d *attributeDiff) finish() {
	for name := range d.ongoing {
		d.endDifference(name)
	}
}

// changes brings s.attributes up to the side's step, and returns those that are new or different.
func (s *side) changes() ([]variable.Attribute, error) {
	changed, err := s.r.AttributesSince(s.attributesFrom, engine.AtStep(s.step))
	s.attributesFrom = s.step + 1
	for _, a := range changed {
		s.attributes[a.Name] = &a
	}
	return changed, err
}

func (d *differ) compareAttributes() error {
	inA, errA := d.a.changes()
	inB, errB := d.b.changes()
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	for name := range pairs(inA, inB, func(a *variable.Attribute) string { return a.Name }) {
		owner := name[:max(strings.LastIndexByte(name, '/'), 0)]
		d.names[name] = true
		d.choice.variables.learn(name)
		if !d.choice.hasVariable(name) && !d.choice.hasVariable(owner) {
			continue
		}
		if name == owner+"/"+operator.LossAttribute {
			continue // compression does not count, and the values show what it changed
		}
		d.attributes.endDifference(name)
		if found := d.attribute(name); found != nil {
			d.attributes.ongoing[name] = ongoingDifference{found, d.attributes.steps + 1}
		}
	}
	d.attributes.steps++
	d.attributes.last = d.a.step
	return nil
}

// attribute notes and returns the difference in one attribute, if there is any.
func (d *differ) attribute(name string) *difference {
	p := pair[variable.Attribute]{d.a.attributes[name], d.b.attributes[name]}
	if only := p.only(); only != "" {
		return d.report.note(topic{What: "attribute", Name: name, Only: only}, d.a.step)
	}
	a, b, differ := d.tolerance.attributes(p.a, p.b)
	if !differ {
		return nil
	}
	found := d.report.note(topic{What: "attribute", Name: name}, d.a.step)
	found.between(a, b)
	return found
}
