package collective_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/transport"
)

func TestRanksOfOneProcessShareItsCores(t *testing.T) {
	for ranks := 1; ranks <= 3; ranks++ {
		require.NoError(t, transport.Run(t.Context(), ranks, func(ctx context.Context, comm transport.Comm) error {
			team, err := collective.Join(ctx, comm)
			if err != nil {
				return err
			}
			share, err := team.AgreeOnCores(ctx, "Open", nil)
			assert.NoError(t, err)
			assert.Positive(t, share)
			assert.LessOrEqual(t, share, max(runtime.GOMAXPROCS(0)/ranks, 1))
			return team.Close()
		}))
	}
}
