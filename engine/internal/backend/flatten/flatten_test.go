package flatten

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// storedStep has one block of one variable.
type storedStep struct {
	backend.Step
	info variable.Info
}

func stepOf(name string, t variable.Type, kind variable.Kind, cells int) storedStep {
	return storedStep{info: variable.Info{Name: name, Type: t, Kind: kind, Shape: []int{cells}}}
}

func (s storedStep) Names() []string { return []string{s.info.Name} }

func (s storedStep) Variable(_ context.Context, name string, into *model.Variable) (bool, error) {
	into.Reset()
	if name != s.info.Name {
		return false, nil
	}
	into.SetInfo(&s.info)
	into.Add(&model.Block{Box: selection.Box{Start: []int{0}, Count: s.info.Shape}})
	return true, nil
}

// dataset gives its steps, and then its ending.
type dataset struct {
	backend.Archive
	steps  []storedStep
	next   int
	ending error
}

func (d *dataset) Len() int                   { return len(d.steps) }
func (*dataset) Damage(context.Context) error { return nil }

// At heeds its context, as a read over the network does.
func (d *dataset) At(ctx context.Context, n int) (backend.Step, error) { return d.steps[n], ctx.Err() }

func (d *dataset) Next(context.Context) (int, backend.Step, error) {
	if d.next == len(d.steps) {
		return d.next, nil, d.ending
	}
	d.next++
	return d.next - 1, d.steps[d.next-1], nil
}

func flattened(t *testing.T, steps ...storedStep) backend.Step {
	step, err := New(&dataset{steps: steps}).At(t.Context(), 0)
	require.NoError(t, err)
	return step
}

func TestJoinedBlocksFollowThoseOfEarlierSteps(t *testing.T) {
	step := flattened(t,
		stepOf("x", variable.Float64, variable.JoinedArray, 3),
		stepOf("a", variable.Int32, variable.GlobalArray, 1),
		stepOf("x", variable.Float64, variable.JoinedArray, 4))
	assert.Equal(t, []string{"a", "x"}, step.Names())
	var x model.Variable
	found, err := step.Variable(t.Context(), "x", &x)
	require.NoError(t, err)
	require.True(t, found)
	assert.Equal(t, []int{7}, x.Shape)
	require.Equal(t, 2, x.Len())
	assert.Equal(t, selection.Box{Start: []int{3}, Count: []int{4}}, x.Block(1).Box)
	assert.EqualValues(t, 2, x.Place(1).Part)
}

func TestVariableThatChangesItsTypeIsRefused(t *testing.T) {
	step := flattened(t, stepOf("x", variable.Float64, variable.GlobalArray, 3), stepOf("x", variable.Int32, variable.GlobalArray, 3))
	_, err := step.Variable(t.Context(), "x", new(model.Variable))
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, err, "stored step 1")
}

func TestNextWaitsForTheLastStep(t *testing.T) {
	for _, ending := range []error{errs.ErrEndOfStream, errs.ErrWriterDied} {
		inner := &dataset{steps: []storedStep{stepOf("a", variable.Int32, variable.GlobalArray, 1)}, ending: context.DeadlineExceeded}
		view := New(inner)
		_, _, err := view.Next(t.Context())
		require.ErrorIs(t, err, context.DeadlineExceeded)

		inner.steps = append(inner.steps, stepOf("b", variable.Int32, variable.GlobalArray, 1))
		inner.ending = ending
		n, step, err := view.Next(t.Context())
		require.NoError(t, err)
		assert.Zero(t, n)
		assert.Equal(t, []string{"a", "b"}, step.Names())
		_, _, err = view.Next(t.Context())
		assert.ErrorIs(t, err, ending)
	}
}

func TestStepOutlastsADeadlineThatPassesWhileItIsRead(t *testing.T) {
	view := New(&dataset{steps: []storedStep{stepOf("a", variable.Int32, variable.GlobalArray, 1)}, ending: errs.ErrEndOfStream})
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, _, err := view.Next(expired)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	_, step, err := view.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, step.Names())
	_, _, err = view.Next(t.Context())
	assert.ErrorIs(t, err, errs.ErrEndOfStream)
}
