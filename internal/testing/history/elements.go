package history

import (
	"encoding/binary"
	"math"

	"github.com/paso/paso/variable"
)

// float80Bytes is how much of a long double is not padding.
const float80Bytes = 10

// fill gives a placed block random elements, and their statistics.
func (g generator) fill(b *Block, v variable.Info) {
	for i := range b.Box.Size() {
		b.Data = g.appendElement(b.Data, v.Type)
		if !v.Kind.IsValue() && !v.Type.IsOrdered() {
			continue
		}
		x := b.At(v.Type, i)
		if i == 0 || x.Compare(b.Min) < 0 {
			b.Min = x
		}
		if i == 0 || x.Compare(b.Max) > 0 {
			b.Max = x
		}
	}
}

func (g generator) appendElement(data []byte, t variable.Type) []byte {
	le := binary.LittleEndian
	switch t {
	case variable.String:
		return append(data, g.text()...)
	case variable.Float32:
		return le.AppendUint32(data, math.Float32bits(float32(g.real())))
	case variable.Float64:
		return le.AppendUint64(data, math.Float64bits(g.real()))
	case variable.Complex64:
		return g.appendElement(g.appendElement(data, variable.Float32), variable.Float32)
	case variable.Complex128:
		return g.appendElement(g.appendElement(data, variable.Float64), variable.Float64)
	case variable.LongDouble:
		const leadingBit, bias = 1 << 63, 16383
		data = le.AppendUint64(data, g.Uint64()|leadingBit)
		return le.AppendUint64(data, uint64(g.IntN(2)<<15|g.between(bias-2, bias+2)))
	}
	return append(data, le.AppendUint64(nil, g.Uint64())[:t.Size()]...)
}

func (g generator) real() float64 { return math.Ldexp(g.NormFloat64(), g.between(-20, 20)) }

// text may be empty. It has no NUL, which BP5 cannot store.
func (g generator) text() string {
	letters := []rune("abcXYZ019 _/\"\\\n\tßλ水")
	text := make([]rune, g.IntN(20))
	for i := range text {
		text[i] = letters[g.IntN(len(letters))]
	}
	return string(text)
}
