package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bp4"
	"github.com/paso/paso/engine/internal/backend/bp5"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

// RepairReport is what [IO.Repair] kept and dropped.
type RepairReport struct {
	// Dataset describes the input.
	Dataset Dataset
	// Steps has one entry for each step that the input is known to have had, by its old number.
	Steps []RepairedStep
	// Notes are sentences about the whole: what was wrong with its files, and what had to be assumed.
	Notes []string
}

// RepairedStep is what became of one step.
type RepairedStep struct {
	// New is its number in the output, or -1 if it was dropped.
	New int
	// Damage says why it was dropped or, with [KeepPartialSteps], what it lacks.
	Damage []Damage
	// Suspect has the variables that [KeepPartialSteps] kept although something speaks against them.
	Suspect []Damage
	// LostAttributes is set if attributes that the step brought may be lost. Later steps then lack them, or have older values.
	LostAttributes bool
	// Unchecked is set for a kept step whose data had no checksums. Those that it has now vouch only for the copy.
	Unchecked bool
	// Inferred is set for a kept step whose place in the data files was worked out, as no index gave it.
	Inferred bool
}

// KeepPartialSteps has [IO.Repair] keep the intact variables of a damaged step. It also keeps, as
// suspect, data with no checksums that disagrees with its statistics or its index. Other jobs ignore it.
func KeepPartialSteps() TaskOption {
	return TaskOption{func(t *task) { t.partial = true }}
}

// Repair copies the intact steps of a cut or damaged BP dataset to a new BP5 dataset, also if
// the index is lost. A step is kept whole or dropped. The attributes of a dropped step stay if they are intact.
//
// It only reads in, and takes no lock. out is written as in mode [Replace]. Loss is in the report, and is no
// error unless no step is left: that matches [ErrDamaged], and writes nothing. If a dataset of ADIOS2's has
// lost the order of its axes, that of the IO is assumed.
func (io *IO) Repair(ctx context.Context, in, out string, options ...TaskOption) (_ RepairReport, err error) {
	r, t := &Engine{path: in, mode: ReadRandomAccess}, newTask(options)
	request, _, err := io.request(ctx, r, nil)
	if err == nil && (t.forCopy || request.Comm != nil) {
		err = errs.Invalid("Repair is for one rank and a whole dataset, and takes no option of Copy")
	}
	files, err := openRemains(request, out, err)
	if err != nil {
		return RepairReport{}, r.fail(err)
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	salvage, err := bp4.Salvage(ctx, files)
	if salvage == nil && err == nil {
		salvage, err = bp5.Salvage(ctx, files, request.ColumnMajor)
	}
	if err != nil {
		return RepairReport{}, r.fail(err)
	}
	w, err := openRepaired(ctx, request, out, salvage.Dataset)
	if err != nil {
		return RepairReport{}, err
	}
	p := newRepairer(t, w, r, salvage, request.Threads)
	if err = p.steps(ctx); err == nil {
		err = w.Close(ctx)
	}
	return p.report, errors.Join(err, w.Abandon(context.WithoutCancel(ctx)))
}

func openRemains(request backend.Request, out string, mistake error) (*disk.Files, error) {
	path, err := store.Absolute(request.Path)
	if err = cmp.Or(mistake, err); err != nil {
		return nil, err
	}
	target, _ := store.Absolute(out) // Open says what is wrong with it
	if path == target || CheckOutput(request.Path, out) != nil {
		return nil, errs.Invalid("writing %s would change it: choose another name", out)
	}
	return disk.OpenRemains(disk.Place{FS: request.FS, Path: path, MaxOpenFiles: request.MaxOpenFiles})
}

// openRepaired opens the output with an IO of its own, whose attributes are the input's alone.
func openRepaired(ctx context.Context, request backend.Request, path string, about backend.Dataset) (*Engine, error) {
	if format := LatticeFormatOf(path); format != "" {
		return nil, errs.Unsupported("%s: the name asks for %s, and a repair is BP5; name it .bp, and convert that", path, format)
	}
	io := DeclareIO("repair")
	s := &io.settings
	s.FS, s.Threads, s.ColumnMajor, s.Flatten = request.FS, request.Threads, about.ColumnMajor, about.Flatten
	return io.Open(ctx, path, Replace)
}

// adviseRepair adds to an error of Open that Repair may help, if there is metadata for it to go by.
func (io *IO) adviseRepair(path string, err error) error {
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	metadata, failure := io.setup.Settings().FS.Open(filepath.Join(path, disk.MetadataFile), os.O_RDONLY)
	if failure != nil {
		return err
	}
	if size, failure := metadata.Size(); errors.Join(failure, metadata.Close()) != nil || size == 0 {
		return err
	}
	return fmt.Errorf("%w; `paso repair` copies the intact steps to a new dataset", err)
}
