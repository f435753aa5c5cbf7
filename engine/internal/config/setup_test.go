package config

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable/operator"
)

// toySettings are those of a back end that only this file knows.
type toySettings struct{ size int }

var toy = backend.NewSection(toySettings{size: 7})

var toySize = backend.NotNegative("ToySize", backend.Setter(toy, func(s *toySettings, n int) { s.size = n }))

func init() {
	create := func(context.Context, backend.Request) (backend.Sink, error) { return nil, errors.ErrUnsupported }
	backend.Register(backend.Backend{
		Engines: []backend.Engine{
			{Name: "Toy", Create: create},
			{Name: "ToyInMemory", Create: create, MakesNoFile: true},
			{Name: "OldToy", Create: create},
		},
		Presets:          map[string]backend.Preset{"BigToy": {Engine: "Toy", Defaults: []backend.Option{toySize(99), backend.QueueLimit(3)}}},
		Parameters:       map[string]backend.Parameter{"ToySize": backend.Integer(toySize), "ToyBytes": backend.ByteCount(toySize)},
		UnusedParameters: []string{"ToyColour"},
	})
}

func openError(s *Setup, path string, direction Direction) error {
	_, err := s.Engine(&backend.Request{Path: path, Settings: s.Settings()}, direction)
	return err
}

func TestParametersReachTheirBackEnd(t *testing.T) {
	s := NewSetup("sim", "Toy")
	before := s.Settings()
	require.NoError(t, s.SetParameter("toybytes", " 4 kB "))
	require.NoError(t, s.SetParameter("ToyColour", "any"))
	require.NoError(t, s.SetParameter("OpenTimeoutSecs", "1.5"))
	require.NoError(t, s.SetParameter("AsyncWrite", "Guided"))
	assert.Equal(t, 4096, toy.In(s.Settings()).size)
	assert.Equal(t, 1500*time.Millisecond, s.Settings().OpenTimeout)
	assert.True(t, s.Settings().Async)
	assert.Equal(t, 7, toy.In(before).size, "a copy of the settings")
	assert.Equal(t, 7, toy.In(NewSetup("other", "Toy").Settings()).size)
}

func TestMistakeFailsOpenToo(t *testing.T) {
	for _, c := range []struct{ name, value, message string }{
		{"ToySise", "1", "the nearest is ToySize"},
		{"ToySize", "one", "must be a whole number"},
		{"ToySize", "-1", "cannot be negative"},
		{"ToyBytes", "4 miles", "must be a number of bytes"},
		{"OpenTimeoutSecs", "NaN", "must be a number of seconds"},
		{"AsyncWrite", "perhaps", "must be On or Off"},
	} {
		s := NewSetup("sim", "Toy")
		err := s.SetParameter(c.name, c.value)
		assert.ErrorIs(t, err, errs.ErrInvalid)
		assert.ErrorContains(t, err, c.message)
		assert.ErrorIs(t, openError(s, "a", Reading), err)
	}
}

func TestPresetLeavesWhatWasSet(t *testing.T) {
	s := NewSetup("sim", "OldToy")
	s.Apply(toySize(1))
	require.NoError(t, s.SetEngine("bigtoy"))
	assert.Equal(t, "Toy", s.EngineName())
	assert.Equal(t, 1, toy.In(s.Settings()).size)
	assert.Equal(t, 3, s.Settings().QueueLimit)
	assert.ErrorContains(t, s.SetEngine("BigToe"), "the nearest is BigToy")
	assert.ErrorIs(t, s.SetEngine("HDF5"), errors.ErrUnsupported)
}

func TestOnlyWritersHaveTheirOutputChecked(t *testing.T) {
	assert.NoError(t, openError(NewSetup("sim", "Toy"), "toy://a", Reading))
	assert.ErrorContains(t, openError(NewSetup("sim", "Toy"), "toy://a", Writing), "URL")
	assert.NoError(t, openError(NewSetup("sim", "ToyInMemory"), "toy://a", Writing))
}

// operationLog has the variables that it was told of.
type operationLog struct{ added, refused []string }

func (l *operationLog) AddOperation(variable string, _ operator.Operator) error {
	l.added = append(l.added, variable)
	return nil
}

func (l *operationLog) RefuseOperation(variable string, _ error) {
	l.refused = append(l.refused, variable)
}

func TestLackFailsOnlyTheOpenThatNeedsIt(t *testing.T) {
	file, err := Parse("a.yaml", []byte(`
- IO: sim
  Engine: {Type: HDF5, ToySize: 5}
  Variables:
    - {Variable: T, Operations: [{Type: zfp, rate: 8}]}
    - {Variable: P, Operations: [{Type: zfp, rate: high}]}
    - {Variable: Q, Operations: [{Type: sz, accuracy: 1}]}`))
	require.NoError(t, err)
	var operations operationLog
	s := NewSetup("sim", "Toy")
	s.UseFile(file, &operations)
	assert.Equal(t, operationLog{added: []string{"T"}, refused: []string{"Q"}}, operations)
	assert.ErrorContains(t, openError(s, "a", Reading), "a.yaml:3:")

	require.NoError(t, s.SetEngine("Toy"))
	assert.Equal(t, 5, toy.In(s.Settings()).size)
	assert.NoError(t, openError(s, "a", Reading))
	assert.ErrorContains(t, openError(s, "a", Writing), "a.yaml:6:")
}
