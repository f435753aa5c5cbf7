package gpu

import (
	"math/bits"
	"slices"

	"github.com/paso/paso/internal/raw"
	"github.com/paso/paso/internal/strided"
)

// These agree with kernels.cu.
const (
	threads       = 256
	maxLoops      = 6
	turnsPerBlock = 4 * threads
	maxTurns      = 1 << 30
	widest        = 16
)

// loops is the kernels' Loops.
type loops struct {
	loop [maxLoops]struct {
		src, dst                    int64
		count, magic, shift, unused uint32
	}
	depth, turns uint32
}

// plane is the kernels' Plane.
type plane struct {
	srcRow, dstColumn   int64
	rows, columns       uint32
	rowLoop, columnLoop uint32
}

func loopsOf(axes []strided.Axis) *loops {
	l := &loops{depth: uint32(len(axes)), turns: 1}
	for i, a := range axes {
		shift := bits.Len(uint(a.Count - 1))
		loop := &l.loop[i]
		loop.src, loop.dst, loop.count, loop.shift = int64(a.Src), int64(a.Dst), uint32(a.Count), uint32(shift)
		loop.magic = uint32((1<<shift-a.Count)<<32/a.Count + 1)
		l.turns *= uint32(a.Count)
	}
	return l
}

func bytesOf[T any](value *T) []byte { return raw.Bytes(raw.One(value)) }

// launch starts one of paso's kernels.
func (q *Queue) launch(name string, blocks int, dst, src uintptr, more ...[]byte) error {
	own, err := q.Device.own()
	if err != nil {
		return err
	}
	return own.Launch(q, name, [3]int{blocks, 1, 1}, [3]int{threads, 1, 1}, 0, append([][]byte{bytesOf(&dst), bytesOf(&src)}, more...)...)
}

// nest is loops over two addresses, innermost first.
type nest struct {
	dst, src uintptr
	axes     []strided.Axis
}

// width returns the most bytes, up to 16, that every access of a copy can have.
func width(dst, src uintptr, c strided.Copy) int {
	all := int(dst|src) | c.Run | widest
	for _, a := range c.Axes {
		all |= a.Src | a.Dst
	}
	return all & -all
}

// words returns the loops that take a copy a word at a time.
func words(dst, src uintptr, c strided.Copy, size int) nest {
	if c.Run == size && len(c.Axes) > 0 {
		return nest{dst, src, c.Axes}
	}
	return nest{dst, src, append([]strided.Axis{{Count: c.Run / size, Src: size, Dst: size}}, c.Axes...)}
}

// inLaunches calls start with parts of n that each fit one launch. It cuts the
// outer loops first, and leaves the innermost `whole` as they are.
func (n nest) inLaunches(whole int, start func(nest) error) error {
	last, inner := len(n.axes)-1, 1
	for _, a := range n.axes[:last] {
		inner *= a.Count
	}
	outer := n.axes[last]
	if last < whole || last < maxLoops && inner*outer.Count <= maxTurns {
		return start(n)
	}
	step := 1
	if last < maxLoops {
		step = max(maxTurns/inner, 1)
	}
	for i := 0; i < outer.Count; i += step {
		part := nest{n.dst + uintptr(i*outer.Dst), n.src + uintptr(i*outer.Src), n.axes[:last]}
		if count := min(step, outer.Count-i); count > 1 || last == 0 {
			part.axes = append(slices.Clip(part.axes), strided.Axis{Count: count, Src: outer.Src, Dst: outer.Dst})
		}
		if err := part.inLaunches(whole, start); err != nil {
			return err
		}
	}
	return nil
}
