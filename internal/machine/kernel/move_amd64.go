//go:build !purego

package kernel

import "unsafe"

const (
	vector = 32 // bytes in a YMM register
	lane   = 16
	line   = 64 // bytes in a cache line

	// The hardware does not foresee a jump to the next row, so these are prefetched.
	rowsAhead  = 16   // of the source of a transpose
	bytesAhead = 2048 // of the source of a stream
	endsAhead  = 4    // rows of a stream's destination, for the lines that they only partly fill
)

func transpose(dst, src Rows, rows, columns, size int) {
	if !hasAVX2 || size != 2 && size != 4 && size != 8 && size != 16 || rows*size < vector || columns*size < lane {
		transposeGo(dst, src, rows, columns, size)
		return
	}
	to, from := dst.first(columns, rows*size), src.first(rows, columns*size)
	// Where the sides are not whole strips and lanes, the last overlaps the one before.
	height := vector / size
	lastLane := columns - lane/size
	ahead := rowsAhead * src.Step
	for i := 0; i < rows; i += height {
		row := min(i, rows-height)
		to, from := unsafe.Add(to, row*size), unsafe.Add(from, row*src.Step)
		transposeStrip(size, (*byte)(to), (*byte)(from), dst.Step, src.Step, columns*size/lane, ahead)
		if columns*size%lane != 0 {
			to, from = unsafe.Add(to, lastLane*dst.Step), unsafe.Add(from, lastLane*size)
			transposeStrip(size, (*byte)(to), (*byte)(from), dst.Step, src.Step, 1, ahead)
		}
	}
}

func transposeStrip(size int, dst, src *byte, dstStep, srcStep, lanes, ahead int) {
	switch size {
	case 2:
		transposeStrip2(dst, src, dstStep, srcStep, lanes, ahead)
	case 4:
		transposeStrip4(dst, src, dstStep, srcStep, lanes, ahead)
	case 8:
		transposeStrip8(dst, src, dstStep, srcStep, lanes, ahead)
	default:
		transposeStrip16(dst, src, dstStep, srcStep, lanes, ahead)
	}
}

func streamRows(dst, src Rows, count, size int) {
	if !hasAVX2 || size < 4*line {
		CopyRows(dst, src, count, size)
		return
	}
	ahead := bytesAhead
	if size <= ahead {
		ahead = ahead / size * src.Step
	}
	for i := range count {
		to, from := dst.Data[i*dst.Step:][:size], src.Data[i*src.Step:][:size]
		head := int(-uintptr(unsafe.Pointer(&to[0])) % line)
		tail := head + (size-head)&-line
		if i+endsAhead < count && (head > 0 || tail < size) {
			later := (i + endsAhead) * dst.Step
			prefetch(&dst.Data[later], &dst.Data[later+size-1])
		}
		copy(to[:head], from)
		streamLines(&to[head], from[head:tail], ahead)
		copy(to[tail:], from[tail:])
	}
	fence()
}
