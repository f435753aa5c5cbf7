package main

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/paso/paso/variable"
)

// finiteLimits has the least and the greatest finite number of a type.
var finiteLimits = map[variable.Type][2]variable.Value{
	variable.Float32: {float32Value(-math.MaxFloat32), float32Value(math.MaxFloat32)},
	variable.Float64: {float64Value(-math.MaxFloat64), float64Value(math.MaxFloat64)},
}

func float32Value(x float32) variable.Value {
	return variable.NewValue(variable.Float32, binary.LittleEndian.AppendUint32(nil, math.Float32bits(x)))
}

func float64Value(x float64) variable.Value {
	return variable.NewValue(variable.Float64, binary.LittleEndian.AppendUint64(nil, math.Float64bits(x)))
}

// bounds returns what ADIOS2 shows for the min and max of a variable of an ordered type.
func (e *entry) bounds(ctx context.Context) (least, greatest variable.Value, err error) {
	least, greatest = e.shownBounds(e.Min, e.Max)
	if _, isFloat := finiteLimits[e.Type]; !isFloat || !e.data.isOlder() {
		return least, greatest, nil
	}
	// In these formats it starts from the first block's, and no number replaces a NaN.
	blocks, err := e.blocks(ctx, e.Steps[0])
	if len(blocks) > 0 && blocks[0].Min.IsValid() && blocks[0].Min.IsNaN() {
		return blocks[0].Min, blocks[0].Max, err
	}
	return least, greatest, err
}

// shownBounds returns what ADIOS2 shows for a recorded min and max.
func (e *entry) shownBounds(least, greatest variable.Value) (variable.Value, variable.Value) {
	switch {
	case !least.IsValid() && e.data.isOfADIOS1():
		zero := variable.NewValue(e.Type, make([]byte, e.Type.Size()))
		return zero, zero
	case !least.IsValid() || e.data.isOlder() || isFinite(least) && isFinite(greatest):
		return least, greatest
	}
	limits, isFloat := finiteLimits[least.Type()]
	if !isFloat {
		return least, greatest
	}
	// In BP5 it starts from the limits, the wrong way round, and compares both numbers with each.
	low := limits[1]
	high := limits[0]
	for _, bound := range []variable.Value{least, greatest} {
		if bound.Float64() < low.Float64() {
			low = bound
		}
		if bound.Float64() > high.Float64() {
			high = bound
		}
	}
	return low, high
}

func isFinite(v variable.Value) bool {
	isFloat := v.Type() == variable.Float32 || v.Type() == variable.Float64
	return !isFloat || math.Abs(v.Float64()) <= math.MaxFloat64
}
