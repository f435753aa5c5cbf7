package commtest

import (
	"fmt"
	"math"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/transport"
)

func broadcast(r rank) {
	for i, size := range sizes {
		root, mine := i%r.Size(), pattern(r.Rank(), size)
		got, err := transport.Broadcast(r.ctx, r, root, mine)
		r.NoError(err)
		clear(mine) // the result must not share it
		r.same(pattern(root, size), got)
	}
}

func gatherAndScatter(r rank) {
	for round := range sizes {
		root := round % r.Size()
		part := func(rank int) []byte { return pattern(rank, sizes[(round+rank)%len(sizes)]) }
		mine := part(r.Rank())
		parts, err := transport.Gather(r.ctx, r, root, mine)
		r.NoError(err)
		clear(mine)
		if r.Rank() == root {
			r.Len(parts, r.Size())
		} else {
			r.Nil(parts)
		}
		for rank, got := range parts {
			r.same(part(rank), got)
			r.Equal(len(got), cap(got), "appending to one part would overwrite the next")
		}

		back, err := transport.Scatter(r.ctx, r, root, parts)
		r.NoError(err)
		for _, p := range parts {
			clear(p)
		}
		r.same(part(r.Rank()), back)
	}
}

// barrier has each rank in turn stay away, while the others must not get through.
func barrier(r rank) {
	for late := range min(r.Size(), 4) {
		if r.Rank() != late {
			r.NoError(transport.Barrier(r.ctx, r))
			if r.left == late {
				r.wait(r.Send(late, 0, nil))
			}
			continue
		}
		ctx, cancel := r.impatient()
		_, err := r.Receive(r.right, 0, nil).Wait(ctx)
		cancel()
		r.ErrorIs(err, errGaveUp)
		r.NoError(transport.Barrier(r.ctx, r))
		if r.Size() > 1 {
			r.wait(r.Receive(r.right, 0, nil))
		}
	}
}

func reduce(r rank) {
	me, n := int32(r.Rank()), int32(r.Size())
	for op, want := range [][]int32{transport.Sum: {n * (n - 1) / 2, -n * (n - 1) / 2}, transport.Min: {0, 1 - n}, transport.Max: {n - 1, 0}} {
		values := []int32{me, -me}
		r.NoError(transport.AllReduce(r.ctx, r, transport.Op(op), values))
		r.Equal(want, values)

		nan := []float32{1}
		if me == n-1 {
			nan[0] = float32(math.NaN())
		}
		r.NoError(transport.AllReduce(r.ctx, r, transport.Op(op), nan))
		r.True(math.IsNaN(float64(nan[0])))
	}
	r.NoError(transport.AllReduce[uint8](r.ctx, r, transport.Sum, nil))

	// The rounding of these sums depends on their order.
	sums, want := make([]float64, 3000), 0.0
	for i := range sums {
		sums[i] = 1 / float64(i+3*r.Rank()+1)
	}
	for rank := range r.Size() {
		want += 1 / float64(len(sums)+3*rank)
	}
	r.NoError(transport.AllReduce(r.ctx, r, transport.Sum, sums))
	r.InEpsilon(want, sums[len(sums)-1], 1e-12)
	theirs, err := transport.Broadcast(r.ctx, r, r.Size()-1, raw.Bytes(sums))
	r.NoError(err)
	r.same(theirs, raw.Bytes(sums))
}

func merge(r rank) {
	for round := range sizes {
		root := round % r.Size()
		part := func(rank int) []byte { return pattern(rank, sizes[(round+rank)%len(sizes)]) }
		mine := part(r.Rank())
		got, err := transport.Merge(r.ctx, r, root, mine, func(parts [][]byte) []byte { return slices.Concat(parts...) })
		r.NoError(err)
		clear(mine)
		var want []byte
		for i := 0; r.Rank() == root && i < r.Size(); i++ {
			want = append(want, part((root+i)%r.Size())...)
		}
		r.same(want, got)
	}
}

func allGather(r rank) {
	for round := range 3 {
		// Some ranks have nothing, and some more than a frame holds.
		part := func(rank int) []byte { return pattern(rank, []int{0, 5, 8185}[(round+rank)%3]) }
		mine := part(r.Rank())
		parts, err := transport.AllGather(r.ctx, r, mine)
		r.NoError(err)
		clear(mine)
		r.Len(parts, r.Size())
		for rank, got := range parts {
			r.same(part(rank), got)
		}
	}
	numbers, err := transport.AllGather(r.ctx, r, []float64{float64(r.Rank()), 0.5})
	r.NoError(err)
	for rank, got := range numbers {
		r.Equal([]float64{float64(rank), 0.5}, got)
	}
}

func exclusiveScan(r rank) {
	// They rise and fall with the rank, and are more than a frame holds.
	valuesOf := func(rank int) []int64 {
		values := make([]int64, 1100)
		for i := range values {
			values[i] = int64((rank+1)*(i+3)%17 - i%20)
		}
		return values
	}
	for op, combine := range []func(a, b int64) int64{
		transport.Sum: func(a, b int64) int64 { return a + b },
		transport.Min: func(a, b int64) int64 { return min(a, b) },
		transport.Max: func(a, b int64) int64 { return max(a, b) },
	} {
		want := valuesOf(0)
		if r.Rank() == 0 {
			clear(want)
		}
		for below := 1; below < r.Rank(); below++ {
			for i, value := range valuesOf(below) {
				want[i] = combine(want[i], value)
			}
		}
		got := valuesOf(r.Rank())
		r.NoError(transport.ExclusiveScan(r.ctx, r, transport.Op(op), got))
		r.same(raw.Bytes(want), raw.Bytes(got))
	}
	r.NoError(transport.ExclusiveScan[int](r.ctx, r, transport.Sum, nil))
	r.ErrorContains(transport.ExclusiveScan[int](r.ctx, r, -1, nil), "is not Sum, Min or Max")
}

// badCollective has one rank at fault: all must learn of it, and stay in step.
func badCollective(r rank) {
	_, err := transport.Broadcast(r.ctx, r, r.Size(), nil)
	r.ErrorIs(err, errs.ErrInvalid)

	last := r.Size() - 1
	_, err = transport.Scatter(r.ctx, r, last, nil)
	r.ErrorContains(err, "0 parts")

	if r.Size() > 1 {
		values := []int{7}
		if r.Rank() == last {
			values = make([]int, 5000)
		}
		r.ErrorContains(transport.AllReduce(r.ctx, r, transport.Sum, values), fmt.Sprintf("on rank %d", last))
		r.Contains([]int{7, 0}, values[0])
		r.ErrorContains(transport.ExclusiveScan(r.ctx, r, transport.Sum, values), fmt.Sprintf("on rank %d", last))
		r.Contains([]int{7, 0}, values[0])

		if r.Rank() == last {
			err = transport.Barrier(r.ctx, r)
		} else {
			_, err = transport.AllGather(r.ctx, r, values)
		}
		r.ErrorContains(err, fmt.Sprintf("rank %d is in another collective call", last))

		if r.Rank() == last {
			err = transport.Barrier(r.ctx, r)
		} else {
			err = transport.AllReduce(r.ctx, r, transport.Sum, values)
		}
		r.ErrorContains(err, fmt.Sprintf("rank %d is in another collective call", last))
	}
	reduce(r)
}

func cancelledCollective(r rank) {
	if r.Rank() == 0 {
		return // and so the others wait in vain
	}
	ctx, cancel := r.impatient()
	defer cancel()
	_, err := transport.Broadcast(ctx, r, 0, nil)
	r.Error(err) // its own context's, or that of a parent that gave up first
	if r.Rank() == 1 {
		r.ErrorIs(err, errGaveUp)
		r.ErrorIs(r.failure(r.Send(0, 0, nil)), errs.ErrInvalid)
	}
}

func split(r rank) {
	// The colours differ only above their low 32 bits, and the keys reverse the order.
	half := r.split(r.Rank()%2*(math.MaxInt/2+1), -r.Rank())
	r.Equal((r.Size()+1-r.Rank()%2)/2, half.Size())
	r.Equal(half.Size()-1-r.Rank()/2, half.Rank())
	sum, want := []int{r.Rank()}, 0
	for rank := r.Rank() % 2; rank < r.Size(); rank += 2 {
		want += rank
	}
	r.NoError(transport.AllReduce(r.ctx, half, transport.Sum, sum))
	r.Equal(want, sum[0])

	// Rank 0 of each half stays out, and equal keys keep the order.
	rest, err := half.Split(r.ctx, min(half.Rank()-1, 0), 0)
	r.NoError(err)
	r.NoError(half.Close())
	if half.Rank() == 0 {
		r.True(rest == nil)
		return
	}
	r.Equal([]int{half.Rank() - 1, half.Size() - 1}, []int{rest.Rank(), rest.Size()})
	r.NoError(transport.Barrier(r.ctx, rest))
	r.NoError(rest.Close())
}

func isolation(r rank) {
	twin := r.split(0, 0)
	first, second := r.Send(r.right, 0, []byte{1}), twin.Send(r.right, 0, []byte{2})
	got := make([]byte, 2)
	r.wait(twin.Receive(r.left, 0, got[:1]))
	r.wait(r.Receive(r.left, 0, got[1:]))
	r.Equal([]byte{2, 1}, got)
	r.wait(first)
	r.wait(second)
	r.NoError(twin.Close())
}
