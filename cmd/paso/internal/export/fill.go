package export

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

func (s *source) refuseHoles(step int) error {
	return s.refuse("has cells that no block covers in step %d of %s; "+
		"give them a value with --fill, or leave them out with --box (bpls -D lists the blocks)", step, s.r.Name())
}

// fillWith returns the selector that gives unwritten cells the number of --fill.
func (s *source) fillWith(text string) (engine.Selector, error) {
	fill, ok := parseFill(text, s.Type)
	if !ok {
		return fill, s.refuse("has unwritten cells, and --fill %s does not suit its type, %v (0 suits all)", text, s.Type)
	}
	return fill, nil
}

// parseFill returns the selector that fills with a number, if that can be an element of type t.
func parseFill(text string, t variable.Type) (fill engine.Selector, ok bool) {
	var bits uint64
	var err error
	switch t {
	case variable.Int8, variable.Int16, variable.Int32, variable.Int64, variable.Char:
		var n int64
		n, err = strconv.ParseInt(text, 10, 8*t.Size())
		bits = uint64(n)
	case variable.Uint8, variable.Uint16, variable.Uint32, variable.Uint64:
		bits, err = strconv.ParseUint(text, 10, 8*t.Size())
	case variable.Float32, variable.Complex64:
		var x float64
		x, err = strconv.ParseFloat(text, 32)
		bits = uint64(math.Float32bits(float32(x)))
	case variable.Float64, variable.Complex128:
		var x float64
		x, err = strconv.ParseFloat(text, 64)
		bits = math.Float64bits(x)
	case variable.String:
		return engine.SkipUnwritten(), text == "0" // which leaves it empty
	default:
		return engine.Fill(byte(0)), text == "0"
	}
	element := make([]byte, t.Size())
	copy(element, binary.LittleEndian.AppendUint64(nil, bits))
	return engine.Fill(variable.NewValue(t, element)), err == nil
}
