package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// A subject is what a plot shows.
type subject struct {
	job *plotJob
	r   *engine.Engine
	// all has what the chosen steps of a dataset have, or the open step of a stream.
	all map[string]*quantity
	// drawn has a quantity for each curve, or the one of a map.
	drawn []*quantity
	// They are drawn against a quantity, an attribute, or neither.
	against          *quantity
	againstAttribute string
	// series is set if one cell of each is chosen, which is then drawn over the steps.
	series bool

	// attributes has the changes of the steps before attributesFrom.
	attributes     physical.Attributes
	attributesFrom int
	members        []engine.Member
	// Inquiring anew in each step would search the dataset each time.
	arrays    map[string]*engine.Array
	histories map[*quantity]*valueHistory
	// units has those of the grid's axes, which must not change within an animation.
	units     map[string]axisUnit
	bytesRead int64
}

// findSubject looks in the chosen steps of a dataset, or in the open step of a stream.
func (j *plotJob) findSubject(r *engine.Engine, step int) (*subject, error) {
	s := &subject{job: j, r: r, members: r.Members(), attributes: physical.Attributes{}, units: map[string]axisUnit{}}
	s.histories = map[*quantity]*valueHistory{}
	summaries, err := s.lookAround()
	if err != nil {
		return nil, err
	}
	if err := s.chooseDrawn(summaries); err != nil {
		return nil, err
	}
	s.series = !slices.ContainsFunc(s.drawn, func(q *quantity) bool { return !q.isOneCell(j.box) })
	if err := s.chooseAgainst(step); err != nil {
		return nil, err
	}
	if len(s.drawn) > picture.MaxCurves {
		return nil, fmt.Errorf("%d variables are chosen, and a picture can tell %d apart", len(s.drawn), picture.MaxCurves)
	}
	return s, nil
}

// lookAround sees what there is. In a stream that is done at each step, and the names stay those of the first.
func (s *subject) lookAround() ([]engine.Summary, error) {
	var steps engine.Selector
	if !s.job.live {
		chosen, err := s.job.stepsOf(s.r)
		if err != nil {
			return nil, err
		}
		steps = engine.StepRange(chosen.start, chosen.len())
	}
	summaries, err := s.r.Summaries(steps)
	s.all = quantitiesOf(summaries, s.job.namesColumns())
	s.arrays = map[string]*engine.Array{}
	for i, q := range s.drawn {
		s.drawn[i] = s.quantityNamed(q.name)
	}
	if s.against != nil {
		s.against = s.quantityNamed(s.against.name)
	}
	return summaries, err
}

// quantityNamed returns one that is in no step, if there is none.
func (s *subject) quantityNamed(name string) *quantity {
	return cmp.Or(s.all[name], &quantity{name: name})
}

// namesColumns reports whether a name has a bracket. Otherwise "v*" would match both v and v[0].
func (j *plotJob) namesColumns() bool {
	return strings.Contains(strings.Join(slices.Concat(j.variables.typed, j.against.typed), ""), "[")
}

func (s *subject) datasetName() string {
	if text := s.job.steps.text; text != "" {
		return s.r.Name() + " (--steps " + text + ")"
	}
	return s.r.Name()
}

func (s *subject) chooseDrawn(summaries []engine.Summary) error {
	names := slices.Sorted(maps.Keys(s.all))
	chosen := &s.job.variables
	if chosen.isEmpty() {
		return s.chooseTheOnlyOne(names)
	}
	for _, form := range summaries {
		if s.all[form.Name] == nil {
			chosen.learn(form.Name)
		}
	}
	chosen.learn(names...)
	for _, form := range summaries {
		if s.all[form.Name] == nil && chosen.namesPlainly(form.Name) {
			return s.notDrawable(form)
		}
	}
	picked, err := chosen.pick(s.datasetName(), names)
	for _, name := range s.mergeIterations(picked) {
		s.drawn = append(s.drawn, s.all[name])
	}
	return err
}

func (s *subject) notDrawable(form engine.Summary) error {
	if form.Type != variable.Struct {
		return fmt.Errorf("%s: variable %q is a %v, and only numbers can be drawn", s.datasetName(), form.Name, form.Type)
	}
	var members []string
	for _, q := range membersOf(form) {
		members = append(members, q.name)
	}
	return fmt.Errorf("%s: variable %q is a struct, and only numbers can be drawn; name one of %s", s.datasetName(), form.Name, someNames(members))
}

// chooseTheOnlyOne takes the only array, or else the only number.
func (s *subject) chooseTheOnlyOne(names []string) error {
	s.job.against.learn(names...)
	names = s.mergeIterations(names)
	names = slices.DeleteFunc(names, func(name string) bool { return s.all[name].hasColumn || s.job.against.has(name) })
	arrays := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.all[name].forms[0].Kind.IsValue() })
	switch {
	case len(names) == 0:
		return noSuchVariable{error: fmt.Errorf("%s has no variable of numbers", s.datasetName())}
	case len(arrays) == 1:
		s.drawn = []*quantity{s.all[arrays[0]]}
	case len(names) == 1:
		s.drawn = []*quantity{s.all[names[0]]}
	default:
		return fmt.Errorf("%s has several variables; name one of %s", s.datasetName(), someNames(names))
	}
	return nil
}

func someNames(names []string) string {
	const most = 30
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more that bpls lists", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// has reports whether a step has something to draw. A series can do without some of its curves.
func (s *subject) has(step int) bool {
	if s.series {
		return slices.ContainsFunc(s.drawn, func(q *quantity) bool { return q.isIn(step) })
	}
	lacksOne := slices.ContainsFunc(s.drawn, func(q *quantity) bool { return !q.isIn(step) })
	return !lacksOne && (s.against == nil || s.against.isIn(s.stepOfAgainst(step)))
}

func (s *subject) animated() bool {
	return !s.series && (s.job.format == ".gif" || s.job.format == "" && s.job.steps.text != "")
}

// readAttributes brings s.attributes to a step.
func (s *subject) readAttributes(step int) error {
	if step+1 == s.attributesFrom {
		return nil
	}
	if step < s.attributesFrom || s.startsMemberBy(step) {
		clear(s.attributes)
		s.attributesFrom = 0
	}
	changed, err := s.r.AttributesSince(s.attributesFrom, engine.AtStep(step))
	s.attributesFrom = step + 1
	for _, a := range changed {
		s.attributes[a.Name] = a
	}
	return err
}

// startsMemberBy reports whether a step lies in a later file than s.attributes, whose values then no longer hold.
func (s *subject) startsMemberBy(step int) bool {
	next, _ := slices.BinarySearchFunc(s.members, s.attributesFrom, func(m engine.Member, from int) int { return m.FirstStep - from })
	return next < len(s.members) && s.members[next].FirstStep <= step
}
