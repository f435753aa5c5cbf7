package series_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

// There are more goroutines than members may stay open, so members are closed and opened again under them.
func TestGoroutinesShareTheOpenMembers(t *testing.T) {
	const members, readers = 30, 12
	ctx := t.Context()
	t.Chdir(t.TempDir())
	for n := range members {
		io := engine.DeclareIO("sim")
		u, err := engine.DefineVariable[int32](io, "u", engine.Shape(2))
		require.NoError(t, errors.Join(err, engine.DefineAttribute(io, "n", int32(n))))
		w, err := io.Open(ctx, fmt.Sprintf("out_%d.bp", n), engine.Write)
		require.NoError(t, err)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, []int32{int32(n), -1}), w.EndStep(ctx), w.Close(ctx)))
	}
	r, err := engine.DeclareIO("analysis").Open(ctx, "out_*.bp", engine.ReadRandomAccess)
	require.NoError(t, err)
	var group sync.WaitGroup
	for seed := range uint64(readers) {
		group.Go(func() {
			u, err := engine.InquireVariable[int32](r, "u")
			if !assert.NoError(t, err) {
				return
			}
			for _, n := range rand.New(rand.NewPCG(seed, 0)).Perm(members) {
				cells, readErr := u.Read(ctx, r, engine.AtStep(n))
				attribute, err := engine.InquireAttribute[int32](r, "n", engine.AtStep(n))
				assert.NoError(t, errors.Join(readErr, err, r.Damage()))
				assert.Equal(t, []int32{int32(n), -1}, cells)
				assert.Equal(t, int32(n), attribute)
			}
		})
	}
	group.Wait()
	require.NoError(t, r.Close(ctx))
}
