package engine_test

import (
	"context"
	"errors"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/adios1"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
)

func adios1File(t *testing.T, bytes []byte) string {
	path := apiPath(t)
	require.NoError(t, os.WriteFile(path, bytes, 0o644))
	return path
}

func TestADIOS1FilesRead(t *testing.T) {
	for _, columnMajor := range []bool{false, true} {
		r := apiOpen(t, engine.DeclareIO("reader"), adios1File(t, adios1.Sample(columnMajor)), engine.ReadRandomAccess)
		require.Equal(t, 2, r.NumSteps())
		assert.Equal(t, "1.13.1", r.Dataset().Release)
		second := engine.AtStep(1)
		assert.Equal(t, apiRamp(101, 12), apiRead[float64](t, r, "/a/T", second, engine.In(selection.All(4, 3))))
		assert.Equal(t, []float64{101, 112}, apiMinMax(t, apiInquire[float64](t, r, "/a/T"), second))
		assert.Equal(t, apiRamp(101, 6), apiRead[float64](t, r, "timed", second, engine.In(selection.All(2, 3))))
		assert.Equal(t, []float64{101, math.Inf(1), 102}, apiRead[float64](t, r, "infinite", second, engine.BlockID(0)))
		assert.Equal(t, []complex64{0}, apiRead[complex64](t, r, "complex", second, engine.BlockID(0)))
		assert.Equal(t, []float64{101}, apiRead[float64](t, r, "//time", second))

		packed := apiInquire[float64](t, r, "packed")
		apiRefused(t, apiSecond(packed.Read(t.Context(), r, second, engine.In(selection.All(2, 3)))), errors.ErrUnsupported, `"zlib"`, `"packed"`)

		attributes, err := r.Attributes(engine.AtStep(0))
		require.NoError(t, err)
		require.Len(t, attributes, 1)
		assert.Equal(t, adios1.LongPath+"/unit", attributes[0].Name)
		assert.Equal(t, []string{"K"}, attributes[0].Strings)
	}
}

func TestADIOS1FilesOfOthersReadAndVerify(t *testing.T) {
	for _, name := range []string{"gkeyll_adios1_frame.bp", "gkeyll_adios1_small.bp"} {
		io := engine.DeclareIO("reader")
		path := testenv.Shared(t, "data", "others", name)
		report, err := io.Verify(t.Context(), path)
		require.NoError(t, err)
		assert.Empty(t, report.Damage)
		original, err := play.Read(t.Context(), io, path, engine.Read)
		require.NoError(t, err)
		require.Len(t, original.Steps, 1)
		_, found := original.Steps[0].Variable("CartGridField")
		assert.True(t, found)
	}
}

func TestABP3DataFileReadsByItself(t *testing.T) {
	path := olderCopy(t, "bp3_basic")
	io := engine.DeclareIO("reader")
	want, err := play.Read(t.Context(), io, path, engine.Read)
	require.NoError(t, err)
	require.NoError(t, os.Remove(path))
	apiRefused(t, apiSecond(io.Open(t.Context(), path, engine.Read)), engine.ErrNotFound, "CollectiveMetadata=off", "bp3_basic.bp.dir/bp3_basic.bp.0")
	got, err := play.Read(t.Context(), io, path+".dir/bp3_basic.bp.0", engine.Read)
	require.NoError(t, err)
	require.NoError(t, want.Diff(got))
}

func TestABP3IndexThatClaimsToHoldItsDataIsDamaged(t *testing.T) {
	bytes, err := os.ReadFile(testenv.Fixture("2.12.1/bp3_basic.bp"))
	require.NoError(t, err)
	bytes[len(bytes)-2] ^= 1
	_, err = play.Read(t.Context(), engine.DeclareIO("reader"), adios1File(t, bytes), engine.Read)
	apiRefused(t, err, engine.ErrDamaged, "the data end at byte 0")
}

func TestRanksReadAnADIOS1File(t *testing.T) {
	path := adios1File(t, adios1.Sample(false))
	got := make([][]float64, 2)
	ranksSucceed(t, len(got), func(ctx context.Context, rank int, ranks engine.Option) error {
		r, err := engine.DeclareIO("reader", ranks).Open(ctx, path, engine.ReadRandomAccess)
		if err != nil {
			return err
		}
		field, err := engine.InquireVariable[float64](r, "/a/T")
		if err == nil {
			got[rank], err = field.Read(ctx, r, engine.AtStep(rank))
		}
		return errors.Join(err, r.Close(ctx))
	})
	assert.Equal(t, [][]float64{apiRamp(1, 12), apiRamp(101, 12)}, got)
}
