//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../kernel_amd64.go -pkg kernel

var (
	hasAVX2  = cpu.X86.HasAVX2
	hasMixed = cpu.X86.HasAVX2 && cpu.X86.HasVPCLMULQDQ && cpu.X86.HasPCLMULQDQ && cpu.X86.HasSSE42
)

func update(crc uint32, data []byte) uint32 {
	if hasMixed {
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
	switch sums := (*[16]uint64)(sums); n {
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
