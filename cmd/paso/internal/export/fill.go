package export

import (
	"context"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/paso/paso/cmd/paso/internal/holes"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// getFilled is get for cells of which some were never written.
func (s *source) getFilled(ctx context.Context, selectors []engine.Selector, extents []int, fill string) error {
	element, ok := parseElement(fill, s.Info)
	if !ok {
		return s.refuse("has unwritten cells, and --fill %s does not suit its type, %v (0 suits all)", fill, s.Type)
	}
	unwritten, err := s.bytes.Unwritten(selectors...)
	if err == nil {
		err = s.get(ctx, append(selectors, engine.Fill(byte(0))), extents)
	}
	if err != nil {
		return err
	}
	holes.Fill(s.data, extents, unwritten, element...)
	return nil
}

// parseElement returns the bytes of a number as an element of a variable, if it can be one.
func parseElement(text string, info variable.Info) (element []byte, ok bool) {
	var bits uint64
	var err error
	switch t := info.Type; t {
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
	default:
		if text != "0" {
			return nil, false
		}
	}
	element = make([]byte, info.ElementSize())
	copy(element, binary.LittleEndian.AppendUint64(nil, bits))
	return element, err == nil
}

// refuseHoles stands in for the engine's error, whose advice is for Go programs.
func (s *source) refuseHoles(step int) error {
	return s.refuse("has cells that no block covers in step %d of %s; give them a value with --fill, or leave them out with --box (bpls -D lists the blocks)", step, s.r.Name())
}
