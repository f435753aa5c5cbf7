package gpu

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/strided"
)

// locate is the kernels' function of that name.
func (l *loops) locate(turn, which uint32) (src, dst int, found uint32) {
	for i, loop := range l.loop[:l.depth] {
		outer := (uint32(uint64(turn)*uint64(loop.magic)>>32) + turn) >> loop.shift
		index := turn - outer*loop.count
		src, dst, turn = src+int(index)*int(loop.src), dst+int(index)*int(loop.dst), outer
		if uint32(i) == which {
			found = index
		}
	}
	return src, dst, found
}

func TestLoopsDivideExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		power := 1 << r.IntN(31)
		for _, count := range []int{max(power-1, 1), power, min(power+1, maxTurns), 1 + r.IntN(power)} {
			l := loopsOf([]strided.Axis{{Count: count, Src: 1}, {Count: maxTurns, Dst: 1}})
			for _, turn := range []int{0, count - 1, count % maxTurns, maxTurns - 1, max(maxTurns/count*count-1, 0), r.IntN(maxTurns)} {
				if rest, quotient, _ := l.locate(uint32(turn), 0); rest != turn%count || quotient != turn/count {
					t.Fatalf("%d / %d gave %d, rest %d", turn, count, quotient, rest)
				}
			}
		}
	}
}

// randomCopy has a packed destination, and a source with gaps.
func randomCopy(r *rand.Rand) strided.Copy {
	c := strided.Copy{Src: r.IntN(9), Run: 1 + r.IntN([]int{3, 40, 700}[r.IntN(3)])}
	for i := r.IntN(10); i > 0 && c.Size() < 2000; i-- {
		c.Axes = append(c.Axes, strided.Axis{Count: 1 + r.IntN([]int{2, 3, 20}[r.IntN(3)]), Src: c.Span() + r.IntN(3), Dst: c.Size()})
	}
	return c
}

// sources returns where each byte of a packed destination comes from.
func sources(c strided.Copy) (from []int) {
	for i := range c.Size() {
		at, turn := c.Src+i%c.Run, i/c.Run
		for _, a := range c.Axes {
			at, turn = at+turn%a.Count*a.Src, turn/a.Count
		}
		from = append(from, at)
	}
	return from
}

func TestLaunchesMoveEachByteOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		c := randomCopy(r)
		got, moved := make([]int, c.Size()), 0
		require.NoError(t, words(0, uintptr(c.Src), c, 1).inLaunches(0, func(n nest) error {
			l, s := shareOut(n.axes)
			for turn := range l.turns {
				src, dst, index := l.locate(turn, s.loop)
				for i := 0; i < wordsPerTurn && uint32(i)*s.step < s.count-index; i++ {
					got[int(n.dst)+dst+i*int(s.dst)] = int(n.src) + src + i*int(s.src)
					moved++
				}
			}
			return nil
		}))
		require.True(t, moved == c.Size() && slices.Equal(sources(c), got), "%+v", c)
	}
}

func TestLongLoopsAreCut(t *testing.T) {
	for _, counts := range [][]int{{maxTurns}, {maxTurns + 1}, {3<<30 + 5, 3}, {1291, 1291, 1291}, {2, 1 << 33}} {
		whole, size := nest{}, 1
		for _, count := range counts {
			whole.axes, size = append(whole.axes, strided.Axis{Count: count, Src: 2 * size, Dst: size}), size*count
		}
		done := 0
		require.NoError(t, whole.inLaunches(0, func(n nest) error {
			part := strided.Copy{Run: 1, Axes: n.axes}
			require.Equal(t, []int{done, 2 * done, part.Size()}, []int{int(n.dst), int(n.src), part.DstSpan()})
			require.LessOrEqual(t, part.Size(), maxTurns)
			done += part.Size()
			return nil
		}))
		assert.Equal(t, size, done)
	}
}

func TestHalvesMakeTheWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		if c := randomCopy(r); c.Size() > c.Run {
			first, second := halve(c)
			require.Equal(t, first.Size(), second.Dst)
			require.True(t, slices.Equal(sources(c), append(sources(first), sources(second)...)), "%+v", c)
		}
	}
}

func TestPartsMoveAStretch(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 500 {
		c := randomCopy(r)
		offset := r.IntN(c.Size())
		size := 1 + r.IntN(c.Size()-offset)
		var got []int
		require.NoError(t, c.Part(offset, size, func(part strided.Copy) error {
			require.Equal(t, []int{len(got), part.Size()}, []int{part.Dst, part.DstSpan()})
			got = append(got, sources(part)...)
			return nil
		}))
		require.True(t, slices.Equal(sources(c)[offset:][:size], got), "%d bytes from %d of %+v", size, offset, c)
	}
}

func TestThePTXHasEveryKernel(t *testing.T) {
	teams := map[string]int{}
	for size := 1; size <= widest; size *= 2 {
		teams[fmt.Sprint("move", size)] = threads
		assert.Contains(t, tilings, fmt.Sprint("transpose", size))
	}
	for name, tile := range tilings {
		teams[name] = tile.blockThreads
		assert.Regexp(t, fmt.Sprintf(`TRANSPOSE\(%s, \w+, \d, %d, %d, \d, %d\)`, name, tile.rows, tile.columns, tile.blockThreads), KernelSource)
	}
	for n := element.Int8; n <= element.Float64; n++ {
		for _, format := range []string{"sum%d", "sum%dwide", "bounds%d", "bounds%dwide"} {
			teams[fmt.Sprintf(format, int(n))] = threads
		}
	}
	for name, blockThreads := range teams {
		ptx := ptxOf(name)
		assert.Contains(t, ptx, fmt.Sprintf("_param_2[%d]", len(bytesOf(new(loops)))), name)
		assert.Contains(t, ptx, fmt.Sprintf(".maxntid %d,", blockThreads), name)
	}
	assert.Equal(t, len(teams), strings.Count(kernelPTX, ".entry "))
	assert.Empty(t, regexp.MustCompile(`(?m)^(\.\w+ )?\.(func|shared|global|const)\b`).FindString(kernelPTX), "a kernel must stand alone")
}

func TestNoDriverNamesTheSpace(t *testing.T) {
	absent := &Vendor{name: "cuda", libraries: []string{"libpaso-absent.so"}}
	_, err := absent.Open(0, nil)
	assert.ErrorIs(t, err, errs.ErrNotFound)
	assert.ErrorContains(t, err, "memory space cuda: no driver")
}
