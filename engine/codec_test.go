package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

// codecSites returns sites of small whole numbers, which every precision holds.
func codecSites[T any](seed, n int) []T {
	sites, random := make([]T, n), rand.NewPCG(uint64(seed), 0)
	numbers := raw.Slice[float64](raw.Bytes(sites))
	for i := range numbers {
		numbers[i] = float64(1 + random.Uint64()%1000)
	}
	return sites
}

// codecLinks is codecSites whose third rows follow from the other two.
func codecLinks[T any](seed, n int) []T {
	sites := codecSites[T](seed, n)
	links := raw.Slice[lattice.Link](raw.Bytes(sites))
	for i := range links {
		a, b := &links[i][0], &links[i][1]
		for j := range 3 {
			c := a[(j+1)%3]*b[(j+2)%3] - a[(j+2)%3]*b[(j+1)%3]
			links[i][2][j] = complex(real(c), -imag(c))
		}
	}
	return sites
}

// codecSame does not print megabytes.
func codecSame[T comparable](t apiT, want, got []T, what ...any) {
	t.Helper()
	require.True(t, slices.Equal(want, got), "the sites differ %v", what)
}

// codecCells returns the numbers of a box's cells in an array, in order.
func codecCells(shape []int, box selection.Box, stride ...int) []int {
	cells := []int{0}
	for axis, extent := range shape {
		var longer []int
		for _, cell := range cells {
			for i := range box.Count[axis] {
				if stride == nil || i%stride[axis] == 0 {
					longer = append(longer, cell*extent+box.Start[axis]+i)
				}
			}
		}
		cells = longer
	}
	return cells
}

func codecPick[T any](sites []T, cells []int) []T {
	picked := make([]T, len(cells))
	for i, cell := range cells {
		picked[i] = sites[cell]
	}
	return picked
}

// codecField is a variable of some site type, with what puts and checks it.
type codecField struct {
	put   func(w *engine.Engine) error
	check func(r *engine.Engine)
}

func codecFields[T comparable](t *testing.T, io *engine.IO, sites func(seed, n int) []T, how ...engine.Definition) (fields []codecField) {
	for _, shape := range [][]int{{5}, {3, 2}, {2, 1, 3}, {2, 3, 1, 2}, {2, 1, 2, 3, 2}} {
		for i, definition := range how {
			name, want := fmt.Sprintf("%T %d %d", *new(T), len(shape), i), sites(i, selection.All(shape...).Size())
			v := apiDefine[T](t, io, name, engine.Shape(shape...), definition)
			fields = append(fields, codecField{
				func(w *engine.Engine) error { return v.Put(w, want) },
				func(r *engine.Engine) {
					require.Equal(t, shape, apiInquire[T](t, r, name).Shape())
					codecSame(t, want, apiRead[T](t, r, name), name)
				},
			})
		}
	}
	return fields
}

func codecRealFields[T interface {
	lattice.Site
	comparable
}](t *testing.T, io *engine.IO) []codecField {
	return codecFields(t, io, codecSites[T], engine.StoredAs(lattice.Codec[T](lattice.IEEE64)), engine.StoredAs(lattice.Codec[T](lattice.IEEE32)))
}

func codecLinkFields[T interface {
	lattice.Links
	comparable
}](t *testing.T, io *engine.IO) []codecField {
	return codecFields(t, io, codecLinks[T],
		engine.StoredAs(lattice.Codec[T](lattice.IEEE64)), engine.StoredAs(lattice.Codec[T](lattice.IEEE32)),
		engine.StoredAs(lattice.TwoRows[T](lattice.IEEE64)), engine.StoredAs(lattice.TwoRows[T](lattice.IEEE32)))
}

func codecStateFields[T comparable](t *testing.T, io *engine.IO) []codecField {
	return codecFields(t, io, func(seed, n int) []T {
		states := make([]T, n)
		copy(raw.Bytes(states), deviceNoise[byte](byte(seed), n*raw.Size[T]()))
		return states
	}, engine.StoredAs(variable.CodecsOf[T]()[0]))
}

func TestEverySiteTypeOnEveryEngine(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		fields := slices.Concat(
			codecLinkFields[lattice.Link](t, l.io), codecLinkFields[[1]lattice.Link](t, l.io), codecLinkFields[[2]lattice.Link](t, l.io),
			codecLinkFields[[3]lattice.Link](t, l.io), codecLinkFields[lattice.Gauge](t, l.io), codecLinkFields[[5]lattice.Link](t, l.io),
			codecRealFields[lattice.Real](t, l.io), codecRealFields[lattice.Complex](t, l.io), codecRealFields[lattice.ColourVector](t, l.io),
			codecRealFields[lattice.Spinor](t, l.io), codecRealFields[lattice.Propagator](t, l.io),
			codecStateFields[lattice.Sitmo](t, l.io), codecStateFields[lattice.Ranlux48](t, l.io),
			codecStateFields[lattice.MT19937](t, l.io), codecStateFields[rand.PCG](t, l.io))
		l.steps(t, 2, func(w *engine.Engine, _ int) (err error) {
			for _, field := range fields {
				err = errors.Join(err, field.put(w))
			}
			return err
		}, func(r *engine.Engine, _ int) {
			for _, field := range fields {
				field.check(r)
			}
		})
	})
}

var codecSmall = engine.StoredAs(lattice.TwoRows[lattice.Gauge](lattice.IEEE32))

func codecDrawBox(t *rapid.T, shape []int) (box selection.Box) {
	for _, extent := range shape {
		start := rapid.IntRange(0, extent-1).Draw(t, "start")
		box.Start, box.Count = append(box.Start, start), append(box.Count, extent-start-rapid.IntRange(0, extent-start-1).Draw(t, "less"))
	}
	return box
}

// codecCheckBox reads a box with a stride, into a larger array, and deferred.
func codecCheckBox(t *rapid.T, r *engine.Engine, shape []int, want []lattice.Gauge) {
	v, box := apiInquire[lattice.Gauge](t, r, "u"), codecDrawBox(t, shape)
	stride := rapid.SliceOfN(rapid.IntRange(1, 3), len(shape), len(shape)).Draw(t, "stride")
	codecSame(t, codecPick(want, codecCells(shape, box, stride...)), apiRead[lattice.Gauge](t, r, "u", engine.In(box), engine.Stride(stride...)))

	got, padded := make([]lattice.Gauge, len(want)), make([]lattice.Gauge, len(want))
	for _, cell := range codecCells(shape, box) {
		padded[cell] = want[cell]
	}
	require.NoError(t, v.GetDeferred(r, got, engine.In(box), engine.InMemory(selection.Box{Start: box.Start, Count: shape})))
	require.NoError(t, r.PerformGets(t.Context()))
	codecSame(t, padded, got)
}

func TestSelectionsOfLargeBlocksOfSites(t *testing.T) {
	shape := []int{5, 3, 7, 31}
	want := codecLinks[lattice.Gauge](1, selection.All(shape...).Size())
	blocks := []selection.Box{
		{Start: []int{0, 0, 0, 0}, Count: []int{3, 3, 7, 31}}, // more than a piece, even when stored small
		{Start: []int{3, 0, 0, 0}, Count: []int{2, 3, 7, 9}},
		{Start: []int{3, 0, 0, 9}, Count: []int{2, 3, 7, 22}},
		{Start: []int{0, 0, 0, 0}, Count: []int{0, 3, 7, 31}},
	}
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		how := codecSmall
		if l.async {
			how = engine.StoredAs(lattice.Codec[lattice.Gauge](lattice.IEEE64))
		}
		u := apiDefine[lattice.Gauge](t, l.io, "u", engine.Shape(shape...), how)
		l.steps(t, 1, func(w *engine.Engine, _ int) (err error) {
			for i, box := range blocks {
				put := []func(*engine.Engine, []lattice.Gauge, ...engine.Selector) error{u.Put, u.PutDeferred}[i%2]
				err = errors.Join(err, put(w, want, engine.In(box), engine.InMemory(selection.Box{Start: box.Start, Count: shape})))
			}
			return err
		}, func(r *engine.Engine, _ int) {
			view, err := apiInquire[lattice.Gauge](t, r, "u").View(t.Context(), r, engine.In(blocks[0]))
			require.NoError(t, err)
			codecSame(t, want[:blocks[0].Size()], view)
			codecSame(t, want, apiRead[lattice.Gauge](t, r, "u"))
			codecSame(t, codecPick(want, codecCells(shape, blocks[2])), apiRead[lattice.Gauge](t, r, "u", engine.BlockID(2)))
			if !l.async && l.path != streamTLS {
				rapid.Check(t, func(t *rapid.T) { codecCheckBox(t, r, shape, want) })
			}
		})
	})
}

func TestSitesOverStepsAppendsAndSpreadFiles(t *testing.T) {
	const sites = 4 * 41 * 71
	path, want := apiPath(t), codecLinks[lattice.Gauge](2, 2*sites)
	for step, codec := range []variable.Codec[lattice.Gauge]{lattice.TwoRows[lattice.Gauge](lattice.IEEE64), lattice.Codec[lattice.Gauge](lattice.IEEE64)} {
		io := engine.DeclareIO("sim", engine.SpreadFiles(2))
		u := apiDefine[lattice.Gauge](t, io, "u", engine.Shape(4, 41, 71), engine.StoredAs(codec))
		w := apiOpen(t, io, path, []engine.Mode{engine.Write, engine.Append}[step])
		require.NoError(t, apiSteps(t.Context(), w, 1, func(w *engine.Engine, _ int) error { return u.Put(w, want[step*sites:][:sites]) }))
	}
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	codecSame(t, want, apiRead[lattice.Gauge](t, r, "u", engine.StepRange(0, 2)))
	blocks, err := apiInquire[lattice.Gauge](t, r, "u").Blocks(engine.AtStep(1))
	require.NoError(t, err)
	require.Len(t, blocks, 2)
	require.Equal(t, []int{2, 41, 71}, blocks[1].Box.Count)
}

func TestLocalJoinedAndColumnMajorSites(t *testing.T) {
	want := codecSites[lattice.Spinor](3, 12)
	for _, options := range [][]engine.Option{nil, {engine.ColumnMajor()}} {
		for _, b := range apiBackends[:5] {
			l, axis := b.link(t, options...), len(options)
			local := apiDefine[lattice.Spinor](t, l.io, "local", engine.LocalArray(2, 3))
			joined := apiDefine[lattice.Spinor](t, l.io, "joined", engine.JoinedArray(axis, 2, 3))
			l.path.run(t, func(t *testing.T, _ streamPath) {
				l.steps(t, 1, func(w *engine.Engine, _ int) error {
					return errors.Join(local.Put(w, want[:6]), local.Put(w, want[6:]), joined.Put(w, want[:6]), joined.Put(w, want[6:]))
				}, func(r *engine.Engine, _ int) {
					codecSame(t, want[6:], apiRead[lattice.Spinor](t, r, "local", engine.BlockID(1)))
					codecSame(t, want, apiRead[lattice.Spinor](t, r, "joined"))
					require.Equal(t, [][]int{{4, 3}, {2, 6}}[axis], apiInquire[lattice.Spinor](t, r, "joined").Shape())
				})
			})
		}
	}
}

func TestSitesOnFakeDevice(t *testing.T) {
	shape, box := []int{3, 20, 31}, selection.Box{Start: []int{0, 1, 2}, Count: []int{3, 18, 28}}
	want := codecLinks[lattice.Gauge](4, 3*20*31)
	fill := codecLinks[lattice.Gauge](5, 1)[0]
	filled := slices.Repeat([]lattice.Gauge{fill}, len(want))
	for _, cell := range codecCells(shape, box) {
		filled[cell] = want[cell]
	}
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		numbers := deviceUpload(t, deviceFake(t), raw.Slice[float64](raw.Bytes(want)))
		out := deviceUpload(t, numbers.Space(), make([]float64, numbers.Len()))
		sites := func(b memspace.Buffer[float64]) memspace.Buffer[lattice.Gauge] {
			elements, err := engine.AsElements[lattice.Gauge](b)
			assert.NoError(t, err)
			return elements
		}
		apiRefused(t, apiSecond(engine.AsElements[lattice.Gauge](out.Slice(0, 71))), engine.ErrInvalid, "568 bytes")
		apiRefused(t, apiSecond(engine.AsElements[*int](out)), engine.ErrInvalid, "no codec")
		u := apiDefine[lattice.Gauge](t, l.io, "u", engine.Shape(shape...), codecSmall)
		l.steps(t, 1, func(w *engine.Engine, _ int) error {
			return u.PutBuffer(w, sites(numbers), engine.In(box), engine.InMemory(selection.Box{Start: box.Start, Count: shape}))
		}, func(r *engine.Engine, _ int) {
			v := apiInquire[lattice.Gauge](t, r, "u")
			require.NoError(t, v.GetBuffer(t.Context(), r, sites(out), engine.Fill(fill)))
			deviceSame(t, raw.Slice[float64](raw.Bytes(filled)), deviceDownload(t, out))
			require.NoError(t, v.GetBuffer(t.Context(), r, sites(out), engine.In(box)))
			deviceSame(t, raw.Slice[float64](raw.Bytes(codecPick(want, codecCells(shape, box)))), deviceDownload(t, out)[:72*box.Size()])
			apiRefused(t, v.GetBuffer(t.Context(), r, sites(out), engine.In(box), engine.Reordered(func(i int) int { return i })), engine.ErrInvalid, "host memory")
		})
	})
}

// codecEvenOdd returns a box's sites, the even ones first.
func codecEvenOdd[T any](sites []T, shape []int, box selection.Box) []T {
	var halves [2][]int
	for _, cell := range codecCells(shape, box) {
		sum := cell%shape[2] + cell/shape[2]%shape[1] + cell/shape[2]/shape[1]
		halves[sum%2] = append(halves[sum%2], cell)
	}
	return codecPick(sites, slices.Concat(halves[:]...))
}

func TestEvenOddOrderOnBoxesWithOddStarts(t *testing.T) {
	shape, want := []int{5, 9, 44}, codecLinks[lattice.Gauge](6, 5*9*44)
	order := func(box selection.Box) engine.Selector {
		place, err := lattice.EvenOdd(box)
		require.NoError(t, err)
		return engine.Reordered(place)
	}
	first, second := selection.Box{Start: []int{0, 0, 0}, Count: []int{1, 9, 44}}, selection.Box{Start: []int{1, 0, 0}, Count: []int{4, 9, 44}}
	inner := selection.Box{Start: []int{0, 3, 1}, Count: []int{4, 5, 42}}
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		u := apiDefine[lattice.Gauge](t, l.io, "u", engine.Shape(shape...), codecSmall)
		l.steps(t, 2, func(w *engine.Engine, step int) error {
			err := u.Put(w, codecEvenOdd(want, shape, second), engine.In(second), order(second))
			if step == 0 {
				err = errors.Join(err, u.PutDeferred(w, codecEvenOdd(want, shape, first), engine.In(first), order(first)))
			}
			return err
		}, func(r *engine.Engine, step int) {
			want, fill := slices.Clone(want), engine.Fill(want[7])
			for i := range step * first.Size() {
				want[i] = want[7]
			}
			codecSame(t, want, apiRead[lattice.Gauge](t, r, "u", fill))
			codecSame(t, codecEvenOdd(want, shape, inner), apiRead[lattice.Gauge](t, r, "u", engine.In(inner), order(inner), fill))
		})
	})
}
