package export

import (
	"errors"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// An attributeCursor goes through chosen steps, and has the attributes of the latest by their columns' names.
type attributeCursor struct {
	r *engine.Engine
	// members has those of the reader that the cursor has not passed.
	members []engine.Member
	unread  int // the first step whose changes have not been taken in

	current map[string]variable.Attribute
	// ofIteration has the names in current that stand for those of one openPMD iteration.
	ofIteration []string
	isOpenPMD   bool
}

func newAttributeCursor(r *engine.Engine) *attributeCursor {
	return &attributeCursor{r: r, members: r.Members(), current: map[string]variable.Attribute{}}
}

// moveTo goes on to step n, and returns the names that may have a new value.
func (c *attributeCursor) moveTo(n int) (names []string, _ error) {
	for len(c.members) > 1 && c.members[1].FirstStep <= n {
		c.members = c.members[1:]
		clear(c.current)
	}
	changes, err := c.r.AttributesSince(c.unread, engine.AtStep(n))
	own := changes
	if c.unread < n {
		own, _ = c.r.AttributesSince(n, engine.AtStep(n)) // err has any failure
	}
	c.unread = n + 1
	switch {
	case errors.Is(err, engine.ErrDamaged): // a lost step may have changed any of the others
		clear(c.current)
		changes = own
	case err != nil:
		return nil, err
	}
	c.isOpenPMD = c.isOpenPMD || slices.ContainsFunc(changes, func(a variable.Attribute) bool { return a.Name == openPMDVersion })
	hasNewIteration := false
	for _, a := range changes {
		iteration, _ := c.splitIteration(a.Name)
		hasNewIteration = hasNewIteration || iteration != ""
		if iteration == "" && !strings.HasPrefix(a.Name, openPMDBookkeeping) {
			c.current[a.Name] = a
			names = append(names, a.Name)
		}
	}
	if hasNewIteration {
		c.takeIteration(own)
		names = append(names, c.ofIteration...)
	}
	return names, nil
}

// takeIteration is given what a step has brought. A step of several iterations has no one time, nor any other of their attributes.
func (c *attributeCursor) takeIteration(changes []variable.Attribute) {
	for _, name := range c.ofIteration {
		delete(c.current, name)
	}
	c.ofIteration = nil
	found := map[string]variable.Attribute{}
	only := ""
	for _, a := range changes {
		iteration, name := c.splitIteration(a.Name)
		switch {
		case iteration == "":
		case only != "" && iteration != only:
			return
		default:
			only = iteration
			found[name] = a
		}
	}
	for name, a := range found {
		c.current[name] = a
		c.ofIteration = append(c.ofIteration, name)
	}
}

func (c *attributeCursor) splitIteration(name string) (iteration, rest string) {
	if !c.isOpenPMD {
		return "", name
	}
	return physical.SplitIteration(name)
}
