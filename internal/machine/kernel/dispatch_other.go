//go:build !amd64 || purego

package kernel

import "github.com/paso/paso/internal/base/element"

func minMax(typ element.Type, data []byte) (lo, hi uint64) { return minMaxGo(typ, data) }

func update(crc uint32, data []byte) uint32 { return updateGo(crc, data) }

func sumLanes(typ element.Type, sums *lanes, data []byte) { sumLanesGo(typ, sums, data) }

func transpose(dst, src Rows, rows, columns, size int) { transposeGo(dst, src, rows, columns, size) }

func streamRows(dst, src Rows, count, size int) { CopyRows(dst, src, count, size) }

func swap(b []byte, size int) { swapGo(b, size) }

func plaquette(a, b, c, d *[3][3]complex128) float64 { return plaquetteGo(a, b, c, d) }

func widen(dst []float64, src []float32) { convertGo(dst, src) }

func widenLinks([]float64, []float32) (done bool) { return false }

func prefetchLines([]byte) {}

func narrow(dst []float32, src []float64) { convertGo(dst, src) }

func splitPlanesFast([][]byte, []byte) (done int) { return 0 }

func joinPlanesFast([][]byte, []byte) (done int) { return 0 }

func transposeBitsFast([]byte) (done int) { return 0 }
