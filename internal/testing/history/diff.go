package history

import (
	"fmt"
	"slices"

	"github.com/paso/paso/variable"
)

// Diff describes the first thing in which got differs from h, or returns nil.
//
// It compares what a reader can see: variables, blocks, statistics and the
// attributes of each step, but not flushes or the writer's order of axes.
func (h History) Diff(got History) error {
	if len(got.Steps) != len(h.Steps) {
		return differs("steps", len(got.Steps), len(h.Steps))
	}
	for i, step := range h.Steps {
		if err := diffVariables(got.Steps[i].Variables, step.Variables); err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
		if err := diffAttributes(got.Attributes(i), h.Attributes(i)); err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
	}
	return nil
}

func differs[T any](what string, got, want T) error {
	return fmt.Errorf("%s: got %v, want %v", what, got, want)
}

func diffNames[T any](what string, got, want []T, name func(T) string) error {
	var names [2][]string
	for i, list := range [][]T{got, want} {
		for _, x := range list {
			names[i] = append(names[i], name(x))
		}
	}
	if !slices.Equal(names[0], names[1]) {
		return fmt.Errorf("%s: got %q, want %q", what, names[0], names[1])
	}
	return nil
}

func diffVariables(got, want []Variable) error {
	if err := diffNames("variables", got, want, func(v Variable) string { return v.Name }); err != nil {
		return err
	}
	for i, v := range want {
		if err := diffVariable(got[i], v); err != nil {
			return fmt.Errorf("variable %q: %w", v.Name, err)
		}
	}
	return nil
}

func diffVariable(got, want Variable) error {
	switch {
	case got.Kind != want.Kind:
		return differs("kind", got.Kind, want.Kind)
	case got.StoredType() != want.StoredType():
		return differs("type", got.Type, want.Type)
	case !slices.Equal(got.Shape, want.Shape):
		return differs("shape", got.Shape, want.Shape)
	case got.JoinedAxis != want.JoinedAxis:
		return differs("joined axis", got.JoinedAxis, want.JoinedAxis)
	case len(got.Blocks) != len(want.Blocks):
		return differs("blocks", len(got.Blocks), len(want.Blocks))
	}
	for i, b := range want.Blocks {
		if err := diffBlock(want.Type, got.Blocks[i], b); err != nil {
			return fmt.Errorf("block %d: %w", i, err)
		}
	}
	return nil
}

// StoredType allows for BP5 having no way to tell a single char from an int8.
func (v Variable) StoredType() variable.Type {
	if v.Type == variable.Char && v.Kind.IsValue() {
		return variable.Int8
	}
	return v.Type
}

func diffBlock(t variable.Type, got, want Block) error {
	switch {
	case got.Writer != want.Writer:
		return differs("writer", got.Writer, want.Writer)
	case !slices.Equal(got.Box.Start, want.Box.Start), !slices.Equal(got.Box.Count, want.Box.Count):
		return differs("box", got.Box, want.Box)
	case !sameValue(got.Min, want.Min):
		return differs("min", got.Min, want.Min)
	case !sameValue(got.Max, want.Max):
		return differs("max", got.Max, want.Max)
	}
	return DiffData(t, got.Data, want.Data)
}

func sameValue(a, b variable.Value) bool {
	return a.IsValid() == b.IsValid() && DiffData(a.Type(), a.Bytes(), b.Bytes()) == nil
}

// DiffData is Diff for elements of type t. It ignores the padding of a long double.
func DiffData(t variable.Type, got, want []byte) error {
	if len(got) != len(want) {
		return differs("bytes", len(got), len(want))
	}
	for i := range want {
		padding := t == variable.LongDouble && i%t.Size() >= float80Bytes
		if got[i] != want[i] && !padding {
			end := min(i+16, len(want))
			return fmt.Errorf("from byte %d: got %x, want %x", i, got[i:end], want[i:end])
		}
	}
	return nil
}

func diffAttributes(got, want []variable.Attribute) error {
	if err := diffNames("attributes", got, want, func(a variable.Attribute) string { return a.Name }); err != nil {
		return err
	}
	for i, w := range want {
		g := got[i]
		sameData := DiffData(w.Type, g.Data, w.Data) == nil
		if g.Type != w.Type || g.IsArray != w.IsArray || !sameData || !slices.Equal(g.Strings, w.Strings) {
			return differs("attribute", g, w)
		}
	}
	return nil
}
