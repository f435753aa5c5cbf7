package repair_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable/operator"
)

func writeWithPaso(t *testing.T, path string, ranks int, compressed bool) {
	t.Helper()
	h := history.Generate(campaign.Seed()+uint64(ranks), history.Options{Ranks: ranks, Steps: 4, Variables: 5, Cells: 12, ColumnMajor: compressed})
	op, err := operator.Parse("zstd")
	require.NoError(t, err)
	require.NoError(t, transport.Run(t.Context(), ranks, func(ctx context.Context, comm transport.Comm) error {
		io := play.NewIO(h, engine.Ranks(comm), engine.DataFiles(2))
		for _, step := range h.Steps {
			for _, v := range step.Variables {
				if compressed && !v.Kind.IsValue() {
					if err := io.AddOperation(v.Name, op); err != nil {
						return err
					}
				}
			}
		}
		return play.Write(ctx, io, path, engine.Write, h, comm.Rank())
	}))
}

// A step of paso's survives if and only if none of its bytes was hit, with or without md.idx.
func TestStepsOfPaso(t *testing.T) {
	for i := range 4 {
		ranks, compressed := 1+i/2*2, i%2 == 1
		t.Run(fmt.Sprintf("%d ranks, compressed %v", ranks, compressed), func(t *testing.T) {
			t.Parallel()
			s, runs := newSubject(t, func(path string) { writeWithPaso(t, path, ranks, compressed) }), 0
			for _, file := range slices.Sorted(maps.Keys(s.files)) {
				for j, h := range s.harms(file, 6) {
					s.checkSealed(t, j%3 == 0, h)
					// A lone step with no trailer is all that ADIOS2 would have written.
					runs++
					if file != "md.idx" && !s.cutsOffTrailer(h) {
						s.checkSealed(t, j%3 == 1, h, harm{file: "md.idx", deletes: true})
						runs++
					}
				}
			}
			t.Logf("%d repairs", runs)
		})
	}
}

func (s *subject) cutsOffTrailer(h harm) bool {
	return h.file == "md.0" && h.flip == 0 && string(s.files[h.file][h.from:min(h.from+7, h.to)]) == "pasoCRC"
}

func (s *subject) checkSealed(t *testing.T, partial bool, harms ...harm) {
	t.Helper()
	report, got := s.repair(t, partial, harms...)
	require.LessOrEqual(t, len(report.Steps), len(s.want.Steps), "%+v", harms)
	for n, step := range s.want.Steps {
		hit := s.hit(n, harms...)
		about := fmt.Sprintf("step %d, partial %v, after %+v: %+v", n, partial, harms, report)
		whole := kept(report, n) && len(report.Steps[n].Damage) == 0
		require.Equal(t, len(hit) == 0, whole, about)
		if harms[0].file != "md.0" {
			some := !slices.Contains(hit, "") && slices.ContainsFunc(step.Variables, func(v history.Variable) bool { return !slices.Contains(hit, v.Name) })
			require.Equal(t, whole || partial && some, kept(report, n), about)
		}
		if kept(report, n) {
			result := report.Steps[n]
			require.NoError(t, s.checkKept(report, got, n), about)
			require.False(t, result.Unchecked || result.Inferred || len(result.Suspect) > 0 || !partial && !whole, about)
		}
	}
}
