package core_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/testing/fake"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// rig is a writer of the array "u" of two bytes, over a sink that has no rules of its own.
type rig struct {
	*testing.T
	archive     fake.Archive
	request     backend.Request
	definitions *core.Definitions
	w           *core.Writer
	u           *core.Array
}

func newRig(t *testing.T, request backend.Request) *rig {
	team, err := collective.Join(t.Context(), nil)
	require.NoError(t, err)
	request.Team = team
	request.Threads = 1
	g := &rig{T: t, request: request, definitions: core.NewDefinitions("test")}
	g.u = g.define(variable.Uint8, 2)
	g.w, err = core.NewWriter(t.Context(), g.archive.Create, request, g.definitions)
	require.NoError(t, err)
	return g
}

func (g *rig) define(t variable.Type, shape ...int) *core.Array {
	element, err := core.ElementFor(&variable.Info{Type: t})
	require.NoError(g, err)
	g.definitions.Remove("u")
	a := new(core.Array)
	require.NoError(g, a.Define(g.definitions, "u", element, []core.Definition{core.OfKind(variable.GlobalArray, shape, 0)}))
	return a
}

func buffer(bytes ...byte) core.Buffer { return core.Buffer{Memory: device.Wrap(bytes)} }

// step puts the blocks, and returns the error of EndStep alone.
func (g *rig) step(blocks ...core.Buffer) error {
	require.NoError(g, g.w.BeginStep(g.Context()))
	for _, block := range blocks {
		_ = g.u.Put(g.Context(), g.w, block, nil)
	}
	return g.w.EndStep(g.Context())
}

func (g *rig) inquire() (*core.Reader, *core.Array) {
	g.request.Random = true
	r, err := core.NewReader(g.Context(), &g.archive, &g.request)
	require.NoError(g, err)
	a := new(core.Array)
	require.NoError(g, a.Inquire(g.Context(), r, "u", core.Untyped))
	return r, a
}

func TestAMistakeCostsOnlyItsStep(t *testing.T) {
	g := newRig(t, backend.Request{})
	require.NoError(t, g.step(buffer(1, 2)))
	require.ErrorContains(t, g.step(buffer(1, 2, 3), buffer(1, 2)), "step 1 was discarded")
	g.u = g.define(variable.Int8, 2)
	require.ErrorContains(t, g.step(buffer(1, 2)), "cannot become")
	g.u = g.define(variable.Uint8, 3)
	require.NoError(t, g.step(buffer(1, 2, 3)))
	require.NoError(t, g.w.Close(t.Context()))
	assert.Equal(t, 2, g.archive.Len())
	assert.True(t, g.archive.Complete)
}

func TestAFailureOfTheSinkStays(t *testing.T) {
	g := newRig(t, backend.Request{})
	full := errors.New("the disk is full")
	g.archive.PutError = full
	require.ErrorIs(t, g.step(buffer(1, 2)), full)
	g.archive.PutError = nil
	require.ErrorIs(t, g.w.BeginStep(t.Context()), full)
	require.ErrorIs(t, g.w.Close(t.Context()), full)
	assert.Zero(t, g.archive.Len())
	assert.False(t, g.archive.Complete)
}

func TestAReplacementThatLostAStepIsNotComplete(t *testing.T) {
	g := newRig(t, backend.Request{Replace: true})
	require.Error(t, g.step(buffer(1)))
	require.NoError(t, g.step(buffer(1, 2)))
	require.ErrorContains(t, g.w.Close(t.Context()), "not replaced")
	assert.False(t, g.archive.Complete)
}

func TestStepsAreChosen(t *testing.T) {
	g := newRig(t, backend.Request{})
	require.NoError(t, errors.Join(g.step(), g.step(buffer(1, 2)), g.step(), g.step(buffer(3, 4)), g.step(buffer(5, 6))))
	r, u := g.inquire()
	get := func(selectors ...core.Selector) ([]byte, error) {
		out := make([]byte, 6)
		filled, err := u.Get(t.Context(), r, buffer(out...), selectors)
		return out[:filled], err
	}
	for want, selectors := range map[string][]core.Selector{
		"\x01\x02":         nil,
		"\x05\x06":         {core.StepRange(-1, 1)},
		"\x03\x04\x05\x06": {core.StepRange(-2, 2)},
		"\x04":             {core.StepRange(3, 1), core.In(selection.Box{Start: []int{1}, Count: []int{1}})},
	} {
		got, err := get(selectors...)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
	_, err := get(core.StepRange(2, 1))
	require.ErrorIs(t, err, errs.ErrNotFound)
	_, err = get(core.StepRange(9, 1))
	require.EqualError(t, err, `variable "u": step 9 is out of range: the dataset has steps 0 to 4`)
	_, err = get(core.StepRange(-6, 1))
	require.ErrorIs(t, err, errs.ErrOutOfRange)
	_, err = get(core.TrustStatistics())
	require.ErrorContains(t, err, "Get does not take the selector TrustStatistics")

	u.SetStepSelection(0, 2)
	got, err := get()
	require.NoError(t, err)
	assert.Equal(t, []byte{1, 2, 3, 4}, got)
}
