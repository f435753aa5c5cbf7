package kernel

import "unsafe"

// Rows is where a number of rows lie: from the start of Data, Step bytes apart.
type Rows struct {
	Data []byte
	Step int
}

// first panics unless there are count rows of the given size, and points to the first.
func (r Rows) first(count, size int) unsafe.Pointer {
	_, _ = r.Data[(count-1)*r.Step], r.Data[(count-1)*r.Step+size-1]
	return unsafe.Pointer(&r.Data[0])
}

// CopyRows copies count rows of size bytes. Neither number is 0, and the rows
// do not overlap. Up to 32 bytes a row is a few plain moves, which a call of
// memmove would cost several times over.
func CopyRows(dst, src Rows, count, size int) {
	to, from := dst.first(count, size), src.first(count, size)
	switch {
	case size == 1:
		moveOne[uint8](to, from, dst.Step, src.Step, count)
	case size == 2:
		moveOne[uint16](to, from, dst.Step, src.Step, count)
	case size == 4:
		moveOne[uint32](to, from, dst.Step, src.Step, count)
	case size == 8:
		moveOne[uint64](to, from, dst.Step, src.Step, count)
	case size == 16:
		moveOne[[16]byte](to, from, dst.Step, src.Step, count)
	case size < 4:
		moveTwo[uint16](to, from, dst.Step, src.Step, count, size-2)
	case size < 8:
		moveTwo[uint32](to, from, dst.Step, src.Step, count, size-4)
	case size < 16:
		moveTwo[uint64](to, from, dst.Step, src.Step, count, size-8)
	case size <= 32:
		moveTwo[[16]byte](to, from, dst.Step, src.Step, count, size-16)
	default:
		for i := range count {
			copy(dst.Data[i*dst.Step:][:size], src.Data[i*src.Step:][:size])
		}
	}
}

// moveOne copies rows that are one W each. Inlined, it would run out of registers.
//
//go:noinline
func moveOne[W any](dst, src unsafe.Pointer, dstStep, srcStep, count int) {
	for ; count > 4; count -= 4 { // leaves a row, so that no pointer passes the end
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStep)) = *(*W)(unsafe.Add(src, srcStep))
		dst, src = unsafe.Add(dst, 2*dstStep), unsafe.Add(src, 2*srcStep)
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStep)) = *(*W)(unsafe.Add(src, srcStep))
		dst, src = unsafe.Add(dst, 2*dstStep), unsafe.Add(src, 2*srcStep)
	}
	for i := range count {
		*(*W)(unsafe.Add(dst, i*dstStep)) = *(*W)(unsafe.Add(src, i*srcStep))
	}
}

// moveTwo copies rows that are covered by a W at their start and one at second.
//
//go:noinline
func moveTwo[W any](dst, src unsafe.Pointer, dstStep, srcStep, count, second int) {
	row := func(dst, src unsafe.Pointer) {
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, second)) = *(*W)(unsafe.Add(src, second))
	}
	for ; count > 2; count -= 2 {
		row(dst, src)
		dst, src = unsafe.Add(dst, dstStep), unsafe.Add(src, srcStep)
		row(dst, src)
		dst, src = unsafe.Add(dst, dstStep), unsafe.Add(src, srcStep)
	}
	row(dst, src)
	if count == 2 {
		row(unsafe.Add(dst, dstStep), unsafe.Add(src, srcStep))
	}
}

// StreamRows is CopyRows for a destination too large to stay in the cache. It
// saves reading each line of it before writing.
func StreamRows(dst, src Rows, count, size int) { streamRows(dst, src, count, size) }

// Transpose copies element j of row i of src to element i of row j of dst. src
// has rows by columns elements of size bytes. None of the three is 0.
func Transpose(dst, src Rows, rows, columns, size int) { transpose(dst, src, rows, columns, size) }

// transposeGo copies along the longer side, a stretch at a time, so that the
// lines that it strides over are still cached when it comes back for more.
func transposeGo(dst, src Rows, rows, columns, size int) {
	const stretch = 256
	dstAlong, dstAcross := dst.Step, size
	srcAlong, srcAcross := size, src.Step
	if rows > columns {
		rows, columns = columns, rows
		dstAlong, dstAcross = dstAcross, dstAlong
		srcAlong, srcAcross = srcAcross, srcAlong
	}
	for j := 0; j < columns; j += stretch {
		for i := range rows {
			to, from := dst.Data[i*dstAcross+j*dstAlong:], src.Data[i*srcAcross+j*srcAlong:]
			CopyRows(Rows{to, dstAlong}, Rows{from, srcAlong}, min(stretch, columns-j), size)
		}
	}
}
