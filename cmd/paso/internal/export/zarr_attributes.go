package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// zarrAttributes has each attribute with its last value in the chosen steps.
type zarrAttributes struct {
	latest map[string]variable.Attribute
	// byOwner has them by the ownerKey of their variable or group, and then by the last part of their name.
	byOwner map[string]map[string]variable.Attribute
	// byStep has the JSON of the value in each chosen step, for those that change.
	byStep map[string][]string
}

// ownerKey keeps a leading slash, since "T" and "/T" can both be variables.
func ownerKey(owner string) string {
	if strings.HasPrefix(owner, "/") {
		return "/" + pathOf(owner)
	}
	return pathOf(owner)
}

// of returns a new map with the attributes of a variable or group. Those that spell its name as it is given win.
func (a *zarrAttributes) of(owner string) map[string]variable.Attribute {
	own := map[string]variable.Attribute{}
	for _, key := range []string{pathOf(owner), "/" + pathOf(owner), ownerKey(owner)} {
		maps.Copy(own, a.byOwner[key])
	}
	return own
}

// text returns an attribute that is one string, or else "".
func (a *zarrAttributes) text(owner, name string) string { return textOf(a.of(owner)[name]) }

func textOf(a variable.Attribute) string {
	if len(a.Strings) != 1 {
		return ""
	}
	return a.Strings[0]
}

// surveyAttributes takes in those of step n.
func (p *zarrPlan) surveyAttributes(n int) error {
	if p.attributes.latest == nil {
		p.attributes.latest = map[string]variable.Attribute{}
	}
	cursor := p.attributeColumns.cursor
	since := cursor.unread
	names, err := p.attributeColumns.survey(n)
	if err != nil {
		return err
	}
	if p.hasFilePerIteration {
		for _, name := range names {
			a := cursor.current[name]
			a.Name = name
			p.attributes.latest[name] = a
		}
		return nil
	}
	changes, err := p.Reader.AttributesSince(since, engine.AtStep(n))
	for _, a := range changes {
		p.attributes.latest[a.Name] = a
	}
	return err
}

// gatherAttributes follows the survey.
func (p *zarrPlan) gatherAttributes() error {
	a := &p.attributes
	a.byOwner = map[string]map[string]variable.Attribute{}
	for _, name := range slices.Sorted(maps.Keys(a.latest)) {
		_, last := splitLast(name)
		key := ownerKey(strings.TrimSuffix(name, last))
		if a.byOwner[key] == nil {
			a.byOwner[key] = map[string]variable.Attribute{}
		}
		a.byOwner[key][last] = a.latest[name]
	}

	names := slices.Sorted(maps.Keys(p.attributeColumns.surveys))
	asked, err := p.PickAttributes(names)
	if err != nil {
		return err
	}
	a.byStep = map[string][]string{}
	for _, name := range names {
		if _, isKept := a.latest[name]; isKept && p.wantsColumn(name, slices.Contains(asked, name)) {
			a.byStep[name] = nil
		}
	}
	return p.gatherValuesByStep()
}

func (p *zarrPlan) gatherValuesByStep() error {
	byStep := p.attributes.byStep
	if len(byStep) == 0 {
		return nil
	}
	cursor := newAttributeCursor(p.Reader)
	for _, n := range p.steps {
		if _, err := cursor.moveTo(n); err != nil {
			return err
		}
		for name, values := range byStep {
			value := "null"
			if a, found := cursor.current[name]; found {
				value, _ = jsonOf(a) // portableAttributes tells of any loss
			}
			byStep[name] = append(values, value)
		}
	}
	return nil
}

// changes reports whether an attribute has more than one value in the chosen steps.
func (p *zarrPlan) changes(a variable.Attribute) bool {
	survey := p.attributeColumns.surveys[a.Name]
	return survey != nil && survey.changes
}
