package engine_test

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestAnOpenQCDPlaquetteMayDifferByItsBoundaries(t *testing.T) {
	header := binary.LittleEndian.AppendUint64(slices.Repeat([]byte{2, 0, 0, 0}, 4), math.Float64bits(0.75))
	path, io := filepath.Join(t.TempDir(), "sf.openqcd"), engine.DeclareIO("reader")
	require.NoError(t, os.WriteFile(path, append(header, make([]byte, 16*4*18*8)...), 0o600))
	apiRefused(t, apiSecond(io.Open(t.Context(), path, engine.ReadRandomAccess)), engine.ErrDamaged, "open-SF", "LatticeCheck=Sums")
	require.NoError(t, io.SetParameter("LatticeCheck", "Sums"))
	apiOpen(t, io, path, engine.ReadRandomAccess)
}
