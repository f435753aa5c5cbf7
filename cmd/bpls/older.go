package main

import (
	"context"
	"math/cmplx"
	"strings"

	"github.com/paso/paso/variable"
)

// isOlder reports whether the format is BP4 or BP3. ADIOS2 lists those with other code, and a little differently.
func (d *dataset) isOlder() bool {
	return d.about.Format == "BP4" || d.about.Format == "BP3"
}

func (d *dataset) isOfADIOS1() bool { return d.isOlder() && strings.HasPrefix(d.about.Release, "1.") }

// olderBounds returns what ADIOS2 shows for min and max of a type that has no order:
// empty strings, and the complex numbers of the least and the greatest modulus.
func (e *entry) olderBounds(ctx context.Context) (least, greatest variable.Value, err error) {
	if e.Type == variable.String {
		empty := variable.NewValue(variable.String, nil)
		return empty, empty, nil
	}
	modulus := func(v variable.Value) float64 { return cmplx.Abs(v.Complex128()) }
	for _, step := range e.Steps {
		blocks, err := e.blocks(ctx, step)
		if err != nil {
			return variable.Value{}, variable.Value{}, err
		}
		if e.Kind == variable.GlobalValue {
			blocks = blocks[:1]
		}
		for _, block := range blocks {
			if !block.Min.IsValid() {
				continue
			}
			if !least.IsValid() || modulus(block.Min) < modulus(least) {
				least = block.Min
			}
			if !greatest.IsValid() || modulus(block.Max) > modulus(greatest) {
				greatest = block.Max
			}
		}
	}
	return least, greatest, nil
}
