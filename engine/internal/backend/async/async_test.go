package async

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/variable"
)

// slowSink ends a step when it is sent the outcome.
type slowSink struct {
	backend.Sink
	outcomes chan error
	open     []string
	steps    [][]string
	complete bool
}

func (s *slowSink) Step() int                { return len(s.steps) }
func (*slowSink) Traits() backend.SinkTraits { return backend.SinkTraits{} }

func (s *slowSink) BeginStep(context.Context) error {
	s.open = nil
	return nil
}

func (s *slowSink) Put(put *backend.Put) error {
	s.open = append(s.open, put.Info.Name)
	return nil
}

func (s *slowSink) EndStep(context.Context, []variable.Attribute) error {
	err := <-s.outcomes
	if err == nil {
		s.steps = append(s.steps, s.open)
	}
	return err
}

func (s *slowSink) Close(_ context.Context, complete bool) error {
	s.complete = complete
	return nil
}

func newSink(t *testing.T) (*Sink, *slowSink) {
	team, err := collective.Join(t.Context(), nil)
	require.NoError(t, err)
	inner := &slowSink{outcomes: make(chan error, maxSteps)}
	return New(t.Context(), inner, backend.Request{Team: team}), inner
}

func putValue(t *testing.T, s *Sink, name string) {
	require.NoError(t, s.BeginStep(t.Context()))
	require.NoError(t, s.Put(&backend.Put{Info: &variable.Info{Name: name}}))
}

func writeStep(t *testing.T, s *Sink, name string) {
	putValue(t, s, name)
	require.NoError(t, s.EndStep(t.Context(), nil))
}

func TestThirdStepWaitsAndCloseStoresTheEndedOnes(t *testing.T) {
	s, inner := newSink(t)
	writeStep(t, s, "a")
	putValue(t, s, "aborted")
	require.NoError(t, s.AbortStep(t.Context()))
	writeStep(t, s, "b")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorContains(t, s.BeginStep(ended), "waiting for step 0")
	assert.Equal(t, 2, s.Step())
	assert.Zero(t, s.Finished())

	inner.outcomes <- nil
	inner.outcomes <- nil
	require.NoError(t, s.Close(ended, true))
	assert.Equal(t, [][]string{{"a"}, {"b"}}, inner.steps)
	assert.Equal(t, 2, s.Finished())
	assert.True(t, inner.complete)
}

func TestNothingIsStoredAfterAFailure(t *testing.T) {
	s, inner := newSink(t)
	writeStep(t, s, "a")
	writeStep(t, s, "b")
	full := errors.New("the disk is full")
	inner.outcomes <- full
	inner.outcomes <- nil
	require.NoError(t, s.Drain(t.Context()))
	assert.ErrorContains(t, s.Err(), "step 0")
	assert.ErrorIs(t, s.Close(t.Context(), true), full)
	assert.Empty(t, inner.steps)
	assert.False(t, inner.complete)
}
