package damage_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/campaign/damage"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/internal/testing/vfstest/mount"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// field returns an array "u" that compresses well. Each rank has a block of so many cells.
func field(step, ranks, cells int) history.Variable {
	u := history.Variable{Info: variable.Info{Name: "u", Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{ranks * cells}}}
	for rank := range ranks {
		values := make([]float64, cells)
		for i := range values {
			values[i] = float64(step+rank) + float64(i/4)/2
		}
		b := history.Block{Data: raw.Bytes(values)}
		b.Writer, b.Box = rank, selection.Box{Start: []int{rank * cells}, Count: []int{cells}}
		b.Min, b.Max = b.At(u.Type, 0), b.At(u.Type, cells-1)
		u.Blocks = append(u.Blocks, b)
	}
	return u
}

// write returns a dataset of three steps: a few random variables and attributes, and a field that goes through op.
func write(t *testing.T, ranks int, op operator.Operator) damage.Dataset {
	h := history.Generate(campaign.Seed(), history.Options{Ranks: ranks, Steps: 3, Variables: 3, Cells: 6})
	for step, cells := range []int{24, 520 / ranks, 24} { // 520 cells have two checksums
		h.Steps[step].Variables = append(h.Steps[step].Variables, field(step, ranks, cells))
	}
	d, files := damage.Dataset{Path: "/out/run.bp", Files: map[string][]byte{}}, vfstest.New()
	ctx := t.Context()
	mounted, unmount := mount.Path(files, d.Path)
	defer unmount()
	require.NoError(t, transport.Run(ctx, ranks, func(ctx context.Context, comm transport.Comm) (err error) {
		io := play.NewIO(h, engine.Ranks(comm))
		if op.Name != "" {
			err = io.AddOperation("u", op)
		}
		return errors.Join(err, play.Write(ctx, io, mounted, engine.Write, h, comm.Rank()))
	}))
	got, err := play.Read(ctx, play.NewIO(h), mounted, engine.Read)
	require.NoError(t, err)
	if op.Name != "zfp" { // for which the right data is what the intact dataset gives
		require.NoError(t, h.Diff(got))
	}
	names, err := files.ReadDir(d.Path)
	require.NoError(t, err)
	for _, name := range names {
		name = path.Join(d.Path, name)
		d.Files[name], err = files.ReadFile(name)
		require.NoError(t, err)
	}
	return d
}

func TestOursGiveTheRightDataOrAClearError(t *testing.T) {
	var tally damage.Tally
	for name, op := range map[string]operator.Operator{
		"plain": {}, "Blosc": operator.Zstd(), "ZFP": operator.ZFPAccuracy(1e-3), "bzip2": operator.Bzip2(),
	} {
		for _, ranks := range []int{1, 3} {
			t.Run(fmt.Sprint(name, " on ", ranks), func(t *testing.T) {
				d := write(t, ranks, op)
				intact, verdict := surveyOn(t, d.With(t, damage.Case{}), d.Path)
				require.NoError(t, errors.Join(verdict, errors.Join(allErrors(intact)...)))
				tally.Run(t, d, d.Cases(campaign.Size(60, math.MaxInt)), func(c damage.Case, files *vfstest.FS) (bool, error) {
					readings, verdict := surveyOn(t, files, d.Path)
					return verdict != nil, judge(d, c, intact, readings, verdict)
				})
			})
		}
	}
	tally.Report(t)
}

func surveyOn(t *testing.T, files *vfstest.FS, name string) ([]*reading, error) {
	mounted, unmount := mount.Path(files, name)
	defer unmount()
	return survey(t.Context(), mounted)
}

func allErrors(readings []*reading) (errs []error) {
	for _, g := range readings {
		errs = append(errs, g.errs...)
	}
	return errs
}

func judge(d damage.Dataset, c damage.Case, intact, readings []*reading, verdict error) error {
	for i, g := range readings {
		if err := g.against(intact[i]); err != nil {
			return fmt.Errorf("%s: %w", ways[i].name, err)
		}
	}
	errs := allErrors(readings)
	if verdict == nil {
		if len(errs) > 0 {
			return fmt.Errorf("this escaped Verify: %w", errs[0])
		}
		return nil
	}
	for _, err := range errs {
		if !strings.Contains(err.Error(), d.Path) {
			return fmt.Errorf("the error does not name the dataset: %w", err)
		}
	}
	for _, err := range append(errs, verdict) {
		otherFormat := c.InHeader() && errors.Is(err, errors.ErrUnsupported)
		if !errors.Is(err, engine.ErrDamaged) && !otherFormat {
			return fmt.Errorf("the error is not ErrDamaged: %w", err)
		}
	}
	return nil
}

// These have no checksums, so a changed value may go unnoticed.
func TestStocksNeverPanicHangOrTakeMuchMemory(t *testing.T) {
	var tally damage.Tally
	for _, d := range damage.Stock(t) {
		intact, _ := surveyOn(t, d.With(t, damage.Case{}), d.Path)
		known := allErrors(intact) // of what paso does not read, such as structs
		tally.Run(t, d, d.Cases(campaign.Size(8, 700)), func(_ damage.Case, files *vfstest.FS) (bool, error) {
			readings, verdict := surveyOn(t, files, d.Path)
			return verdict != nil || !slices.EqualFunc(known, allErrors(readings), sameText), nil
		})
	}
	tally.Report(t)
}

func sameText(a, b error) bool { return a.Error() == b.Error() }
