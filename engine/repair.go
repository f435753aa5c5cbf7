package engine

import (
	"cmp"
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/tools"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/cores"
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
	// Unchecked is set for a kept step whose data had no checksums. The new
	// checksums prove only that the copy has not changed since the repair.
	Unchecked bool
	// Inferred is set for a kept step whose place in the data files was worked out, as no index gave it.
	Inferred bool
}

// KeepPartialSteps has [IO.Repair] keep the intact variables of a damaged step. It also keeps, as
// suspect, data with no checksums that disagrees with its statistics or its index.
func KeepPartialSteps() TaskOption {
	return TaskOption{name: "KeepPartialSteps", job: "Repair", apply: func(o *tools.Options) { o.KeepPartialSteps = true }}
}

// Repair copies the intact steps of a cut or damaged BP dataset to a new BP5 dataset, also if
// the index is lost. A step is kept whole or dropped. The attributes of a dropped step stay if they are intact.
//
// It only reads in, and takes no lock. out is written as in mode [Replace]. Loss is in the report, and is no
// error unless no step is left: that matches [ErrDamaged], and writes nothing. If a dataset of ADIOS2's has
// lost the order of its axes, that of the IO is assumed.
func (io *IO) Repair(ctx context.Context, in, out string, options ...TaskOption) (RepairReport, error) {
	request, _, err := io.request(ctx, in, ReadRandomAccess, nil)
	chosen, mistake := optionsOf("Repair", options)
	if err := cmp.Or(err, mistake); err != nil {
		return RepairReport{}, errs.In(in, err)
	}
	request.Threads = cmp.Or(request.Threads, cores.Own())
	create := func(about backend.Dataset) (*core.Writer, error) { return createRepaired(ctx, &request, out, about) }
	done, err := tools.Repair(ctx, request, out, create, chosen)
	report := RepairReport{Dataset: Dataset(done.Dataset), Notes: done.Notes}
	for _, step := range done.Steps {
		report.Steps = append(report.Steps, RepairedStep{
			New:            step.New,
			Damage:         publicDamage(step.Damage),
			Suspect:        publicDamage(step.Suspect),
			LostAttributes: step.LostAttributes,
			Unchecked:      step.Unchecked,
			Inferred:       step.Inferred,
		})
	}
	return report, err
}

// createRepaired opens the output with an IO of its own, whose attributes are the input's alone.
func createRepaired(ctx context.Context, input *backend.Request, path string, about backend.Dataset) (*core.Writer, error) {
	if format := LatticeFormatOf(path); format != "" {
		return nil, errs.Unsupported("%s: the name asks for %s, and a repair is BP5; name it .bp, and convert that", path, format)
	}
	likeInput := set(func(s *backend.Settings) {
		s.FS = input.FS
		s.Threads = input.Threads
		s.ColumnMajor = about.ColumnMajor
		s.Flatten = about.Flatten
	})
	w, err := DeclareIO("repair", likeInput).Open(ctx, path, Replace)
	if err != nil {
		return nil, err
	}
	return w.writer, nil
}
