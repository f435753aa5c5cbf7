package transport

import (
	"bytes"
	"context"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/transport/internal/envelope"
)

// Broadcast returns root's data on every rank. The data of the others is ignored.
func Broadcast(ctx context.Context, comm Comm, root int, data []byte) ([]byte, error) {
	if err := envelope.Check(root, comm.Size(), 0); err != nil {
		return nil, err
	}
	c := begin(ctx, comm, broadcastCall, root)
	data = c.broadcast(data)
	if c.err != nil {
		return nil, c.err
	}
	if c.isRoot() {
		return bytes.Clone(data), nil
	}
	return data, nil
}

// Gather returns the data of each rank on root, and nil on the others.
// The lengths may differ.
func Gather(ctx context.Context, comm Comm, root int, data []byte) ([][]byte, error) {
	if err := envelope.Check(root, comm.Size(), 0); err != nil {
		return nil, err
	}
	c := begin(ctx, comm, gatherCall, root)
	parts := c.gather(data)
	return parts, c.err
}

// Merge is Gather for data that can be condensed on its way, so that root need not take in all of it.
// It returns the result on root, and nil on the others.
//
// merge is called on some of the ranks, with two or more parts: each is a rank's data or an
// earlier result. They stand for ranks in a row, counting from root. merge must not change them.
func Merge(ctx context.Context, comm Comm, root int, data []byte, merge func(parts [][]byte) []byte) ([]byte, error) {
	if err := envelope.Check(root, comm.Size(), 0); err != nil {
		return nil, err
	}
	c := begin(ctx, comm, mergeCall, root)
	if c.span > 1 {
		parts := [][]byte{data}
		for step := 1; step < c.span; step *= 2 {
			parts = append(parts, c.receive(c.child(step), nil))
		}
		if c.err == nil {
			data = merge(parts)
		}
	}
	if !c.isRoot() {
		c.send(c.parent(), data)
	}
	if c.err != nil || !c.isRoot() {
		return nil, c.err
	}
	return bytes.Clone(data), nil
}

// AllGather returns, on every rank, the values of each rank. The lengths may differ.
func AllGather[T memspace.Number](ctx context.Context, comm Comm, values []T) ([][]T, error) {
	c := begin(ctx, comm, allGatherCall, 0)
	bundle := c.broadcast(c.collect(bundleOf(raw.Bytes(values))))
	all := make([][]T, c.size)
	for rank, part := range c.unbundle(bundle, c.size) {
		if len(part)%raw.Size[T]() != 0 {
			c.fail(errs.Invalid("AllGather got %d bytes from rank %d, which are not whole values of type %T", len(part), rank, *new(T)))
		}
		all[rank] = make([]T, len(part)/raw.Size[T]())
		copy(raw.Bytes(all[rank]), part)
	}
	if c.err != nil {
		return nil, c.err
	}
	return all, nil
}

// Scatter returns root's parts[i] on rank i. The lengths may differ, and the
// parts of the other ranks are ignored.
func Scatter(ctx context.Context, comm Comm, root int, parts [][]byte) ([]byte, error) {
	if err := envelope.Check(root, comm.Size(), 0); err != nil {
		return nil, err
	}
	c := begin(ctx, comm, scatterCall, root)
	switch {
	case !c.isRoot():
		parts = c.unbundle(c.receive(c.parent(), nil), c.span)
	case len(parts) != c.size:
		c.fail(errs.Invalid("Scatter was given %d parts for %d ranks", len(parts), c.size))
	default:
		parts = slices.Concat(parts[root:], parts[:root])
	}
	for step := c.lastStep(); step > 0; step /= 2 {
		var bundle []byte
		if c.err == nil {
			bundle = bundleOf(parts[step:min(2*step, c.span)]...)
		}
		c.send(c.child(step), bundle)
	}
	if c.err != nil {
		return nil, c.err
	}
	if c.span == 1 && !c.isRoot() {
		return parts[0], nil
	}
	return bytes.Clone(parts[0]), nil // or it would keep the whole subtree's parts alive
}

// Barrier returns once all ranks have called it.
func Barrier(ctx context.Context, comm Comm) error {
	c := begin(ctx, comm, barrierCall, 0)
	c.collect(nil)
	c.broadcast(nil)
	return c.err
}

// Op is a way to combine the values of the ranks.
type Op int

// The ways. Where a rank has NaN, each gives NaN.
const (
	Sum Op = iota
	Min
	Max
)

// AllReduce replaces each of the values by its sum, minimum or maximum over the
// ranks, which must give equally many. All get the same bits, and so does every
// run with that many ranks. After an error the values are unchanged.
func AllReduce[T memspace.Real](ctx context.Context, comm Comm, op Op, values []T) error {
	c := begin(ctx, comm, reduceCall, 0)
	total := reduce(&c, op, values, func([]T) {})
	result := c.broadcast(raw.Bytes(total))
	if c.err == nil {
		copy(raw.Bytes(values), result)
	}
	return c.err
}

// ExclusiveScan replaces each of the values by its sum, minimum or maximum over the
// ranks below the caller's. Rank 0 has none below it, and gets zeros. So a Sum of
// each rank's count gives where its part of a global array starts.
//
// The ranks must give equally many values. After an error the values are unchanged.
func ExclusiveScan[T memspace.Real](ctx context.Context, comm Comm, op Op, values []T) error {
	c := begin(ctx, comm, scanCall, 0)
	var beforeChild [][]T // the result of the ranks from this one up to each child
	reduce(&c, op, values, func(total []T) { beforeChild = append(beforeChild, slices.Clone(total)) })
	below := make([]T, len(values))
	if !c.isRoot() {
		c.receive(c.parent(), raw.Bytes(below)[:0])
	}
	for i, result := range slices.Backward(beforeChild) {
		if !c.isRoot() {
			combine(op, result, below)
		}
		c.send(c.child(1<<i), raw.Bytes(result))
	}
	if c.err == nil {
		copy(values, below)
	}
	return c.err
}

// reduce combines the values of this rank's subtree, passes the result up and returns it.
// It calls beforeChild with the result so far before it takes in each child's.
func reduce[T memspace.Real](c *collective, op Op, values []T, beforeChild func(total []T)) []T {
	if op < Sum || op > Max {
		c.fail(errs.Invalid("operation %d is not Sum, Min or Max", op))
	}
	total := slices.Clone(values)
	theirs := make([]T, len(values))
	room := raw.Bytes(theirs)
	for step := 1; step < c.span; step *= 2 {
		beforeChild(total)
		// A payload of the right length lands in theirs.
		if got := c.receive(c.child(step), room[:0]); len(got) != len(room) {
			c.fail(errs.Invalid("the values have %d bytes on rank %d but %d on rank %d", len(room), c.place, len(got), c.child(step)))
		}
		combine(op, total, theirs)
	}
	if !c.isRoot() {
		c.send(c.parent(), raw.Bytes(total))
	}
	return total
}

func combine[T memspace.Real](op Op, total, more []T) {
	for i, value := range more {
		switch op {
		case Sum:
			total[i] += value
		case Min:
			total[i] = min(total[i], value)
		case Max:
			total[i] = max(total[i], value)
		}
	}
}

// broadcast passes the root's data down the tree, to the largest subtree first.
func (c *collective) broadcast(data []byte) []byte {
	if !c.isRoot() {
		data = c.receive(c.parent(), nil)
	}
	for step := c.lastStep(); step > 0; step /= 2 {
		c.send(c.child(step), data)
	}
	return data
}

// collect appends the bytes of the children to mine, and passes them up.
func (c *collective) collect(mine []byte) []byte {
	for step := 1; step < c.span; step *= 2 {
		mine = c.receive(c.child(step), mine)
	}
	if !c.isRoot() {
		c.send(c.parent(), mine)
	}
	return mine
}

// gather returns the data by rank on the root, and nil elsewhere or after a failure.
func (c *collective) gather(data []byte) [][]byte {
	bundle := c.collect(bundleOf(data))
	if !c.isRoot() {
		return nil
	}
	parts := c.unbundle(bundle, c.size)
	if c.err != nil {
		return nil
	}
	return slices.Concat(parts[c.size-c.root:], parts[:c.size-c.root])
}

// A bundle has the parts of a subtree in the order of their places.
func bundleOf(parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += headerBytes + len(part)
	}
	bundle := make(wire.Writer, 0, size)
	for _, part := range parts {
		bundle.Bytes(part)
	}
	return bundle
}

func (c *collective) unbundle(bundle []byte, count int) [][]byte {
	if c.err != nil {
		return nil
	}
	r := wire.NewReader(bundle)
	parts := make([][]byte, count)
	for i := range parts {
		parts[i] = r.Bytes()
	}
	if r.Err() != nil || r.More() {
		c.fail(errs.Invalid("the ranks disagree about the root of a collective call"))
	}
	return parts
}
