package gpu

import (
	"cmp"
	"strconv"

	"github.com/paso/paso/internal/device"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/kernel"
	"github.com/paso/paso/internal/raw"
	"github.com/paso/paso/internal/strided"
)

// maxResults is the most blocks in a reduction. It is fixed, so that a sum rounds alike on every card.
const maxResults = 2048

// Sum implements device.Queue.
func (q *Queue) Sum(n kernel.Number, src device.Memory, c strided.Copy) (total kernel.Total, err error) {
	if reaches, err := q.reaches(src); !reaches {
		if err = cmp.Or(err, q.wait()); err == nil {
			total = c.Sum(n, src.Bytes())
		}
		return total, err
	}
	err = q.reduce("sum", n, src, c, 16, func(results []byte) {
		if n >= kernel.Float32 {
			total.Merge(kernel.Sum(kernel.Float64, results))
			return
		}
		for _, sum := range raw.Slice[uint64](results) {
			total.Integer += sum
		}
	})
	return total, err
}

// Range implements device.Queue.
func (q *Queue) Range(n kernel.Number, src device.Memory, c strided.Copy) (kernel.Range, error) {
	bounds := kernel.NewRange(n)
	if reaches, err := q.reaches(src); !reaches {
		if err = cmp.Or(err, q.wait()); err == nil {
			bounds = c.Range(n, src.Bytes())
		}
		return bounds, err
	}
	err := q.reduce("bounds", n, src, c, 2*n.Size(), bounds.Add)
	return bounds, err
}

// reduce hands take the results of each launch, which have the given size.
func (q *Queue) reduce(name string, n kernel.Number, src device.Memory, c strided.Copy, resultSize int, take func([]byte)) error {
	from := src.Address() + uintptr(c.Src)
	if tail := c.Run % widest; len(c.Axes) == 0 && tail > 0 && c.Run > tail {
		body, rest := strided.Copy{Src: c.Src, Run: c.Run - tail}, strided.Copy{Src: c.Src + c.Run - tail, Run: tail}
		return cmp.Or(q.reduce(name, n, src, body, resultSize, take), q.reduce(name, n, src, rest, resultSize, take))
	}
	size := width(0, from, c)
	switch name += strconv.Itoa(int(n)); {
	case n > kernel.Float64 || size < n.Size():
		return errs.Invalid("memory space %v: the elements are not numbers that it has, or are not aligned", q.Device)
	case size == widest:
		name += "wide"
	default:
		size = n.Size()
	}
	if err := q.needBounce(); err != nil {
		return err
	}
	return words(0, from, c, size).inLaunches(0, func(part nest) error {
		l, s := shareOut(part.axes)
		blocks := min(cuts(int(l.turns), threads), maxResults)
		err := cmp.Or(q.launch(name, blocks, threads, q.bounce.Address(), part.src, l, bytesOf(s)), q.wait())
		if err == nil {
			take(q.bounce.Bytes()[:blocks*resultSize])
		}
		return err
	})
}
