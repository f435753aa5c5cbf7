package engine

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/tools"
	"github.com/paso/paso/engine/internal/tools/gauge"
	"github.com/paso/paso/internal/base/errs"
)

// Report is what [IO.Verify] found.
type Report struct {
	Dataset Dataset
	// Members is as [Engine.Members].
	Members []Member
	// Steps and Bytes are how much was looked at.
	Steps int
	Bytes int64
	// Damage is empty if the dataset is good.
	Damage []Damage
	// Unchecked has the steps whose data carries no checksums, such as those that
	// ADIOS2 wrote. Their bytes are all there and fit their min and max, but a changed value may go unnoticed.
	Unchecked []int
	// Gauge has the gauge fields of the last step that can be read whole, if there is no damage.
	Gauge []GaugeField
}

// Damage is one thing that is wrong with a dataset.
type Damage struct {
	// Step is -1 if the damage is not in one step.
	Step int
	// Variable is empty if the damage is not in one variable.
	Variable string
	// Err says all of it, the step and variable included.
	Err error
}

func publicDamage(found []tools.Damage) (damage []Damage) {
	for _, d := range found {
		damage = append(damage, Damage(d))
	}
	return damage
}

// GaugeField is what [IO.Verify] computed from a gauge field of four dimensions.
type GaugeField struct {
	Variable string
	// Dims has the extents along x, y, z and t: the variable's shape, backwards.
	Dims                 [4]int
	Plaquette, LinkTrace float64
	// Colours is the N of SU(N).
	Colours int
}

// Verify reads every byte of a dataset's metadata and data, and checks it. The
// error is for a dataset that cannot be opened or gone through; damage inside
// one is in the report, once for each step and variable.
func (io *IO) Verify(ctx context.Context, path string, options ...TaskOption) (Report, error) {
	chosen, err := optionsOf("Verify", options)
	if err != nil {
		return Report{}, errs.In(path, err)
	}
	r, err := io.Open(ctx, path, ReadRandomAccess, IgnoreFlattenSteps(true))
	if err != nil {
		return Report{}, err
	}
	found, err := tools.Verify(ctx, r.reader, chosen)
	var fields []gauge.Field
	if err == nil && len(found.Damage) == 0 {
		fields, err = gauge.Measure(ctx, r.reader)
		err = r.named(err)
	}
	report := Report{
		Dataset:   r.Dataset(),
		Members:   r.Members(),
		Steps:     r.NumSteps(),
		Bytes:     found.Bytes,
		Damage:    publicDamage(found.Damage),
		Unchecked: found.Unchecked,
	}
	for _, field := range fields {
		report.Gauge = append(report.Gauge, GaugeField(field))
	}
	return report, errors.Join(err, r.Close(ctx))
}
