package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// LatestAttribute is Attribute as of the end of the last member of a series that has it.
func (c *Catalog) LatestAttribute(ctx context.Context, name string) (variable.Attribute, error) {
	for _, m := range slices.Backward(c.Members()) {
		if m.Steps == 0 {
			continue
		}
		if a, err := c.Attribute(ctx, name, m.FirstStep+m.Steps-1); !errors.Is(err, errs.ErrNotFound) {
			return a, err
		}
	}
	return variable.Attribute{}, notDefinedBy(c.Len() - 1)
}

// LatestAttributes is Attributes for all members of a series, with the values that LatestAttribute gives.
func (c *Catalog) LatestAttributes(ctx context.Context, first int) ([]variable.Attribute, error) {
	latest := map[string]variable.Attribute{}
	var damage error
	for _, m := range c.Members() {
		last := m.FirstStep + m.Steps - 1
		if m.Steps == 0 || last < first {
			continue
		}
		attributes, err := c.Attributes(ctx, first, last)
		if err != nil && !errors.Is(err, errs.ErrDamaged) {
			return nil, err
		}
		damage = cmp.Or(damage, err)
		for _, a := range attributes {
			latest[a.Name] = a
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b variable.Attribute) int { return cmp.Compare(a.Name, b.Name) }), damage
}
