package operate

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/paso/paso/internal/kernel"
	"github.com/paso/paso/internal/zfp"
)

// zfpSetting spells a mode as operator.Parse reads it.
func zfpSetting(mode zfp.Mode) string {
	return "zfp:" + zfpLimits[mode.Limit] + "=" + strconv.FormatFloat(mode.Value, 'g', -1, 64)
}

// An interval is the least and the greatest value of a segment, before it is encoded.
type interval struct{ least, greatest float64 }

// intervalOf measures values of type Float32 or Float64.
func intervalOf(t Type, values []byte) interval {
	r := kernel.NewRange(kernel.Number(t))
	r.Add(values)
	ends := r.Append(make([]byte, 0, 16))
	if t == Float32 {
		least := math.Float32frombits(binary.LittleEndian.Uint32(ends))
		greatest := math.Float32frombits(binary.LittleEndian.Uint32(ends[4:]))
		return interval{float64(least), float64(greatest)}
	}
	least := math.Float64frombits(binary.LittleEndian.Uint64(ends))
	greatest := math.Float64frombits(binary.LittleEndian.Uint64(ends[8:]))
	return interval{least, greatest}
}

// withoutExtremes reports of each segment whether an accuracy rules out that it has the least or
// the greatest decoded value. Most segments then need no decoding to find those two.
func withoutExtremes(segments []interval, accuracy float64) []bool {
	all := interval{math.Inf(1), math.Inf(-1)}
	for _, s := range segments {
		all.least = min(all.least, s.least)
		all.greatest = max(all.greatest, s.greatest)
	}
	// Two values can each move by the accuracy. The third part is for rounding.
	margin := 3 * accuracy
	without := make([]bool, len(segments))
	for i, s := range segments {
		without[i] = s.least-all.least > margin && all.greatest-s.greatest > margin
	}
	return without
}
