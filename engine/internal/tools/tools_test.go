package tools_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bp5"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/testing/fake"
	"github.com/paso/paso/engine/internal/tools"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func line(start, count int) selection.Box {
	return selection.Box{Start: []int{start}, Count: []int{count}}
}

// ramps has steps whose array "u" is six bytes, in two blocks, that count up from 10 times the step.
func ramps(steps int) *fake.Archive {
	archive := new(fake.Archive)
	u := variable.Info{Name: "u", Type: variable.Uint8, Kind: variable.GlobalArray, Shape: []int{6}}
	for step := range byte(steps) {
		x := 10 * step
		archive.Add().Put(u, line(0, 3), []byte{x, x + 1, x + 2}).Put(u, line(3, 3), []byte{x + 3, x + 4, x + 5})
	}
	return archive
}

func request(t *testing.T, path string) backend.Request {
	team, err := collective.Join(t.Context(), nil)
	require.NoError(t, err)
	return backend.Request{Path: path, Random: true, Team: team, Settings: backend.Settings{Threads: 1}}
}

func open(t *testing.T, source backend.Source) *core.Reader {
	r, err := core.NewReader(t.Context(), source, new(request(t, "in")))
	require.NoError(t, err)
	return r
}

func inquire(t *testing.T, r *core.Reader) *core.Array {
	element, err := core.ElementOf[uint8]()
	require.NoError(t, err)
	u := new(core.Array)
	require.NoError(t, u.Inquire(t.Context(), r, "u", element))
	return u
}

func copyOf(t *testing.T, in *fake.Archive, subset tools.Subset) (*fake.Archive, error) {
	out := new(fake.Archive)
	w, err := core.NewWriter(t.Context(), out.Create, request(t, "out"), core.NewDefinitions("copy"))
	require.NoError(t, err)
	return out, tools.Copy(t.Context(), w, open(t, in), tools.Options{Subset: subset})
}

func TestCopyReadsOnlyTheBlocksThatItTakes(t *testing.T) {
	in := ramps(6)
	out, err := copyOf(t, in, tools.Subset{
		Steps: &tools.Steps{First: 1, Count: 4, Stride: 2},
		Cells: func(variable.Info) (selection.Box, []int, error) { return line(3, 3), []int{2}, nil },
	})
	require.NoError(t, err)
	assert.EqualValues(t, 2, in.Reads.Load())
	require.Equal(t, 2, out.Len())
	r, cells := open(t, out), make([]byte, 4)
	_, err = inquire(t, r).Get(t.Context(), r, core.Buffer{Memory: device.Wrap(cells)}, []core.Selector{core.StepRange(0, 2)})
	require.NoError(t, err)
	assert.Equal(t, []byte{13, 15, 33, 35}, cells)
}

func TestCopyStopsAtDamageWithWholeSteps(t *testing.T) {
	in := ramps(3)
	in.Steps[1].Damage = errs.Damaged("torn")
	out, err := copyOf(t, in, tools.Subset{})
	require.ErrorIs(t, err, errs.ErrDamaged)
	require.ErrorContains(t, err, "in: step 1")
	assert.Equal(t, 1, out.Len())
}

// damagedWhole is an archive that has something to say of the dataset as a whole.
type damagedWhole struct {
	*fake.Archive
	damage error
}

func (d damagedWhole) Traits() backend.SourceTraits { return backend.SourceTraits{Archive: d} }
func (d damagedWhole) Damage(context.Context) error { return d.damage }

func TestVerifyReportsAStepsDamageOnce(t *testing.T) {
	torn := errs.Damaged("torn")
	for name, test := range map[string]struct {
		whole error
		steps []int
	}{
		"the same step":       {&backend.StepError{Step: 1, Err: torn}, []int{1}},
		"another step":        {&backend.StepError{Step: 3, Err: torn}, []int{1, -1}},
		"the same words only": {errs.InStep(1, torn), []int{1, -1}},
	} {
		in := ramps(3)
		in.Steps[1].Damage = torn
		report, err := tools.Verify(t.Context(), open(t, damagedWhole{in, test.whole}), tools.Options{})
		require.NoError(t, err)
		var steps []int
		for _, damage := range report.Damage {
			steps = append(steps, damage.Step)
		}
		assert.Equal(t, test.steps, steps, name)
		assert.EqualValues(t, 12, report.Bytes, name)
	}
}

func TestASearchReadsNoFurtherThanItsCallerGoes(t *testing.T) {
	in := ramps(4)
	r := open(t, in)
	search, err := tools.NewSearch(inquire(t, r), r, variable.NewValue(variable.Uint8, []byte{4}), variable.NewValue(variable.Uint8, []byte{30}), []core.Selector{core.StepRange(0, 4)})
	require.NoError(t, err)
	var found [][3]int
	require.NoError(t, search.Cells(t.Context(), func(c tools.Cell) bool {
		found = append(found, [3]int{c.Step, c.BlockID, c.Position[0]})
		return len(found) < 3
	}))
	assert.Equal(t, [][3]int{{0, 1, 4}, {0, 1, 5}, {1, 0, 0}}, found)
	assert.EqualValues(t, 3, in.Reads.Load())
}

func TestCopyLeavesOutAnOpenStepThatIsNotChosen(t *testing.T) {
	stepping := request(t, "in")
	stepping.Random = false
	r, err := core.NewReader(t.Context(), ramps(3), &stepping)
	require.NoError(t, err)
	require.NoError(t, errors.Join(r.BeginStep(t.Context()), r.EndStep(t.Context()), r.BeginStep(t.Context())))
	out := new(fake.Archive)
	w, err := core.NewWriter(t.Context(), out.Create, request(t, "out"), core.NewDefinitions("copy"))
	require.NoError(t, err)
	onlyFirst := tools.Subset{Steps: &tools.Steps{Count: 1, Stride: 1}}
	require.NoError(t, tools.Copy(t.Context(), w, r, tools.Options{Subset: onlyFirst}))
	assert.Zero(t, out.Len())
}

func TestARefusedCopyKeepsTheOldDataset(t *testing.T) {
	out, replacing := new(fake.Archive), request(t, "out")
	replacing.Replace = true
	w, err := core.NewWriter(t.Context(), out.Create, replacing, core.NewDefinitions("copy"))
	require.NoError(t, err)
	require.NoError(t, tools.Copy(t.Context(), w, open(t, ramps(1)), tools.Options{}))
	closed := open(t, ramps(1))
	require.NoError(t, closed.Close(t.Context()))
	require.ErrorIs(t, tools.Copy(t.Context(), w, closed, tools.Options{}), errs.ErrInvalid)
	require.ErrorContains(t, w.Close(t.Context()), "not replaced")
	assert.False(t, out.Complete)
}

func TestRepairKeepsTheStepsOfAnAttributeThatChangesItsType(t *testing.T) {
	ctx, in := t.Context(), request(t, filepath.Join(t.TempDir(), "in.bp"))
	in.FS = vfs.OS
	sink, err := bp5.Create(ctx, in) // which is below the rule
	require.NoError(t, err)
	for n, typ := range []variable.Type{variable.Int8, variable.Uint8, variable.Uint8} {
		dt := variable.Attribute{Name: "dt", Type: typ, Data: []byte{byte(n)}}
		require.NoError(t, errors.Join(sink.BeginStep(ctx), sink.EndStep(ctx, []variable.Attribute{dt})))
	}
	require.NoError(t, sink.Close(ctx, true))

	out := new(fake.Archive)
	report, err := tools.Repair(ctx, in, in.Path+"2", func(backend.Dataset) (*core.Writer, error) {
		return core.NewWriter(ctx, out.Create, request(t, "out"), core.NewDefinitions("repair"))
	}, tools.Options{})
	require.NoError(t, err)
	assert.Equal(t, []tools.RepairedStep{{New: 0}, {New: 1, LostAttributes: true}, {New: 2, LostAttributes: true}}, report.Steps)
	require.Len(t, report.Notes, 1)
	assert.Contains(t, report.Notes[0], `"dt"`)
	assert.Equal(t, 3, out.Len())
}
