package gpu

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/machine/strided"
)

// maxResults is the most blocks in a reduction. It is fixed, so that a sum rounds alike on every card.
const maxResults = 2048

// Sum implements device.Queue.
func (q *Queue) Sum(typ element.Type, src device.Memory, c strided.Copy) (total kernel.Total, err error) {
	if !q.reaches(src) {
		if err = cmp.Or(q.checkSpace(src), q.wait()); err == nil {
			total = c.Sum(typ, src.Bytes())
		}
		return total, err
	}
	err = q.reduce("sum", typ, src, c, 16, func(results []byte) {
		if typ >= element.Float32 {
			total.Merge(kernel.Sum(element.Float64, results))
			return
		}
		for _, sum := range raw.Slice[uint64](results) {
			total.Integer += sum
		}
	})
	return total, err
}

// Range implements device.Queue.
func (q *Queue) Range(typ element.Type, src device.Memory, c strided.Copy) (kernel.Range, error) {
	bounds := kernel.NewRange(typ)
	if !q.reaches(src) {
		err := cmp.Or(q.checkSpace(src), q.wait())
		if err == nil {
			bounds = c.Range(typ, src.Bytes())
		}
		return bounds, err
	}
	err := q.reduce("bounds", typ, src, c, 2*typ.Size(), bounds.Add)
	return bounds, err
}

// reduce hands take the results of all blocks, which have the given size. It waits
// only when it must: that takes a tenth of the time of reading 512 MiB.
func (q *Queue) reduce(name string, typ element.Type, src device.Memory, c strided.Copy, resultSize int, take func([]byte)) error {
	if typ > element.Float64 || accessWidth(0, src.Address()+uintptr(c.Src), c) < typ.Size() {
		return errs.Invalid("memory space %v: the elements are not aligned, or are of a type that the device cannot reduce", q.Device)
	}
	if err := q.allocateBounce(); err != nil {
		return err
	}
	used := 0
	collect := func() error {
		err := q.wait()
		if err == nil {
			take(q.bounce.Bytes()[:used])
		}
		used = 0
		return err
	}
	for _, piece := range splitAtAlignment(src.Address(), c, typ) {
		from := src.Address() + uintptr(piece.Src)
		name := name + strconv.Itoa(int(typ))
		size := typ.Size()
		if accessWidth(0, from, piece) == widest {
			name += "wide"
			size = widest
		}
		err := words(0, from, piece, size).inLaunches(0, func(part nest) error {
			l, s := shareOut(part.axes)
			blocks := min(divideUp(int(l.turns), threads), maxResults)
			err := q.launch(name, blocks, threads, q.bounce.Address()+uintptr(used), part.src, l, bytesOf(s))
			used += blocks * resultSize
			if err == nil && used+maxResults*resultSize > bounceSize {
				return collect()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return collect()
}

// splitAtAlignment cuts the ends off a long run, so that a wide kernel can read the rest, which comes first.
func splitAtAlignment(base uintptr, c strided.Copy, typ element.Type) []strided.Copy {
	const long = 1 << 16
	head := int(-(base + uintptr(c.Src)) % widest)
	if len(c.Axes) > 0 || c.Run < long || typ >= element.Float32 && head%(2*typ.Size()) != 0 { // that could split a complex number
		return []strided.Copy{c}
	}
	body := (c.Run - head) &^ (widest - 1)
	pieces := []strided.Copy{{Src: c.Src + head, Run: body}, {Src: c.Src, Run: head}, {Src: c.Src + head + body, Run: c.Run - head - body}}
	return slices.DeleteFunc(pieces, func(piece strided.Copy) bool { return piece.Run == 0 })
}
