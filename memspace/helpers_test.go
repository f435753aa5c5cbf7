package memspace_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still change it
	goleak.VerifyTestMain(m)
}

type kelvin float32

// fenced is random bits at any start, with more of them on both sides.
type fenced[T memspace.Number] struct {
	all   []T
	start int
	n     int
}

func newFenced[T memspace.Number](n, start int) fenced[T] {
	f := fenced[T]{all: make([]T, n+start+128), start: 64 + start, n: n}
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(start)}).Read(raw.Bytes(f.all))
	return f
}

func (f fenced[T]) cells() []T { return f.all[f.start:][:f.n] }

func (f fenced[T]) buffer() memspace.Buffer[T] {
	return memspace.Wrap(f.all).Slice(f.start, f.start+f.n)
}

// expect checks that work changes f as naive changes a copy of it, and no bit around it.
func (f fenced[T]) expect(t require.TestingT, naive func(cells []T), work func() error) {
	want := slices.Clone(f.all)
	naive(want[f.start:][:f.n])
	require.NoError(t, work())
	require.True(t, slices.Equal(raw.Bytes(want), raw.Bytes(f.all)), "differs from the naive loop")
}

// indices lists where the cells of a box lie, with axis order[i] as the ith loop.
func indices(shape []int, box selection.Box, order []int) []int {
	list := []int{0}
	for i := range shape {
		axis := i
		if order != nil {
			axis = order[i]
		}
		step := selection.All(shape[axis+1:]...).Size()
		longer := make([]int, 0, len(list)*box.Count[axis])
		for _, at := range list {
			for k := range box.Count[axis] {
				longer = append(longer, at+(box.Start[axis]+k)*step)
			}
		}
		list = longer
	}
	return list
}

func permuted(counts, order []int) []int {
	out := slices.Clone(counts)
	for i, axis := range order {
		out[i] = counts[axis]
	}
	return out
}

func drawCounts(t *rapid.T) []int {
	dims := rapid.SampledFrom([]int{2, 3, 2, 3, 1, 4, 5, 0, 10}).Draw(t, "axes")
	longest := [...]int{0, 3000, 130, 26, 9, 5, 10: 2}[dims]
	extent := rapid.OneOf(rapid.IntRange(longest/2, longest), rapid.IntRange(1, longest+1), rapid.IntRange(0, min(4, longest)))
	return rapid.SliceOfN(extent, dims, dims).Draw(t, "counts")
}

// drawAround returns an array and a box of it with the given counts.
func drawAround(t *rapid.T, counts []int) ([]int, selection.Box) {
	margin := rapid.SampledFrom([]int{0, 0, 1, 3})
	if len(counts) > 5 {
		margin = rapid.SampledFrom([]int{0, 0, 0, 1})
	}
	shape, box := make([]int, len(counts)), selection.All(counts...)
	for i, n := range counts {
		box.Start[i] = margin.Draw(t, "before")
		shape[i] = box.Start[i] + n + margin.Draw(t, "after")
	}
	return shape, box
}

func drawOrder(t *rapid.T, dims int) []int {
	if dims == 0 || rapid.IntRange(0, 3).Draw(t, "plain") == 3 {
		return nil
	}
	return rapid.Permutation(ramp[int](dims)).Draw(t, "order")
}

func boxOf(start, count []int) selection.Box { return selection.Box{Start: start, Count: count} }
