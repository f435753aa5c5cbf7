package gpu

import (
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/machine/strided"
)

// These agree with kernels.cu.
const (
	threads      = 256
	maxLoops     = 6
	wordsPerTurn = 8
	maxTurns     = 1 << 30
	widest       = 16
)

// loops is the kernels' Loops.
type loops struct {
	loop [maxLoops]struct {
		src, dst                    int64
		count, magic, shift, unused uint32
	}
	depth, turns uint32
}

// share is the kernels' Share.
type share struct {
	src, dst             int64
	loop, step, count, _ uint32
}

// plane is the kernels' Plane.
type plane struct {
	srcRow, dstColumn int64
	rows, columns     uint32
}

func divideUp(whole, part int) int { return (whole + part - 1) / part }

// shareOut shortens one loop, so that each turn takes several words. Neighbouring
// threads must keep neighbouring words, so that is the innermost loop only if it is long.
func shareOut(axes []strided.Axis) (*loops, *share) {
	const warp = 32
	which := 0
	multiple := warp
	if axes[0].Count < warp*wordsPerTurn {
		multiple = min(axes[0].Count, 2) // an even step keeps the parts of complex numbers apart
		most := wordsPerTurn - 1
		for i, a := range axes[1:] {
			if a.Count > most {
				which = i + 1
				multiple = 1
				most = a.Count
			}
		}
	}
	a := axes[which]
	step := divideUp(a.Count, wordsPerTurn*multiple) * multiple
	axes = slices.Clone(axes)
	axes[which].Count = step
	return loopsOf(axes), &share{
		src: int64(step * a.Src), dst: int64(step * a.Dst),
		loop: uint32(which), step: uint32(step), count: uint32(a.Count),
	}
}

func loopsOf(axes []strided.Axis) *loops {
	l := &loops{depth: uint32(len(axes)), turns: 1}
	for i, a := range axes {
		shift := bits.Len(uint(a.Count - 1))
		loop := &l.loop[i]
		loop.src = int64(a.Src)
		loop.dst = int64(a.Dst)
		loop.count = uint32(a.Count)
		loop.shift = uint32(shift)
		loop.magic = uint32((1<<shift-a.Count)<<32/a.Count + 1)
		l.turns *= uint32(a.Count)
	}
	return l
}

func bytesOf[T any](value *T) []byte { return raw.Bytes(raw.One(value)) }

// launch starts one of paso's kernels.
func (q *Queue) launch(name string, blocks, blockThreads int, dst, src uintptr, l *loops, more []byte) error {
	module, err := q.Device.builtInModule(name)
	if err != nil {
		return err
	}
	return module.Launch(q, name, [3]int{blocks, 1, 1}, [3]int{blockThreads, 1, 1}, 0, bytesOf(&dst), bytesOf(&src), bytesOf(l), more)
}

// builtInModule returns a module that has one of paso's kernels. NVIDIA's driver takes seconds
// to compile them all, so it is given only those that are used.
func (d *Device) builtInModule(name string) (*Module, error) {
	if d.vendor == HIP {
		name = ""
	}
	load, ok := d.modules.Load(name)
	if !ok {
		load, _ = d.modules.LoadOrStore(name, sync.OnceValues(func() (*Module, error) { return d.Load(ptxOf(name), KernelSource) }))
	}
	module, err := load.(func() (*Module, error))()
	if err != nil { // perhaps for want of memory, which may pass
		d.modules.Delete(name)
	}
	return module, err
}

// ptxOf returns the PTX of one kernel, or nothing. Each has all that it uses inlined.
func ptxOf(name string) string {
	const entry = ".visible .entry "
	header, _, _ := strings.Cut(kernelPTX, entry)
	_, rest, found := strings.Cut(kernelPTX, entry+name+"(")
	if !found {
		return ""
	}
	body, _, _ := strings.Cut(rest, entry)
	return header + entry + name + "(" + body
}

// nest is loops over two addresses, innermost first.
type nest struct {
	dst, src uintptr
	axes     []strided.Axis
}

// accessWidth returns the most bytes, up to 16, that every access of a copy can have.
func accessWidth(dst, src uintptr, c strided.Copy) int {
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

// inLaunches is inParts for a kernel that has at most one thread for each turn.
func (n nest) inLaunches(whole int, start func(nest) error) error {
	return n.inParts(whole, maxTurns, start)
}

// inParts calls start with parts of n that have at most so many turns. It cuts the
// outer loops first, and leaves the innermost `whole` as they are.
func (n nest) inParts(whole, turns int, start func(nest) error) error {
	last := len(n.axes) - 1
	inner := 1
	for _, a := range n.axes[:last] {
		inner *= a.Count
	}
	outer := n.axes[last]
	if last < whole || last < maxLoops && inner*outer.Count <= turns {
		return start(n)
	}
	step := 1
	if last < maxLoops {
		step = max(turns/inner, 1)
	}
	for i := 0; i < outer.Count; i += step {
		part := nest{n.dst + uintptr(i*outer.Dst), n.src + uintptr(i*outer.Src), n.axes[:last]}
		if count := min(step, outer.Count-i); count > 1 || last == 0 {
			part.axes = append(slices.Clip(part.axes), strided.Axis{Count: count, Src: outer.Src, Dst: outer.Dst})
		}
		if err := part.inParts(whole, turns, start); err != nil {
			return err
		}
	}
	return nil
}
