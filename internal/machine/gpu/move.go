package gpu

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// reaches reports whether the device's kernels can use m.
func (q *Queue) reaches(m device.Memory) bool { return m.Driver() == device.Driver(q.Device) }

// checkSpace refuses memory that neither this device nor the host can use.
func (q *Queue) checkSpace(m device.Memory) error {
	if q.reaches(m) || m.OnHost() {
		return nil
	}
	return errs.Invalid("a stream of %v cannot work on a buffer on %v", q.Device, m.Region().Space)
}

// Move implements device.Queue. A copy with plain host memory is finished when it returns.
func (q *Queue) Move(dst, src device.Memory, c strided.Copy) error {
	if err := cmp.Or(q.checkSpace(dst), q.checkSpace(src)); err != nil {
		return err
	}
	reachesDst, reachesSrc := q.reaches(dst), q.reaches(src)
	to, from := dst.Address()+uintptr(c.Dst), src.Address()+uintptr(c.Src)
	switch {
	case !reachesDst && !reachesSrc:
		err := q.wait()
		if err == nil {
			c.Move(dst.Bytes(), src.Bytes())
		}
		return err
	case c.Size() == c.Run && reachesDst && reachesSrc:
		return q.copy(to, from, c.Run)
	case c.Size() == c.Run:
		defer runtime.KeepAlive([2]device.Memory{dst, src})
		return cmp.Or(q.copy(to, from, c.Run), q.wait())
	case reachesDst && reachesSrc:
		return q.strided(to, from, c)
	}
	return q.bounced(dst, src, c)
}

func (q *Queue) copy(dst, src uintptr, size int) error {
	if q.Device.vendor == HIP {
		return q.Device.call(fnMemcpy, dst, src, uintptr(size), hipMemcpyDefault, q.stream)
	}
	return q.Device.call(fnMemcpy, dst, src, uintptr(size), q.stream)
}

// bounced packs pieces of a copy into pinned memory on one side, and unpacks them on the other.
func (q *Queue) bounced(dst, src device.Memory, c strided.Copy) error {
	if c.Size() > bounceSize {
		first, second := halve(c)
		if err := q.Move(dst, src, first); err != nil {
			return err
		}
		return q.Move(dst, src, second)
	}
	if err := cmp.Or(q.allocateBounce(), q.wait()); err != nil {
		return err
	}
	pack, unpack := strided.Copy{Src: c.Src, Run: c.Run}, strided.Copy{Dst: c.Dst, Run: c.Run}
	for _, a := range c.Axes {
		size := pack.Size()
		pack.Wrap(strided.Axis{Count: a.Count, Src: a.Src, Dst: size})
		unpack.Wrap(strided.Axis{Count: a.Count, Src: size, Dst: a.Dst})
	}
	if q.reaches(dst) {
		pack.Move(q.bounce.Bytes(), src.Bytes())
		return cmp.Or(q.Move(dst, q.bounce, unpack), q.wait())
	}
	err := cmp.Or(q.Move(q.bounce, src, pack), q.wait())
	if err == nil {
		unpack.Move(dst.Bytes(), q.bounce.Bytes())
	}
	return err
}

// halve cuts a copy along its outermost loop that has more than one turn.
func halve(c strided.Copy) (first, second strided.Copy) {
	c.Axes = slices.DeleteFunc(slices.Clone(c.Axes), func(a strided.Axis) bool { return a.Count == 1 })
	first = c
	second = c.Clone()
	last := len(c.Axes) - 1
	outer := c.Axes[last]
	half := outer.Count / 2
	first.Axes[last].Count = half
	second.Axes[last].Count = outer.Count - half
	second.Src, second.Dst = c.Src+half*outer.Src, c.Dst+half*outer.Dst
	return first, second
}

// minTileSide is the least side of a plane for which tiles pay.
const minTileSide = 8

func (q *Queue) strided(dst, src uintptr, c strided.Copy) error {
	size := accessWidth(dst, src, c)
	across := slices.IndexFunc(c.Axes, func(a strided.Axis) bool { return a.Src == size })
	suitsTiles := func(a strided.Axis) bool { return a.Count >= minTileSide && a.Count <= maxTurns }
	isTranspose := size == c.Run && c.Axes[0].Dst == size && across > 0
	if isTranspose && suitsTiles(c.Axes[0]) && suitsTiles(c.Axes[across]) {
		return q.transpose(dst, src, c, across)
	}
	name := "move" + strconv.Itoa(size)
	return words(dst, src, c, size).inLaunches(0, func(n nest) error {
		l, s := shareOut(n.axes)
		return q.launch(name, divideUp(int(l.turns), threads), threads, n.dst, n.src, l, bytesOf(s))
	})
}

// tiling is the shape of a kernel that transposes.
type tiling struct{ rows, columns, blockThreads int }

// mostTiles is for one launch, in which HIP allows fewer than 2^32 threads.
func (t tiling) mostTiles() int { return math.MaxUint32 / t.blockThreads }

// tilings agrees with kernels.cu. A wide kernel moves wideWords words at a time.
var tilings = map[string]tiling{
	"transpose1": {64, 64, 256}, "transpose1wide": {128, 128, 256},
	"transpose2": {128, 64, 256}, "transpose2wide": {128, 64, 256},
	"transpose4": {128, 64, 512}, "transpose4wide": {64, 64, 256},
	"transpose8": {64, 32, 256}, "transpose16": {32, 32, 256},
}

const wideWords = 4

// transpose is for a copy of single words whose first loop is contiguous in the destination, and another in the source.
func (q *Queue) transpose(dst, src uintptr, c strided.Copy, across int) error {
	rows := c.Axes[0]
	columns := c.Axes[across]
	outer := slices.Concat(c.Axes[1:across], c.Axes[across+1:])
	name := "transpose" + strconv.Itoa(c.Run)
	lines := strided.Copy{Run: (rows.Count | columns.Count) * c.Run, Axes: append(outer, strided.Axis{Src: rows.Src, Dst: columns.Dst})}
	if accessWidth(dst, src, lines) >= wideWords*c.Run {
		name += "wide"
	}
	t := tilings[name]
	tiles := func(a strided.Axis, side int) strided.Axis {
		return strided.Axis{Count: divideUp(a.Count, side), Src: side * a.Src, Dst: side * a.Dst}
	}
	p := plane{int64(rows.Src), int64(columns.Dst), uint32(rows.Count), uint32(columns.Count)}
	// Tiles go in the destination's order: in the source's, odd shapes were up to 40% slower.
	axes := append([]strided.Axis{tiles(rows, t.rows), tiles(columns, t.columns)}, outer...)
	return nest{dst, src, axes}.inParts(2, t.mostTiles(), func(n nest) error {
		l := loopsOf(n.axes)
		return q.launch(name, int(l.turns), t.blockThreads, n.dst, n.src, l, bytesOf(&p))
	})
}
