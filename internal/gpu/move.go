package gpu

import (
	"cmp"
	"runtime"
	"slices"
	"strconv"

	"github.com/paso/paso/internal/device"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/strided"
)

// reaches reports whether the device's kernels can use m. If not, the host can.
func (q *Queue) reaches(m device.Memory) (bool, error) {
	if m.Driver() == device.Driver(q.Device) || m.OnHost() {
		return m.Driver() == device.Driver(q.Device), nil
	}
	return false, errs.Invalid("a stream of %v cannot work on a buffer on %v", q.Device, m.Region().Space)
}

// Move implements device.Queue. A copy with plain host memory is finished when it returns.
func (q *Queue) Move(dst, src device.Memory, c strided.Copy) error {
	reachesDst, dstErr := q.reaches(dst)
	reachesSrc, srcErr := q.reaches(src)
	to, from := dst.Address()+uintptr(c.Dst), src.Address()+uintptr(c.Src)
	switch err := cmp.Or(dstErr, srcErr); {
	case err != nil:
		return err
	case !reachesDst && !reachesSrc:
		if err = q.wait(); err == nil {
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
	return q.bounced(dst, src, c, reachesDst)
}

func (q *Queue) copy(dst, src uintptr, size int) error {
	if q.Device.vendor == HIP {
		return q.Device.call(fnMemcpy, dst, src, uintptr(size), hipMemcpyDefault, q.stream)
	}
	return q.Device.call(fnMemcpy, dst, src, uintptr(size), q.stream)
}

// bounced packs pieces of a copy into pinned memory on one side, and unpacks them on the other.
func (q *Queue) bounced(dst, src device.Memory, c strided.Copy, toDevice bool) error {
	if c.Size() > bounceSize {
		first, second := halve(c)
		if err := q.Move(dst, src, first); err != nil {
			return err
		}
		return q.Move(dst, src, second)
	}
	if err := cmp.Or(q.needBounce(), q.wait()); err != nil {
		return err
	}
	pack, unpack := strided.Copy{Src: c.Src, Run: c.Run}, strided.Copy{Dst: c.Dst, Run: c.Run}
	for _, a := range c.Axes {
		size := pack.Size()
		pack.Wrap(strided.Axis{Count: a.Count, Src: a.Src, Dst: size})
		unpack.Wrap(strided.Axis{Count: a.Count, Src: size, Dst: a.Dst})
	}
	if toDevice {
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
	first, second = c, c.Clone()
	last := len(c.Axes) - 1
	outer := c.Axes[last]
	half := outer.Count / 2
	first.Axes[last].Count, second.Axes[last].Count = half, outer.Count-half
	second.Src, second.Dst = c.Src+half*outer.Src, c.Dst+half*outer.Dst
	return first, second
}

// minTileSide is the least side of a plane for which tiles pay.
const minTileSide = 8

func (q *Queue) strided(dst, src uintptr, c strided.Copy) error {
	size := width(dst, src, c)
	across := slices.IndexFunc(c.Axes, func(a strided.Axis) bool { return a.Src == size })
	if down := c.Axes[0]; size == c.Run && down.Dst == size && across > 0 &&
		min(down.Count, c.Axes[across].Count) >= minTileSide && max(down.Count, c.Axes[across].Count) <= maxTurns {
		return q.transpose(dst, src, c, across)
	}
	name := "move" + strconv.Itoa(size)
	return words(dst, src, c, size).inLaunches(0, func(n nest) error {
		l := loopsOf(n.axes)
		return q.launch(name, (int(l.turns)+turnsPerBlock-1)/turnsPerBlock, n.dst, n.src, bytesOf(l))
	})
}

// transpose is for a copy of single words whose first loop is contiguous in the destination, and another in the source.
func (q *Queue) transpose(dst, src uintptr, c strided.Copy, across int) error {
	tile := 64
	if c.Run > 4 {
		tile = 32
	}
	tiles := func(a strided.Axis) strided.Axis {
		return strided.Axis{Count: (a.Count + tile - 1) / tile, Src: tile * a.Src, Dst: tile * a.Dst}
	}
	rows, columns := c.Axes[0], c.Axes[across]
	p := plane{
		srcRow: int64(rows.Src), dstColumn: int64(columns.Dst),
		rows: uint32(rows.Count), columns: uint32(columns.Count), rowLoop: 0, columnLoop: 1,
	}
	axes := slices.Concat([]strided.Axis{tiles(rows), tiles(columns)}, c.Axes[1:across], c.Axes[across+1:])
	name := "transpose" + strconv.Itoa(c.Run)
	return nest{dst, src, axes}.inLaunches(2, func(n nest) error {
		l := loopsOf(n.axes)
		return q.launch(name, int(l.turns), n.dst, n.src, bytesOf(l), bytesOf(&p))
	})
}
