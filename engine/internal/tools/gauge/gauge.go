// Package gauge computes the plaquette and the link trace of a dataset's gauge fields.
package gauge

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Field is documented in package engine, as GaugeField.
type Field struct {
	Variable             string
	Dims                 [4]int
	Plaquette, LinkTrace float64
	Colours              int
}

// maxSliceSize is the most bytes of a time slice that are taken into memory: 256^3 sites of SU(3).
const maxSliceSize = 576 << 24

// step is the one that is measured.
type step struct {
	r      *core.Reader
	number int
}

func (s step) selector() core.Selector { return core.StepRange(s.number, 1) }

// attribute returns the zero Attribute for one that cannot be had.
func (s step) attribute(ctx context.Context, name string) variable.Attribute {
	a, err := s.r.Attribute(ctx, name, []core.Selector{s.selector()})
	if err != nil {
		return variable.Attribute{}
	}
	return a
}

// Measure returns the gauge fields of the last step that have four dimensions. It passes over
// one that cannot be read whole, for its unwritten sites or its operator: that is no damage.
func Measure(ctx context.Context, r *core.Reader) ([]Field, error) {
	if r.NumSteps() == 0 {
		return nil, nil
	}
	s := step{r: r, number: r.NumSteps() - 1}
	infos, err := r.Variables(ctx, []core.Selector{s.selector()})
	if err != nil && !errs.IsUnsupportedContent(err) {
		return nil, err
	}
	var fields []Field
	for _, info := range infos {
		info = r.Order().Info(info) // back to row-major
		form, ok := formOf(info)
		if !ok || !slices.Equal(s.attribute(ctx, info.Name+model.TypeAttribute).Strings, []string{qcdfile.Gauge}) {
			continue
		}
		field, err := s.measure(ctx, info, form)
		switch {
		case err == nil:
			fields = append(fields, field)
		case !errors.Is(err, errs.ErrUnwritten) && !errs.IsUnsupportedContent(err):
			return fields, err
		}
	}
	return fields, nil
}

func (s step) measure(ctx context.Context, info variable.Info, form sun.Form) (Field, error) {
	field := Field{Variable: info.Name, Dims: [4]int(info.Shape), Colours: form.Colours}
	slices.Reverse(field.Dims[:])
	if s.takeFromCheck(ctx, &field) {
		return field, nil
	}
	err := s.compute(ctx, &field, info.Shape, form)
	return field, err
}

// formOf reports whether a variable has the shape [t, z, y, x, 4, N-1 or N, N, 2] of real numbers.
func formOf(info variable.Info) (sun.Form, bool) {
	shape := info.Shape
	if len(shape) != 8 || slices.Min(shape) < 1 || info.Type != variable.Float32 && info.Type != variable.Float64 {
		return sun.Form{}, false
	}
	form := sun.Form{Bits: 8 * info.Type.Size(), Rows: shape[5], Colours: shape[6]}
	hasRows := form.Rows == form.Colours || form.Rows == form.Colours-1
	hasLinks := hasRows && form.Colours <= sun.MaxColours && shape[4] == 4 && shape[7] == 2
	sites, ok := selection.Size(shape[1:4]...)
	return form, hasLinks && ok && sites <= maxSliceSize/(4*form.Whole().Unit())
}

// takeFromCheck saves a second pass over a lattice file, whose check has computed both means.
// Elsewhere the same attributes are only what a writer said.
func (s step) takeFromCheck(ctx context.Context, field *Field) bool {
	if _, traits, err := s.r.Names(ctx, s.number); err != nil || !traits.CheckedWithChanges {
		return false
	}
	for name, mean := range map[string]*float64{"/plaquette": &field.Plaquette, "/link_trace": &field.LinkTrace} {
		a := s.attribute(ctx, field.Variable+name)
		if a.Type != variable.Float64 {
			return false
		}
		*mean = math.Float64frombits(binary.LittleEndian.Uint64(a.Data))
	}
	return true
}

func (s step) compute(ctx context.Context, field *Field, shape []int, form sun.Form) error {
	var links core.Array
	if err := links.InquireIn(ctx, s.r, s.number, field.Variable, core.Untyped); err != nil {
		return err
	}
	// A shape can claim far more memory than the stored blocks would take.
	holes, err := links.Unwritten(ctx, []core.Selector{s.selector()})
	if err != nil {
		return err
	}
	if len(holes) > 0 {
		return errs.ErrUnwritten
	}
	times := shape[0]
	sliceSites := shape[1] * shape[2] * shape[3]
	slice := selection.All(shape...)
	slice.Count[0] = 1
	stored := make([]byte, sliceSites*4*form.Unit())
	whole := sun.Field{Dims: field.Dims, Colours: form.Colours}
	traces, err := whole.MeasureSlices(0, times, s.r.Threads(), func(sites []byte, t int) error {
		slice.Start[0] = t
		selectors := []core.Selector{core.In(s.r.Order().Box(slice)), s.selector()}
		if _, err := links.Get(ctx, s.r, core.Buffer{Memory: device.Wrap(stored)}, selectors); err != nil {
			return err
		}
		sun.Convert(sites, form.Whole(), stored, form)
		return nil
	})
	field.Plaquette, field.LinkTrace = sun.Total(traces).Means(sliceSites*times, form.Colours)
	return err
}
