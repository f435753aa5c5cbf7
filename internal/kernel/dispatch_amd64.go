//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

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
func minMax(n Number, data []byte) (lo, hi uint64) {
	if !hasAVX2 || len(data) < 32 {
		return minMaxGo(n, data)
	}
	switch n {
	case Int8:
		return minMaxInt8(data)
	case Int16:
		return minMaxInt16(data)
	case Int32:
		return minMaxInt32(data)
	case Int64:
		return minMaxInt64(data)
	case Uint8:
		return minMaxUint8(data)
	case Uint16:
		return minMaxUint16(data)
	case Uint32:
		return minMaxUint32(data)
	case Uint64:
		return minMaxUint64(data)
	case Float32:
		return minMaxFloat32(data)
	default:
		return minMaxFloat64(data)
	}
}

func sumLanes(n Number, sums *lanes, data []byte) {
	if !hasAVX2 {
		sumLanesGo(n, sums, data)
		return
	}
	switch n {
	case Int8:
		sumInt8(sums, data)
	case Int16:
		sumInt16(sums, data)
	case Int32:
		sumInt32(sums, data)
	case Int64:
		sumInt64(sums, data)
	case Uint8:
		sumUint8(sums, data)
	case Uint16:
		sumUint16(sums, data)
	case Uint32:
		sumUint32(sums, data)
	case Uint64:
		sumUint64(sums, data)
	case Float32:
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

func narrow(dst []float32, src []float64) {
	if n := len(src) &^ 7; hasAVX2 && n > 0 {
		narrowAVX2(&dst[0], src)
		dst, src = dst[n:], src[n:]
	}
	convertGo(dst, src)
}
