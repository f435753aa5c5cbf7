//go:build !purego

package kernel

import (
	"golang.org/x/sys/cpu"

	"github.com/paso/paso/internal/base/element"
)

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../kernel_amd64.go -pkg kernel

var (
	hasAVX2      = cpu.X86.HasAVX2
	hasVectorCRC = cpu.X86.HasAVX2 && cpu.X86.HasVPCLMULQDQ && cpu.X86.HasPCLMULQDQ && cpu.X86.HasSSE42
)

func update(crc uint32, data []byte) uint32 {
	if hasVectorCRC {
		return updateMixed(crc, data)
	}
	return updateGo(crc, data)
}

// minMax is a switch because data would escape through a table of functions.
func minMax(typ element.Type, data []byte) (lo, hi uint64) {
	if !hasAVX2 || len(data) < 32 {
		return minMaxGo(typ, data)
	}
	switch typ {
	case element.Int8:
		return minMaxInt8(data)
	case element.Int16:
		return minMaxInt16(data)
	case element.Int32:
		return minMaxInt32(data)
	case element.Int64:
		return minMaxInt64(data)
	case element.Uint8:
		return minMaxUint8(data)
	case element.Uint16:
		return minMaxUint16(data)
	case element.Uint32:
		return minMaxUint32(data)
	case element.Uint64:
		return minMaxUint64(data)
	case element.Float32:
		return minMaxFloat32(data)
	default:
		return minMaxFloat64(data)
	}
}

func sumLanes(typ element.Type, sums *lanes, data []byte) {
	if !hasAVX2 {
		sumLanesGo(typ, sums, data)
		return
	}
	switch typ {
	case element.Int8:
		sumInt8(sums, data)
	case element.Int16:
		sumInt16(sums, data)
	case element.Int32:
		sumInt32(sums, data)
	case element.Int64:
		sumInt64(sums, data)
	case element.Uint8:
		sumUint8(sums, data)
	case element.Uint16:
		sumUint16(sums, data)
	case element.Uint32:
		sumUint32(sums, data)
	case element.Uint64:
		sumUint64(sums, data)
	case element.Float32:
		sumFloat32(sums, data)
	default:
		sumFloat64(sums, data)
	}
}

var (
	reverse4 = [16]byte{3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12}
	reverse8 = [16]byte{7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8}
)

func swap(b []byte, size int) {
	if hasAVX2 {
		order := &reverse8
		if size == 4 {
			order = &reverse4
		}
		shuffleAVX2(b, order)
		b = b[len(b)&^63:]
	}
	swapGo(b, size)
}

func plaquette(a, b, c, d *[3][3]complex128) float64 {
	if hasAVX2 && cpu.X86.HasAVX512F {
		return plaquetteAVX512(a, b, c, d)
	}
	if hasAVX2 && cpu.X86.HasFMA {
		return plaquetteAVX2(a, b, c, d)
	}
	return plaquetteGo(a, b, c, d)
}

func widen(dst []float64, src []float32) {
	if n := len(src) &^ 7; hasAVX2 && n > 0 {
		widenAVX2(&dst[0], src)
		dst, src = dst[n:], src[n:]
	}
	convertGo(dst, src)
}

func widenLinks(dst []float64, src []float32) (done bool) {
	if hasAVX2 {
		widenLinksAVX2(&dst[0], src)
	}
	return hasAVX2
}

func narrow(dst []float32, src []float64) {
	if n := len(src) &^ 7; hasAVX2 && n > 0 {
		narrowAVX2(&dst[0], src)
		dst, src = dst[n:], src[n:]
	}
	convertGo(dst, src)
}
