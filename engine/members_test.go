package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable/lattice"
	"github.com/paso/paso/variable/operator"
)

// writeMember writes steps whose "u" has 4 cells that count up from 10 times first, first+1, ... Its attribute "first" says so.
func writeMember(t *testing.T, path string, first, steps int, options ...engine.Option) {
	t.Helper()
	io := engine.DeclareIO("sim", options...)
	u := apiDefine[float64](t, io, "u", engine.Shape(4))
	require.NoError(t, engine.DefineAttribute(io, "first", int32(first)))
	if steps == 0 {
		io = engine.DeclareIO("empty")
	}
	put := func(w *engine.Engine, step int) error { return u.Put(w, apiRamp(10*(first+step), 4)) }
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), steps, put))
}

// writeRun writes out_0.bp, out_1.bp, ... with so many steps each, into a new working folder.
func writeRun(t *testing.T, steps ...int) {
	t.Helper()
	t.Chdir(t.TempDir())
	first := 0
	for i, count := range steps {
		writeMember(t, fmt.Sprintf("out_%d.bp", i), first, count)
		first += count
	}
}

func openRun(t *testing.T, mode engine.Mode, options ...engine.Option) *engine.Engine {
	t.Helper()
	return apiOpen(t, engine.DeclareIO("analysis"), "out_*.bp", mode, options...)
}

func memberPaths(r *engine.Engine) (paths []string) {
	for _, m := range r.Members() {
		paths = append(paths, filepath.ToSlash(m.Path))
	}
	return paths
}

func readStep(ctx context.Context, r *engine.Engine, selectors ...engine.Selector) ([]float64, error) {
	u, err := engine.InquireVariable[float64](r, "u")
	if err != nil {
		return nil, err
	}
	return u.Read(ctx, r, selectors...)
}

func TestPatternsMatchInNaturalOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{
		"o10.bp", "o9.bp", "o.bp", "o-2.bp", "o09a.bp", ".o1.bp", "o9.bp.replacing-0123456789ab", "o9.bp.replacing",
		"run10/x.bp", "run2/x.bp", "run3/y.bp", "a[1]/b1.bp", "a1/b2.bp", "c[1].bp", "c1.bp",
	} {
		writeMember(t, path, 0, 1)
	}
	for _, path := range []string{"o9.bp.sst", "o9.bp.replacing.lock", "run.log"} {
		require.NoError(t, os.WriteFile(path, nil, 0o644))
	}
	all := []string{"o.bp", "o-2.bp", "o9.bp", "o09a.bp", "o10.bp"}
	for pattern, want := range map[string][]string{
		"o*": all, "*o*.bp/": all, "o?.bp": {"o9.bp"}, "o[0-9]*": all[2:], "o[!0-9]*": all[:2],
		"run*/x.bp": {"run2/x.bp", "run10/x.bp"}, "a[1]/b*": {"a[1]/b1.bp"}, "c[1].bp": nil,
	} {
		assert.Equal(t, want, memberPaths(apiOpen(t, engine.DeclareIO("a"), pattern, engine.ReadRandomAccess)), pattern)
	}
	for _, pattern := range []string{"none*.bp", "none*/x.bp", "none/*.bp", "o[.bp"} {
		_, err := engine.DeclareIO("a").Open(t.Context(), pattern, engine.Read)
		apiRefused(t, err, engine.ErrNotFound, pattern)
		assert.ErrorIs(t, err, fs.ErrNotExist)
	}
	_, err := engine.DeclareIO("a").Open(t.Context(), "o*.bp", engine.Write)
	apiRefused(t, err, engine.ErrInvalid, "pattern")
	_, err = engine.DeclareIO("a").Open(t.Context(), "run*", engine.ReadRandomAccess)
	assert.ErrorContains(t, err, "run2: the directory is not a dataset")
}

func TestMembersReadAsOneDataset(t *testing.T) {
	writeRun(t, 0, 2, 0, 1, 3, 1, 1, 1, 1, 1, 1, 1, 0)
	firsts := []int32{0, 0, 2, 3, 3, 3, 6, 7, 8, 9, 10, 11, 12}
	var all []float64
	for n := range firsts {
		all = append(all, apiRamp(10*n, 4)...)
	}

	r := openRun(t, engine.ReadRandomAccess, engine.MaxOpenFiles(16))
	stepwise := openRun(t, engine.Read)
	t.Chdir(t.TempDir())
	require.Equal(t, len(firsts), r.NumSteps())
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			cells, err := readStep(t.Context(), r, engine.StepRange(0, len(firsts)))
			assert.NoError(t, err)
			assert.Equal(t, all, cells)
		})
	}
	readers.Wait()
	assert.NoError(t, r.Damage())

	var got []float64
	for n, err := range stepwise.Steps(t.Context()) {
		require.NoError(t, err)
		got = append(got, apiRead[float64](t, stepwise, "u")...)
		first, err := engine.InquireAttribute[int32](stepwise, "first")
		require.NoError(t, err)
		assert.Equal(t, firsts[n], first)
	}
	assert.Equal(t, all, got)
}

func TestAStepHasTheAttributesOfItsMemberOnly(t *testing.T) {
	writeRun(t, 2)
	io := engine.DeclareIO("other", engine.ColumnMajor())
	flag := apiDefine[bool](t, io, "u", engine.Shape(2, 1))
	require.NoError(t, engine.DefineAttribute(io, "note", "flags"))
	put := func(w *engine.Engine, _ int) error { return flag.Put(w, []bool{true, false}) }
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, "out_1.bp", engine.Write), 2, put))
	writeMember(t, "out_2.bp", 4, 1)

	names := func(r *engine.Engine, step int) (names []string) {
		attributes, err := r.Attributes(engine.AtStep(step))
		require.NoError(t, err)
		for _, a := range attributes {
			names = append(names, a.Name)
		}
		return names
	}
	r := openRun(t, engine.ReadRandomAccess)
	assert.Equal(t, []string{"first"}, names(r, 4))
	assert.Equal(t, []string{"note", "u/paso.type"}, names(r, 3))
	assert.Equal(t, []string{"first"}, names(r, 1))
	all, err := r.Attributes()
	require.NoError(t, err)
	require.Len(t, all, 3)
	assert.EqualValues(t, 4, all[0].At(0).Int64())
	note, err := engine.InquireAttribute[string](r, "note")
	require.NoError(t, err)
	assert.Equal(t, "flags", note)
	assert.Error(t, apiSecond(readStep(t.Context(), r, engine.AtStep(2))), "bools are not float64")

	r = openRun(t, engine.ReadRandomAccess, engine.SelectSteps("0 3:4"))
	assert.Equal(t, []string{"note", "u/paso.type"}, names(r, 1))
	assert.Equal(t, []string{"first"}, names(r, 2))
}

func TestMembersOfEveryFormat(t *testing.T) {
	dir := t.TempDir()
	gauge := filepath.Join(dir, "cfg.ildg")
	require.NoError(t, latWrite(t.Context(), engine.DeclareIO("qcd"), gauge, engine.Write, 1, latPart{}))
	paths := []string{gauge, testenv.Fixture("2.12.1/*.bp")}
	joined, err := engine.DeclareIO("a").OpenAll(t.Context(), paths, engine.ReadRandomAccess, engine.MaxOpenFiles(1))
	require.NoError(t, err)
	defer func() { assert.NoError(t, joined.Close(t.Context())) }()
	formats := map[string]bool{}
	for _, m := range joined.Members() {
		formats[m.Dataset.Format] = true
		alone := apiOpen(t, engine.DeclareIO("a"), m.Path, engine.ReadRandomAccess)
		require.Equal(t, alone.NumSteps(), m.Steps, m.Path)
		for n := range m.Steps {
			assert.Equal(t, contentsOfStep(t, alone, n), contentsOfStep(t, joined, m.FirstStep+n), m.Path)
		}
	}
	assert.Equal(t, map[string]bool{"ILDG": true, "BP5": true, "BP4": true, "BP3": true}, formats)
	assert.Equal(t, apiRead[lattice.Gauge](t, apiOpen(t, engine.DeclareIO("a"), gauge, engine.ReadRandomAccess), "gauge"), apiRead[lattice.Gauge](t, joined, "gauge"))
}

// contentsOfStep returns the attributes, the descriptions, and whatever cells can be read.
func contentsOfStep(t *testing.T, r *engine.Engine, n int) []any {
	t.Helper()
	attributes, err := r.Attributes(engine.AtStep(n))
	require.NoError(t, err)
	infos, err := r.Variables(engine.AtStep(n))
	require.NoError(t, err)
	contents := []any{attributes, infos}
	for _, info := range infos {
		array, err := engine.InquireArray(t.Context(), r, info.Name)
		require.NoError(t, err)
		cells, err := array.Read(t.Context(), r, engine.AtStep(n))
		contents = append(contents, cells, err == nil)
	}
	return contents
}

func TestOnlyTheMembersThatAreNeededAreOpened(t *testing.T) {
	writeRun(t, 1, 1, 1)
	for _, name := range []string{"mmd.0", "data.0"} { // to open either is now an error that is not damage
		path := filepath.Join("out_1.bp", name)
		require.NoError(t, errors.Join(os.Remove(path), os.Mkdir(path, 0o755)))
	}
	r := openRun(t, engine.ReadRandomAccess)
	assert.Equal(t, apiRamp(20, 4), apiRead[float64](t, r, "u", engine.AtStep(-1)))
	assert.NoError(t, errors.Join(apiSecond(r.Attributes(engine.AtStep(-1))), r.Damage()))
	w := apiOpen(t, engine.DeclareIO("copy"), "last.bp", engine.Write)
	assert.NoError(t, engine.Copy(t.Context(), w, r, engine.OnlySteps(0, 3, 2)))
	assert.ErrorContains(t, apiSecond(readStep(t.Context(), r, engine.AtStep(1))), "out_1.bp")

	stepwise := openRun(t, engine.Read)
	require.NoError(t, stepwise.BeginStep(t.Context()))
	assert.Equal(t, []string{"out_0.bp"}, memberPaths(stepwise))
}

func TestDamagedMembersAreNamedAndPassed(t *testing.T) {
	writeRun(t, 1, 1, 2, 1, 1)
	require.NoError(t, os.Remove("out_1.bp/md.idx"))
	index, err := os.Stat("out_2.bp/md.idx")
	require.NoError(t, err)
	require.NoError(t, os.Truncate("out_2.bp/md.idx", index.Size()-3))
	require.NoError(t, os.Truncate("out_3.bp/data.0", 3))

	report, err := engine.DeclareIO("a").Verify(t.Context(), "out_*.bp")
	require.NoError(t, err)
	require.Len(t, report.Damage, 3)
	for i, name := range []string{"out_1.bp", "out_3.bp", "out_2.bp"} {
		apiRefused(t, report.Damage[i].Err, engine.ErrDamaged, name)
	}

	r := openRun(t, engine.Read)
	var story []string
	for _, err := range r.Steps(t.Context()) {
		var cells []float64
		if err == nil {
			cells, err = readStep(t.Context(), r)
		}
		if err == nil {
			story = append(story, fmt.Sprint(cells[0]))
			continue
		}
		apiRefused(t, err, engine.ErrDamaged, r.Members()[len(r.Members())-1].Path)
		story = append(story, "damaged")
	}
	assert.Equal(t, []string{"0", "damaged", "20", "damaged", "damaged", "50"}, story)
}

func TestAMemberThatChangesIsNeverMisread(t *testing.T) {
	for name, change := range map[string]func(){
		"rewritten": func() { writeMember(t, "out_1.bp", 7, 1) },
		"longer":    func() { writeMember(t, "out_1.bp", 7, 3) },
		"removed":   func() { require.NoError(t, os.RemoveAll("out_1.bp")) },
	} {
		for _, wasRead := range []bool{false, true} {
			writeRun(t, 1, 1, 1)
			r := openRun(t, engine.ReadRandomAccess, engine.MaxOpenFiles(1))
			if wasRead {
				apiRead[float64](t, r, "u", engine.StepRange(0, 3))
			}
			change()
			_, err := readStep(t.Context(), r, engine.AtStep(1))
			assert.ErrorIs(t, err, engine.ErrRewound, name)
			assert.ErrorContains(t, err, "out_1.bp", name)
			assert.Equal(t, apiRamp(20, 4), apiRead[float64](t, r, "u", engine.AtStep(2)), name)
		}
	}
}

func TestALatticeMemberThatIsReplacedIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(path string, seed int) {
		require.NoError(t, latWrite(t.Context(), engine.DeclareIO("qcd"), path, engine.Write, seed, latPart{}))
	}
	write("cfg.1.nersc", 1)
	write("cfg.2.nersc", 2)
	r := apiOpen(t, engine.DeclareIO("a"), "cfg.*", engine.ReadRandomAccess)
	write("cfg.2.nersc", 3)
	_, err := apiInquire[lattice.Gauge](t, r, "gauge").Read(t.Context(), r, engine.AtStep(1))
	apiRefused(t, err, engine.ErrRewound, "cfg.2.nersc")
}

func TestOnlyTheLastMembersWriterIsFollowed(t *testing.T) {
	ctx := t.Context()
	t.Chdir(t.TempDir())
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(4))
	write := func(w *engine.Engine, step int) {
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(10*step, 4)), w.EndStep(ctx)))
	}
	write(apiOpen(t, io, "out_0.bp", engine.Write), 0)
	last := apiOpen(t, io, "out_1.bp", engine.Write)
	r := openRun(t, engine.Read)
	for step := range 3 {
		if step > 0 {
			require.ErrorIs(t, r.BeginStepWithin(ctx, 0), engine.ErrNotReady)
			write(last, step)
		}
		require.NoError(t, r.BeginStepWithin(ctx, 0))
		assert.Equal(t, apiRamp(10*step, 4), apiRead[float64](t, r, "u"))
		require.NoError(t, r.EndStep(ctx))
	}
	require.NoError(t, last.Abandon(ctx))
	apiRefused(t, r.BeginStep(ctx), engine.ErrWriterDied, "out_1.bp")
}

// readMembersOnRank reads a run of 2, 0, 1 and 1 steps in both modes.
func readMembersOnRank(ctx context.Context, t *testing.T, comm transport.Comm, pattern string) error {
	t.Helper()
	r, err := engine.DeclareIO("a", engine.Ranks(comm)).Open(ctx, pattern, engine.Read)
	if err != nil {
		return err
	}
	var got []float64
	for _, err := range r.Steps(ctx) {
		cells, readErr := readStep(ctx, r, engine.In(apiLine(comm.Rank(), 1)))
		assert.NoError(t, errors.Join(err, readErr))
		got = append(got, cells...)
	}
	rank := float64(comm.Rank())
	assert.Equal(t, []float64{rank, 10 + rank, 20 + rank, 30 + rank}, got)

	random, err := engine.DeclareIO("a", engine.Ranks(comm)).Open(ctx, pattern, engine.ReadRandomAccess)
	if err != nil {
		return err
	}
	cells, err := readStep(ctx, random, engine.AtStep(comm.Rank()))
	assert.Equal(t, apiRamp(10*comm.Rank(), 4), cells)
	return errors.Join(err, r.Close(ctx), random.Close(ctx))
}

func TestRanksReadMembersTogether(t *testing.T) {
	writeRun(t, 2, 0, 1, 1)
	require.NoError(t, transport.Run(t.Context(), 3, func(ctx context.Context, comm transport.Comm) error {
		return readMembersOnRank(ctx, t, comm, "out_*.bp")
	}))
}

func TestMPIRanksReadMembersTogether(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		dir := mpitest.Dir(t)
		if !mpitest.IsRank() {
			writeMember(t, filepath.Join(dir, "out_8.bp"), 0, 2)
			writeMember(t, filepath.Join(dir, "out_9.bp"), 2, 0)
			writeMember(t, filepath.Join(dir, "out_10.bp"), 2, 1)
			writeMember(t, filepath.Join(dir, "out_11.bp"), 3, 1)
		}
		launcher.Run(t, 2, func(ctx context.Context, comm transport.Comm) error {
			_, err := engine.DeclareIO("a", engine.Ranks(comm)).Open(ctx, filepath.Join(dir, "none_*.bp"), engine.Read)
			assert.ErrorIs(t, err, engine.ErrNotFound)
			return readMembersOnRank(ctx, t, comm, filepath.Join(dir, "out_*.bp"))
		})
	})
}

func TestEachMemberIsFlattenedByItself(t *testing.T) {
	t.Chdir(t.TempDir())
	writeMember(t, "out_0.bp", 0, 2, engine.FlattenSteps(true))
	writeMember(t, "out_1.bp", 2, 2)
	r := openRun(t, engine.ReadRandomAccess)
	assert.Equal(t, 3, r.NumSteps())
	assert.Equal(t, apiRamp(10, 4), apiRead[float64](t, r, "u", engine.AtStep(0)))
	assert.Equal(t, 4, openRun(t, engine.ReadRandomAccess, engine.IgnoreFlattenSteps(true)).NumSteps())
}

func TestCopyJoinsCompressedAndPlainMembers(t *testing.T) {
	writeRun(t, 1)
	zstd, err := operator.Parse("zstd")
	require.NoError(t, err)
	join := func(out string, paths []string, options ...engine.TaskOption) *engine.Engine {
		r, err := engine.DeclareIO("in").OpenAll(t.Context(), paths, engine.Read)
		require.NoError(t, err)
		w := apiOpen(t, engine.DeclareIO("out"), out, engine.Write)
		require.NoError(t, errors.Join(engine.Copy(t.Context(), w, r, options...), w.Close(t.Context()), r.Close(t.Context())))
		return apiOpen(t, engine.DeclareIO("a"), out, engine.ReadRandomAccess)
	}
	join("small.bp", []string{"out_0.bp"}, engine.CompressWith(zstd))
	for _, paths := range [][]string{{"small.bp", "out_0.bp"}, {"out_0.bp", "small.bp"}} {
		r := join(apiPath(t), paths)
		assert.Equal(t, append(apiRamp(0, 4), apiRamp(0, 4)...), apiRead[float64](t, r, "u", engine.StepRange(0, 2)))
	}
}

func TestAnOutputMustNotJoinAPattern(t *testing.T) {
	writeRun(t, 1, 1)
	writeMember(t, "run1/x.bp", 0, 1)
	require.NoError(t, os.Symlink(".", "here"))
	for _, out := range []string{"out_1.bp", "out_all.bp", "here/out_7.bp", "out_0.bp/x.csv", "out_7.bp/x.csv"} {
		assert.ErrorIs(t, engine.CheckOutput("out_*.bp", out), engine.ErrInvalid, out)
	}
	assert.ErrorIs(t, engine.CheckOutput("run*/x.bp", "run2/x.bp"), engine.ErrInvalid)
	assert.NoError(t, errors.Join(engine.CheckOutput("out_*.bp", "all.bp"), engine.CheckOutput("out_*.bp", "run1/out_1.bp")))
}

func TestFewMembersStayOpen(t *testing.T) {
	const members = 100
	descriptors := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			testenv.Missing(t, "/proc")
		}
		return len(open)
	}
	writeRun(t, slices.Repeat([]int{1}, members)...)
	before := descriptors()
	r := openRun(t, engine.ReadRandomAccess, engine.MaxOpenFiles(32))
	assert.LessOrEqual(t, descriptors(), before)
	assert.Len(t, apiRead[float64](t, r, "u", engine.StepRange(0, members)), 4*members)
	assert.LessOrEqual(t, descriptors(), before+32)
	require.NoError(t, r.Close(t.Context()))
	assert.LessOrEqual(t, descriptors(), before)
}

func TestLoadTakesAPattern(t *testing.T) {
	writeRun(t, 1, 2)
	cells, _, err := engine.Load[float64](t.Context(), "out_*.bp", "u", engine.AtStep(-1))
	require.NoError(t, err)
	assert.Equal(t, apiRamp(20, 4), cells)
}

func TestAMemberThatIsAppendedToKeepsItsCountedSteps(t *testing.T) {
	writeRun(t, 1, 1)
	r := openRun(t, engine.ReadRandomAccess)
	io := engine.DeclareIO("restart")
	u := apiDefine[float64](t, io, "u", engine.Shape(4))
	put := func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(70, 4)) }
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, "out_0.bp", engine.Append), 1, put))
	assert.Equal(t, append(apiRamp(0, 4), apiRamp(10, 4)...), apiRead[float64](t, r, "u", engine.StepRange(0, 2)))
}

// Two runs of ADIOS2 can differ in nothing but their data.
func TestAMemberThatADIOS2HasWrittenAgainIsRefused(t *testing.T) {
	original := os.DirFS(testenv.Fixture("2.12.1/bp5_nostats.bp"))
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(os.CopyFS("out_0.bp", original), os.CopyFS("out_1.bp", original)))
	r := openRun(t, engine.ReadRandomAccess)
	require.NoError(t, os.Chtimes("out_1.bp/md.idx", time.Time{}, time.Unix(1e9, 0)))
	assert.NoError(t, apiSecond(r.Variables(engine.AtStep(0))))
	apiRefused(t, apiSecond(r.Variables(engine.AtStep(-1))), engine.ErrRewound, "out_1.bp")
}
