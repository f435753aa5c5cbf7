package engine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
)

// selectedSteps is h with only the given steps, each with all the attributes in force.
func selectedSteps(h history.History, steps ...int) history.History {
	var some history.History
	for _, n := range steps {
		some.Steps = append(some.Steps, history.Step{Variables: h.Steps[n].Variables, Attributes: h.Attributes(n)})
	}
	return some
}

var selections = map[string][]int{
	"0:n:2 5": {0, 2, 4, 5, 6}, "3": {3}, " 6  1:2 ": {1, 2, 6}, "2:N": {2, 3, 4, 5, 6}, "1:100:3": {1, 4}, "4:2 9": nil, "": {0, 1, 2, 3, 4, 5, 6},
}

func TestSelectSteps(t *testing.T) {
	path, h := apiPath(t), history.Generate(5, history.Options{Steps: 7})
	pasoWrites(t, path, engine.Write, h)
	for ranges, steps := range selections {
		for _, n := range []int{1, 3} {
			ranksSucceed(t, n, func(ctx context.Context, _ int, ranks engine.Option) error {
				io := engine.DeclareIO("reader", ranks)
				return errors.Join(io.SetParameter("selectsteps", ranges), ranksCheck(ctx, io, path, selectedSteps(h, steps...)))
			})
		}
	}
}

func TestSelectStepsOfOlderFormats(t *testing.T) {
	for _, name := range []string{"bp4_attrs", "bp4_shapes", "bp3_shapes"} {
		path := testenv.Fixture("2.12.1/" + name + ".bp")
		all, err := play.Read(t.Context(), engine.DeclareIO("reader"), path, engine.Read)
		require.NoError(t, err)
		io := engine.DeclareIO("reader", engine.SelectSteps("2:3"))
		require.NoError(t, ranksCheck(t.Context(), io, path, selectedSteps(all, 2, 3)), name)
	}
}

func TestStockSelectsTheSameSteps(t *testing.T) {
	judge, path, h := stock.New(t), apiPath(t), history.Generate(5, history.Options{Steps: 7, ForStock: true})
	for n := range h.Steps {
		h.Steps[n].Attributes = nil // stock loses those of the steps that it leaves out
	}
	pasoWrites(t, path, engine.Write, h)
	for _, ranges := range []string{"0:n:2 5", " 6  1:2 ", "1:100:3"} {
		judge.Parameters = map[string]string{"SelectSteps": ranges}
		require.NoError(t, stock.Diff(selectedSteps(h, selections[ranges]...), judge.Read(t, path)), ranges)
	}
}

func TestSelectStepsOfALiveWriter(t *testing.T) {
	ctx, io, path := t.Context(), engine.DeclareIO("sim"), apiPath(t)
	u := apiDefine[float64](t, io, "u", engine.Shape(1))
	w := apiOpen(t, io, path, engine.Write)
	r := apiOpen(t, engine.DeclareIO("reader", engine.SelectSteps("1:4:2")), path, engine.Read)
	for step := range 4 {
		require.ErrorIs(t, r.BeginStepWithin(ctx, 0), engine.ErrNotReady)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(step, 1)), w.EndStep(ctx)))
		if step%2 == 1 {
			require.NoError(t, r.BeginStep(ctx))
			assert.Equal(t, step/2, r.CurrentStep())
			assert.Equal(t, apiRamp(step, 1), apiRead[float64](t, r, "u"))
			require.NoError(t, r.EndStep(ctx))
		}
	}
	require.ErrorIs(t, r.BeginStep(ctx), engine.ErrEndOfStream)
}

func TestSelectStepsRefusesMistakes(t *testing.T) {
	for _, ranges := range []string{"n", "-1", "0:n:0", "1,2", "0:-3", "1::2", ":4", "0:n:2:1", "99999999999999999999"} {
		apiRefused(t, engine.DeclareIO("reader").SetParameter("SelectSteps", ranges), engine.ErrInvalid, ranges)
	}
}
