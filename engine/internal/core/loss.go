package core

import (
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// lossLog keeps the attributes that say which of a writer's variables have gone through a lossy operator.
// They belong to the writer and not to its IO, whose next dataset may be exact.
type lossLog struct {
	// settings has those of the open step, by variable.
	settings map[string][]string
	// sent has the values that the dataset has, by attribute.
	sent map[string]string
}

const lossSeparator = "; "

// add records that a block of the open step has lost precision to a setting, unless that is empty.
func (l *lossLog) add(name, setting string) {
	if setting == "" || slices.Contains(l.settings[name], setting) {
		return
	}
	if l.settings == nil {
		l.settings = map[string][]string{}
		l.sent = map[string]string{}
	}
	l.settings[name] = append(l.settings[name], setting)
}

func (l *lossLog) leaveStep() { clear(l.settings) }

// addTo returns the attribute changes of the open step, with those that its losses call for.
// What the IO says of a variable, as after a copy, is about earlier losses and comes first.
func (l *lossLog) addTo(changes []variable.Attribute, defined *AttributeSet) []variable.Attribute {
	if l.settings == nil {
		return changes
	}
	for _, a := range changes {
		delete(l.sent, a.Name)
	}
	var own []variable.Attribute
	isOwn := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(l.settings)) {
		attribute := name + "/" + operator.LossAttribute
		var all []string
		if earlier, found := defined.Get(attribute); found {
			if earlier.Type != variable.String || earlier.IsArray {
				continue // the program has its own use for the name
			}
			all = strings.Split(earlier.Strings[0], lossSeparator)
		}
		for _, setting := range l.settings[name] {
			if !slices.Contains(all, setting) {
				all = append(all, setting)
			}
		}
		value := strings.Join(all, lossSeparator)
		if l.sent[attribute] == value {
			continue
		}
		l.sent[attribute] = value
		isOwn[attribute] = true
		own = append(own, model.TextAttribute(attribute, value))
	}
	changes = slices.DeleteFunc(changes, func(a variable.Attribute) bool { return isOwn[a.Name] })
	return append(changes, own...)
}
