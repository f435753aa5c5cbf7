package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// olderCopy returns a fixture that a test may change.
func olderCopy(t *testing.T, name string) string {
	from, to := testenv.Fixture("2.12.1/"+name+".bp"), filepath.Join(t.TempDir(), name+".bp")
	if bytes, err := os.ReadFile(from); err == nil {
		require.NoError(t, os.WriteFile(to, bytes, 0o644))
		require.NoError(t, os.CopyFS(to+".dir", os.DirFS(from+".dir")))
	} else {
		require.NoError(t, os.CopyFS(to, os.DirFS(from)))
	}
	return to
}

// olderView leaves out of a history what BP4 and BP3 do not keep: ranks, and the difference between a number and a list of one.
func olderView(h history.History) history.History {
	h.Steps = slices.Clone(h.Steps)
	for n := range h.Steps {
		step := &h.Steps[n]
		step.Flushes, step.Variables, step.Attributes = 0, slices.Clone(step.Variables), slices.Clone(step.Attributes)
		for i, a := range step.Attributes {
			step.Attributes[i].IsArray = a.IsArray && (a.Len() != 1 || a.Type == variable.String)
		}
		for i := range step.Variables {
			v := &step.Variables[i]
			v.Blocks = slices.Clone(v.Blocks)
			for k := range v.Blocks {
				b := &v.Blocks[k]
				if b.Writer, b.Piece = 0, 0; !v.Type.IsOrdered() {
					b.Min, b.Max = variable.Value{}, variable.Value{}
				}
			}
		}
	}
	return h
}

// olderHistory is a random one that stock can write in these formats. Its writers leave no trace of
// empty steps at the end. They keep changes of an attribute only in BP4, and only if each step is flushed.
func olderHistory(seed uint64, o history.Options, changes bool) history.History {
	h, defined := history.Generate(seed, o), map[string]bool{}
	for n := range h.Steps {
		step := &h.Steps[n]
		step.Flushes = 0
		for _, v := range step.Variables {
			for i := range v.Blocks {
				v.Blocks[i].Piece = 0
			}
		}
		step.Attributes = slices.DeleteFunc(step.Attributes, func(a variable.Attribute) bool {
			return defined[a.Name] && !changes || len(step.Variables) == 0
		})
		for _, a := range step.Attributes {
			defined[a.Name] = true
		}
	}
	for len(h.Steps[len(h.Steps)-1].Variables) == 0 {
		h = h.First(len(h.Steps) - 1)
	}
	return h
}

func olderRead(ctx context.Context, io *engine.IO, path string, want history.History) error {
	for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
		got, err := play.Read(ctx, io, path, mode)
		if err == nil {
			err = olderView(want).Diff(olderView(got))
		}
		if err != nil {
			return fmt.Errorf("mode %v: %w", mode, err)
		}
	}
	return nil
}

func TestOlderFormatsFromStock(t *testing.T) {
	for _, format := range []string{"BP4", "BP3"} {
		t.Run(format, func(t *testing.T) {
			judged(t, 8, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
				writer := judge
				writer.Engine, writer.Ranks = format, 1+int(seed%3)
				writer.Parameters = map[string]string{"NumAggregators": strconv.Itoa(1 + int(seed%2))}
				if seed%4 == 3 {
					writer.Parameters["StatsBlockSize"], writer.Parameters["FlushStepsCount"] = "1000", "2"
				}
				want := olderHistory(seed, judgedOptions(seed, writer.Ranks), format == "BP4" && seed%4 != 3)
				writer.Write(t, path, want)
				require.NoError(t, olderRead(t.Context(), engine.DeclareIO("reader"), path, want))
				ranksSucceed(t, 3, func(ctx context.Context, _ int, ranks engine.Option) error {
					return olderRead(ctx, engine.DeclareIO("reader", ranks), path, want)
				})
				report, err := engine.DeclareIO("checker").Verify(t.Context(), path)
				require.NoError(t, err)
				assert.Empty(t, report.Damage)
				assert.Len(t, report.Unchecked, len(want.Steps))
				assert.Equal(t, want.ColumnMajor, report.Dataset.ColumnMajor)
				require.NoError(t, stock.Diff(olderView(want), olderView(judge.Read(t, olderConvert(t, path)))))
			})
		})
	}
}

func olderConvert(t *testing.T, path string) string {
	to := apiPath(t)
	r, w := apiOpen(t, engine.DeclareIO("reader"), path, engine.ReadRandomAccess), apiOpen(t, engine.DeclareIO("writer"), to, engine.Write)
	require.NoError(t, errors.Join(engine.Copy(t.Context(), w, r), w.Close(t.Context())))
	return to
}

func TestFollowALiveBP4Writer(t *testing.T) {
	judge, path := stock.New(t), apiPath(t)
	judge.Engine = "BP4"
	want := olderHistory(1, history.Options{Steps: 6, Variables: 30, ForStock: true}, true)
	want.Steps = slices.DeleteFunc(want.Steps, func(s history.Step) bool { return len(s.Variables) == 0 })
	writer := judge.StartWriter(t, path, want)
	writer.Step()
	r := apiOpen(t, engine.DeclareIO("reader"), path, engine.Read, engine.OpenTimeout(time.Minute))
	assert.True(t, r.Dataset().Unfinished)
	var seen history.History
	for n := range want.Steps {
		require.NoError(t, r.BeginStep(t.Context()))
		got, err := play.ReadStep(t.Context(), r)
		require.NoError(t, errors.Join(err, r.EndStep(t.Context())))
		seen.Steps = append(seen.Steps, got)
		if n < len(want.Steps)-1 {
			require.ErrorIs(t, r.BeginStepWithin(t.Context(), 0), engine.ErrNotReady)
			writer.Step()
		}
	}
	writer.Finish()
	require.NoError(t, olderView(want).Diff(olderView(seen)))
	require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrEndOfStream)
}

func TestBP4InMoreDataFilesThanMayBeOpen(t *testing.T) {
	judge, path := stock.New(t), apiPath(t)
	judge.Engine, judge.Ranks, judge.Parameters = "BP4", 4, map[string]string{"NumAggregators": "4"}
	want := olderHistory(1, history.Options{Ranks: 4, ForStock: true}, true)
	judge.Write(t, path, want)
	require.FileExists(t, filepath.Join(path, "data.3"))
	require.NoError(t, olderRead(t.Context(), engine.DeclareIO("reader", engine.MaxOpenFiles(1)), path, want))
}

func TestEngineNamesGoByWhatIsOnDisk(t *testing.T) {
	for _, name := range []string{"File", "BPFile", "FileStream", "BP3", "bp4", "BP5"} {
		for _, format := range []string{"3", "4", "5"} {
			io := engine.DeclareIO("reader")
			require.NoError(t, io.SetEngine(name))
			r := apiOpen(t, io, testenv.Fixture("2.12.1/bp"+format+"_basic.bp"), engine.ReadRandomAccess)
			assert.Equal(t, engine.Dataset{Format: "BP" + format, Release: "2.12.1"}, r.Dataset())
			assert.Equal(t, []int32{2}, apiRead[int32](t, r, "step", engine.AtStep(2)))
		}
	}
}

func TestOlderFormatsAreNotAppendedTo(t *testing.T) {
	for _, format := range []string{"3", "4"} {
		io, path := engine.DeclareIO("sim"), olderCopy(t, "bp"+format+"_basic")
		apiRefused(t, apiSecond(io.Open(t.Context(), path, engine.Append)), errors.ErrUnsupported, "BP"+format, "paso convert")
		require.NoError(t, io.SetEngine("BP"+format))
		apiRefused(t, apiSecond(io.Open(t.Context(), path, engine.Append)), errors.ErrUnsupported, "BP"+format, "paso convert")
		r := apiOpen(t, io, path, engine.ReadRandomAccess)
		assert.Equal(t, 3, r.NumSteps())
		assert.NoError(t, r.Damage())
	}
}

func TestOlderFilesThatAreRefusedByName(t *testing.T) {
	for _, c := range []struct {
		fixture, file string
		at            int // from the end, if negative
		value         byte
		words         string
	}{
		{"bp4_basic", "md.idx", 36, 1, "big-endian"},
		{"bp3_basic", "", -4, 1, "big-endian"},
		{"bp3_basic", "", -1, 2, "BP2 of an early ADIOS 1"},
	} {
		path := olderCopy(t, c.fixture)
		bytes, err := os.ReadFile(filepath.Join(path, c.file))
		require.NoError(t, err)
		bytes[(c.at+len(bytes))%len(bytes)] = c.value
		require.NoError(t, os.WriteFile(filepath.Join(path, c.file), bytes, 0o644))
		apiRefused(t, apiSecond(engine.DeclareIO("reader").Open(t.Context(), path, engine.Read)), errors.ErrUnsupported, c.words)
	}
}

// A cut loses something for certain only up to the last block: behind it, a data file describes itself.
func TestCutOlderFilesGiveErrorsOrTheTruth(t *testing.T) {
	for _, c := range [][2]string{
		{"bp4_basic", "/md.idx"}, {"bp4_basic", "/md.0"}, {"bp4_basic", "/data.0"}, {"bp3_basic", ""}, {"bp3_basic", ".dir/bp3_basic.bp.0"},
	} {
		path, io := olderCopy(t, c[0]), engine.DeclareIO("reader")
		want, err := play.Read(t.Context(), io, path, engine.Read)
		require.NoError(t, err)
		file, name, noticed := path+c[1], filepath.Base(path+c[1]), false
		info, err := os.Stat(file)
		require.NoError(t, err)
		for size := info.Size() - 1; size >= 64; size -= 7 {
			require.NoError(t, os.Truncate(file, size))
			got, err := play.Read(t.Context(), io, path, engine.Read)
			if err == nil && !noticed {
				require.NoError(t, want.Diff(got), "%s cut to %d", name, size)
				continue
			}
			noticed = true
			apiRefused(t, err, engine.ErrDamaged, name)
			if c[1] != "" {
				assert.ErrorContains(t, err, "step ")
				report, err := io.Verify(t.Context(), path)
				require.NoError(t, err)
				require.NotEmpty(t, report.Damage, "%s cut to %d", name, size)
			}
		}
		assert.True(t, noticed, name)
	}
}

func TestADamagedBP4RecordSparesTheOtherSteps(t *testing.T) {
	path := olderCopy(t, "bp4_basic")
	index, err := os.OpenFile(filepath.Join(path, "md.idx"), os.O_WRONLY, 0)
	require.NoError(t, err)
	require.NoError(t, errors.Join(apiSecond(index.WriteAt(make([]byte, 64), 128)), index.Close()))
	r := apiOpen(t, engine.DeclareIO("reader"), path, engine.Read)
	require.NoError(t, errors.Join(r.BeginStep(t.Context()), r.EndStep(t.Context())))
	apiRefused(t, r.BeginStep(t.Context()), engine.ErrDamaged, "step 1", "md.idx")
	require.NoError(t, r.BeginStep(t.Context()))
	assert.Equal(t, []int32{2}, apiRead[int32](t, r, "step"))
}

func TestADamagedBP4StepNumberMakesUpNoSteps(t *testing.T) {
	path := olderCopy(t, "bp4_basic")
	index, err := os.OpenFile(filepath.Join(path, "md.idx"), os.O_WRONLY, 0)
	require.NoError(t, err)
	require.NoError(t, errors.Join(apiSecond(index.WriteAt([]byte{1}, 130)), index.Close()))
	r := apiOpen(t, engine.DeclareIO("reader"), path, engine.ReadRandomAccess)
	require.Equal(t, 3, r.NumSteps())
	apiRefused(t, apiSecond(r.Variables(engine.AtStep(1))), engine.ErrDamaged, "step 1", "md.idx")
	assert.Equal(t, []int32{2}, apiRead[int32](t, r, "step", engine.AtStep(2)))
}

func TestAReaderFlattensOlderFormats(t *testing.T) {
	for _, name := range []string{"bp3_basic", "bp4_basic"} {
		for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
			io := engine.DeclareIO("reader", engine.FlattenSteps(true), engine.SelectSteps("0:1"))
			got, err := play.Read(t.Context(), io, testenv.Fixture("2.12.1/"+name+".bp"), mode)
			require.NoError(t, err)
			require.Len(t, got.Steps, 1)
			field, _ := got.Steps[0].Variable("T")
			assert.Len(t, field.Blocks, 4)
			assert.Equal(t, 100.0, got.Read(0, "T", selection.All(4, 3))[0].Float64())
		}
	}
}
