//go:build !amd64 || purego

package kernel

func minMax(n Number, data []byte) (lo, hi uint64) { return minMaxGo(n, data) }

func update(crc uint32, data []byte) uint32 { return updateGo(crc, data) }
