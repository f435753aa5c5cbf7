package main

import (
	"encoding/xml"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func small(t *testing.T) settings {
	return settings{path: filepath.Join(t.TempDir(), "heat.bp"), rows: 48, cols: 64, steps: 3, iterations: 10}
}

// Far from the edges, a Gaussian stays one, and the square of its width grows by 4t.
func TestDatasetHoldsTheSpreadingSpot(t *testing.T) {
	s := small(t)
	require.NoError(t, run(t.Context(), []string{"write"}, s, io.Discard))
	for step := range s.steps {
		now, _, err := engine.Load[float64](t.Context(), s.path, "time", engine.AtStep(step))
		require.NoError(t, err)
		got, shape, err := engine.Load[float64](t.Context(), s.path, "T", engine.AtStep(step))
		require.NoError(t, err)
		require.Equal(t, []int{48, 64}, shape)
		want, width2 := make([]float64, len(got)), 0.01+4*now[0]
		for i := range want {
			dx, dy := (float64(i%64)+0.5)/64-0.35, (float64(i/64)+0.5)/64-0.3
			want[i] = 1 / width2 * math.Exp(-(dx*dx+dy*dy)/width2)
		}
		assert.InDelta(t, float64(step)*10*0.2/64/64, now[0], 1e-15)
		require.InDeltaSlice(t, want, got, 0.3, "step %d", step)
	}
}

func TestFollowerSeesEachStepOfThisRun(t *testing.T) {
	s := small(t)
	var early, together strings.Builder
	followed := make(chan error)
	go func() { followed <- run(t.Context(), []string{"follow"}, s, &early) }()
	require.NoError(t, run(t.Context(), []string{"write"}, s, io.Discard))
	require.NoError(t, <-followed)
	// The spot holds 100 π 0.1², on a plate of area 3/4.
	assert.Regexp(t, `^step  0  time 0.00000  peak  99\.\d+  mean 4.188\d\nstep  1 .*\nstep  2 .*\n$`, early.String())

	s.steps = 5
	require.NoError(t, run(t.Context(), nil, s, &together))
	assert.True(t, strings.HasPrefix(together.String(), early.String()))
	assert.Equal(t, 5, strings.Count(together.String(), "\n"))
}

func TestSchemaDescribesTheArray(t *testing.T) {
	s := small(t)
	require.NoError(t, run(t.Context(), []string{"write"}, s, io.Discard))
	r, err := engine.DeclareIO("test").Open(t.Context(), s.path, engine.ReadRandomAccess)
	require.NoError(t, err)
	text, err := engine.InquireAttribute[string](r, "vtk.xml", engine.AtStep(0))
	require.NoError(t, err)
	require.NoError(t, r.Close(t.Context()))

	type array struct {
		Name     string `xml:",attr"`
		Variable string `xml:",chardata"`
	}
	var file struct {
		ImageData struct {
			WholeExtent, Spacing string  `xml:",attr"`
			Arrays               []array `xml:"Piece>CellData>DataArray"`
		}
	}
	require.NoError(t, xml.Unmarshal([]byte(text), &file))
	assert.Equal(t, "0 1 0 48 0 64", file.ImageData.WholeExtent)
	assert.Equal(t, "0.015625 0.015625 0.015625", file.ImageData.Spacing)
	assert.Equal(t, []array{{"T", ""}, {"TIME", "time"}}, file.ImageData.Arrays)
}

func TestSampleConfigsChangeTheRouteButNotTheResult(t *testing.T) {
	results, sizes := map[string]string{}, map[string]int64{}
	for _, config := range []string{"", "compressed.xml", "stream.yaml"} {
		var out strings.Builder
		s := small(t)
		s.configPath = config
		require.NoError(t, run(t.Context(), nil, s, &out))
		results[config] = out.String()
		assert.Equal(t, results[""], results[config], config)
		if data, err := os.Stat(filepath.Join(s.path, "data.0")); err == nil {
			sizes[config] = data.Size()
		}
	}
	assert.NotContains(t, sizes, "stream.yaml")
	assert.Positive(t, sizes["compressed.xml"])
	assert.Less(t, sizes["compressed.xml"], sizes[""])
}

func TestBadArguments(t *testing.T) {
	s := small(t)
	assert.ErrorContains(t, run(t.Context(), []string{"wrote"}, s, io.Discard), "usage")
	s.rows = 0
	assert.ErrorContains(t, run(t.Context(), nil, s, io.Discard), "rows")
	assert.NoDirExists(t, s.path)
}
