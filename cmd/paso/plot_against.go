package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/physical"
)

// chooseAgainst finds what lies along the horizontal axis, if the user has named that.
func (s *subject) chooseAgainst(step int) error {
	switch {
	case !s.job.against.isEmpty():
		if err := s.findAgainst(step); err != nil {
			return fmt.Errorf("--against: %w", err)
		}
	case s.job.wantsPoints() && len(s.drawn) < 2:
		return errors.New("--scatter and --density need two variables: X and Y, or Y and --against X")
	case s.job.wantsPoints():
		s.against = s.drawn[0]
		s.drawn = s.drawn[1:]
	}
	name := s.drawn[0].name
	switch {
	case s.againstAttribute != "" && !s.series:
		return fmt.Errorf("attribute %q has one value in a step, and %q has many; choose a cell with --box", s.againstAttribute, name)
	case s.against == nil:
		return nil
	case s.series && !s.against.isOneCell(s.job.box):
		return fmt.Errorf("variable %q has one value in a step, and %q has many", name, s.against.name)
	case !s.series && s.against.isOneCell(nil):
		return fmt.Errorf("variable %q has one value in a step, and %q has many; choose a cell with --box", s.against.name, name)
	}
	return nil
}

// findAgainst looks among the variables of the chosen steps, then among those of all steps, and then among the attributes.
func (s *subject) findAgainst(step int) error {
	among := s.all
	pick := func(names []string) (string, error) {
		fresh := naming{typed: s.job.against.typed}
		picked, err := fresh.pick(s.r.Name(), names)
		picked = s.mergeIterations(picked)
		if len(picked) > 1 {
			return "", fmt.Errorf("there is one horizontal axis, and %s are named", someNames(picked))
		}
		return strings.Join(picked, ""), err
	}
	name, err := pick(slices.Collect(maps.Keys(among)))
	if errors.As(err, new(noSuchVariable)) && !s.job.live && s.job.steps.text != "" {
		summaries, _ := s.r.Summaries() // damage in the steps that are not chosen is no obstacle
		among = quantitiesOf(summaries, s.job.namesColumns())
		name, err = pick(slices.Collect(maps.Keys(among)))
	}
	if !errors.As(err, new(noSuchVariable)) {
		s.against = among[name]
		return err
	}

	if !s.job.live {
		chosen, _ := s.job.stepsOf(s.r) // lookAround has checked them
		step = chosen.end - 1
		for step > chosen.start && !s.has(step) { // a later file may lack the attributes too
			step--
		}
	}
	if err := s.readAttributes(step); err != nil {
		return err
	}
	names := slices.Collect(maps.Keys(among))
	for name := range s.attributes {
		if _, ok := s.attributes.Number(name); ok {
			_, shared := physical.SplitIteration(name)
			names = append(names, name, shared)
		}
	}
	s.againstAttribute, err = pick(names)
	const openPMDTime = physical.IterationsGroup + "time"
	if _, isTime := s.attributes.SecondsPer(s.attributeInStep(openPMDTime, step)); err != nil && isTime && slices.Equal(s.job.against.typed, []string{"time"}) {
		s.againstAttribute = openPMDTime
		return nil
	}
	return err
}

// stepOfAgainst returns the step to take the horizontal array from. A mesh's coordinates are often written only once.
func (s *subject) stepOfAgainst(step int) int {
	if only, ok := s.against.onlyStep(); ok && !s.series {
		return only
	}
	return step
}

func (s *subject) isAgainstSomething() bool { return s.against != nil || s.againstAttribute != "" }
