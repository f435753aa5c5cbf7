package repair_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
)

type stockCase struct {
	engine       string
	ranks, files int
}

func (c stockCase) write(t *testing.T, seed uint64) (*subject, history.History) {
	t.Helper()
	judge := stock.New(t)
	judge.Engine, judge.Ranks = c.engine, c.ranks
	judge.Parameters = map[string]string{"NumAggregators": strconv.Itoa(c.files)}
	h := history.Generate(seed, history.Options{Ranks: c.ranks, Steps: 4, Variables: 5, Cells: 40, ForStock: true})
	if c.engine == "BP4" { // which has no PerformDataWrite
		for i := range h.Steps {
			h.Steps[i].Flushes = 0
			for _, v := range h.Steps[i].Variables {
				for j := range v.Blocks {
					v.Blocks[j].Piece = 0
				}
			}
		}
	}
	return newSubject(t, func(path string) { judge.Write(t, path, h) }), h
}

// With no checksums a flipped value cannot be seen. All other damage must not lead to wrong data.
func TestStepsOfStock(t *testing.T) {
	short := []stockCase{{"BP5", 1, 1}, {"BP5", 4, 4}, {"BP4", 2, 2}}
	for _, c := range campaign.Size(short, append(short, stockCase{"BP5", 2, 1}, stockCase{"BP5", 3, 2}, stockCase{"BP4", 1, 1}, stockCase{"BP4", 3, 1})) {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			s, _ := c.write(t, campaign.Seed()+uint64(c.ranks))
			runs, saved := 0, 0
			for _, file := range slices.Sorted(maps.Keys(s.files)) {
				for _, h := range s.harms(file, 5) {
					if strings.HasPrefix(file, "data.") && h.from%4096 > 600 && h.from%64 != 0 && campaign.Size(false, true) {
						continue // most of the padding
					}
					saved += s.checkUnsealed(t, c, h)
					runs++
					if h.flip == 0 && file != "md.idx" {
						saved += s.checkUnsealed(t, c, h, harm{file: "md.idx", deletes: true})
						runs++
					}
				}
			}
			t.Logf("%d repairs saved %d steps", runs, saved)

			report, got := s.repair(t, false, harm{file: "md.idx", from: len(s.files["md.idx"]) - 5})
			require.True(t, kept(report, 2))
			require.NoError(t, stock.DiffRandomAccess(got, stock.New(t).ReadRandomAccess(t, s.out)))
		})
	}
}

func (s *subject) checkUnsealed(t *testing.T, c stockCase, harms ...harm) (saved int) {
	t.Helper()
	h := harms[0]
	report, got := s.repair(t, false, harms...)
	about := fmt.Sprintf("after %+v: %+v", harms, report)
	for n := range s.want.Steps {
		var must, right bool
		switch hit := len(s.hit(n, harms...)) > 0; {
		case c.engine == "BP4": // whose md.0 says all
			must, right = h.file == "md.idx" || h.file == "md.0" && h.flip != 0 && h.from < 32, h.flip == 0 || h.file == "md.idx"
		case h.file == "md.idx":
			// Byte 41 asks for the steps to be shown as one.
			must, right = c.ranks == 1 && h.from != 41, h.from != 41 || h.flip == 0
		default:
			// A flip in an extent may change what is there, and then hide the variable in later steps.
			must, right = !hit && len(harms) == 1 && (h.file != "md.0" || h.flip == 0), !hit && h.file != "md.0" || h.flip == 0
		}
		require.True(t, kept(report, n) || !must, "step %d %s", n, about)
		if kept(report, n) {
			saved++
			require.True(t, report.Steps[n].Unchecked, about)
			if right {
				require.NoError(t, s.checkKept(report, got, n), "step %d %s", n, about)
			}
		}
	}
	return saved
}

// However the data was laid out, a step whose place is inferred has what was written.
func TestInferenceIsNeverWrong(t *testing.T) {
	for _, c := range campaign.Size([]stockCase{{"BP5", 2, 1}}, []stockCase{{"BP5", 1, 1}, {"BP5", 2, 2}, {"BP5", 4, 4}, {"BP5", 2, 1}, {"BP5", 4, 2}}) {
		steps, whole, some := 0, 0, 0
		for seed := range campaign.Size[uint64](1, 25) {
			s, _ := c.write(t, 100*campaign.Seed()+seed)
			report, got := s.repair(t, true, harm{file: "md.idx", deletes: true})
			require.Len(t, report.Steps, len(s.want.Steps))
			for n, result := range report.Steps {
				steps++
				if kept(report, n) {
					require.NoError(t, s.checkKept(report, got, n), "%v, seed %d, step %d", c, seed, n)
					require.True(t, result.Inferred)
					some++
					if len(result.Damage) == 0 {
						whole++
					}
				}
			}
		}
		t.Logf("%v: of %d steps, %d whole and %d in part", c, steps, whole, some-whole)
	}
}

// Repair must take nothing from a sound dataset of any release, and with md.idx gone must not get one wrong.
func TestFixtures(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Fixture(""), campaign.Size("2.12.1", "2.*"), "bp[345]_*.bp"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		report, err := engine.DeclareIO("check").Verify(t.Context(), path)
		if _, readErr := play.Read(t.Context(), engine.DeclareIO("check"), path, engine.ReadRandomAccess); err != nil || readErr != nil || report.Dataset.Flatten {
			continue // what the model cannot hold
		}
		if report.Dataset.Format == "BP3" {
			repaired, err := engine.DeclareIO("repair").Repair(t.Context(), path, filepath.Join(t.TempDir(), "out.bp"))
			require.NoError(t, err, path)
			require.Equal(t, report.Steps-1, repaired.Steps[report.Steps-1].New, "%s: %+v", path, repaired)
			continue
		}
		s := newSubject(t, func(to string) { require.NoError(t, os.CopyFS(to, os.DirFS(path))) })
		s.want.ColumnMajor = report.Dataset.ColumnMajor
		repaired, got := s.repair(t, false)
		require.NoError(t, s.want.Diff(got), "%s: %+v", path, repaired)
		require.Empty(t, repaired.Notes, path)

		repaired, got = s.repair(t, true, harm{file: "md.idx", deletes: true})
		for n := range s.want.Steps {
			if kept(repaired, n) {
				require.NoError(t, s.checkKept(repaired, got, n), "%s, step %d", path, n)
			}
		}
		if s.want.Diff(got) != nil {
			require.Equal(t, "BP5", report.Dataset.Format, "%s: %+v", path, repaired)
			t.Logf("%s is not determined in whole without md.idx", filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)))
		}
	}
}
