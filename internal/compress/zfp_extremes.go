package compress

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/compress/zfp"
	"github.com/paso/paso/internal/machine/kernel"
)

// zfpSetting spells a mode as operator.Parse reads it.
func zfpSetting(mode zfp.Mode) string {
	return "zfp:" + zfpLimits[mode.Limit] + "=" + strconv.FormatFloat(mode.Value, 'g', -1, 64)
}

// An interval is the least and the greatest value of a segment, before it is encoded.
type interval struct{ least, greatest float64 }

// intervalOf measures values of type Float32 or Float64.
func intervalOf(t element.Type, values []byte) interval {
	r := kernel.NewRange(t)
	r.Add(values)
	ends := r.Append(make([]byte, 0, 16))
	if t == element.Float32 {
		least := math.Float32frombits(binary.LittleEndian.Uint32(ends))
		greatest := math.Float32frombits(binary.LittleEndian.Uint32(ends[4:]))
		return interval{float64(least), float64(greatest)}
	}
	least := math.Float64frombits(binary.LittleEndian.Uint64(ends))
	greatest := math.Float64frombits(binary.LittleEndian.Uint64(ends[8:]))
	return interval{least, greatest}
}

// withoutExtremes reports of each segment whether a mode's largest error rules out that it has the least or
// the greatest decoded value. Most segments then need no decoding to find those two.
func withoutExtremes(segments []interval, mode zfp.Mode) []bool {
	all := interval{math.Inf(1), math.Inf(-1)}
	for _, s := range segments {
		all.least = min(all.least, s.least)
		all.greatest = max(all.greatest, s.greatest)
	}
	// Two values can each move by that error. The third part is for rounding.
	margin := 3 * largestError(mode, max(-all.least, all.greatest))
	without := make([]bool, len(segments))
	for i, s := range segments {
		without[i] = s.least-all.least > margin && all.greatest-s.greatest > margin
	}
	return without
}

// largestError bounds what ZFP does to floats of at most the given magnitude. At a fixed rate there is no bound.
func largestError(mode zfp.Mode, magnitude float64) float64 {
	if mode.Limit == zfp.Accuracy {
		return mode.Value
	}
	// With up to three axes, all planes but 8 make a value's leading bits right. Beyond
	// 16 bits, or near the smallest float32, rounding may spoil that. See zfp's surelyAccurate.
	rightBits := min(int(mode.Value)-8, 16)
	if mode.Limit != zfp.Precision || rightBits < 2 || magnitude < 0x1p-40 {
		return math.Inf(1)
	}
	return math.Ldexp(2*magnitude, -rightBits)
}
