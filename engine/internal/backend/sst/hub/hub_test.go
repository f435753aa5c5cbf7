package hub

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
)

// silentLink stands for a reader that is told nothing.
type silentLink struct{ Link }

func TestReaderNumbersStayBoundedAndDistinct(t *testing.T) {
	h := New(backend.Settings{})
	staying := h.NewID()
	_, err := h.Join(Connection{ID: staying, Link: silentLink{}})
	require.NoError(t, err)
	ids := make([]int, 2*MaxReaderID)
	for i := range ids {
		ids[i] = h.NewID()
	}
	assert.Equal(t, staying+1, slices.Min(ids))
	assert.Equal(t, MaxReaderID, slices.Max(ids))
}
