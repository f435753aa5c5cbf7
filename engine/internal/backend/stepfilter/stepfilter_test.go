package stepfilter

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// dataset has a live writer. Each step has a variable and an attribute that are named by its number.
type dataset struct {
	backend.Archive
	steps, next int
}

func (d *dataset) Traits() backend.SourceTraits { return backend.SourceTraits{Archive: d} }

func (d *dataset) Len() int                    { return d.steps }
func (*dataset) Release(context.Context) error { return nil }

func (*dataset) Names(_ context.Context, n int) ([]string, error) {
	return []string{strconv.Itoa(n)}, nil
}

func (*dataset) Changes(_ context.Context, n int) ([]variable.Attribute, error) {
	return []variable.Attribute{{Name: strconv.Itoa(n)}}, nil
}

func (d *dataset) Next(context.Context) (int, backend.Step, error) {
	switch {
	case d.next > d.steps:
		d.next = d.steps
		return d.next, nil, errs.ErrRewound
	case d.next == d.steps:
		return d.next, nil, context.DeadlineExceeded
	}
	d.next++
	return d.next - 1, nil, nil
}

func viewOf(t *testing.T, inner *dataset, text string) backend.Archive {
	steps, err := Parse(text)
	require.NoError(t, err)
	return New(inner, steps)
}

func TestSelectedStepsAreNumberedFromZero(t *testing.T) {
	for text, want := range map[string][]string{
		"3":         {"3"},
		"1:3":       {"1", "2", "3"},
		"1:n:3":     {"1", "4", "7"},
		"6 0:2:2 2": {"0", "2", "6"},
		"9:20":      nil,
	} {
		view := viewOf(t, &dataset{steps: 8}, text)
		var got []string
		for n := range view.Len() {
			names, err := view.Names(t.Context(), n)
			require.NoError(t, err)
			got = append(got, names...)
		}
		assert.Equal(t, want, got, text)
	}
}

func TestMalformedRangesAreRefused(t *testing.T) {
	for _, text := range []string{"x", "-1", "n", ":3", "1::2", "1:2:0", "1:2:3:4", "1,2"} {
		_, err := Parse(text)
		assert.ErrorIs(t, err, errs.ErrInvalid, text)
	}
}

func TestChangesIncludeThoseOfStepsLeftOut(t *testing.T) {
	changes, err := viewOf(t, &dataset{steps: 8}, "1 4").Changes(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, []variable.Attribute{{Name: "2"}, {Name: "3"}, {Name: "4"}}, changes)
}

func TestNextFollowsTheWriterUpToTheLastSelectedStep(t *testing.T) {
	inner := &dataset{steps: 4}
	view := viewOf(t, inner, "1:6:2")
	expect := func(want int, wantErr error) {
		t.Helper()
		n, _, err := view.Next(t.Context())
		require.ErrorIs(t, err, wantErr)
		require.Equal(t, want, n)
	}
	expect(0, nil)
	expect(1, nil)
	expect(2, context.DeadlineExceeded)
	inner.steps = 2
	expect(1, errs.ErrRewound)
	inner.steps = 6
	expect(1, nil)
	expect(2, nil)
	expect(3, errs.ErrEndOfStream)
}
