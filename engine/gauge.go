package engine

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/su3"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// GaugeField is what [IO.Verify] computed from a gauge field of four dimensions.
type GaugeField struct {
	Variable string
	// Dims has the extents along x, y, z and t: the variable's shape, backwards.
	Dims                 [4]int
	Plaquette, LinkTrace float64
}

// maxGaugeSlice is the most sites of a time slice that Verify takes into memory: 256^3.
const maxGaugeSlice = 1 << 24

// gaugeFields measures the gauge fields of step n.
func gaugeFields(ctx context.Context, r *Engine, n int) (fields []GaugeField, err error) {
	infos, err := r.Variables(AtStep(n))
	for _, info := range infos {
		form, ok := gaugeForm(info)
		if !ok {
			continue
		}
		if mark, err := r.reader.attributeAt(info.Name+goTypeAttribute, n); err != nil || mark.Len() != 1 || mark.At(0).String() != qcdfile.Gauge {
			continue
		}
		f := GaugeField{Variable: info.Name, Dims: [4]int{info.Shape[3], info.Shape[2], info.Shape[1], info.Shape[0]}}
		if !f.takeFromOpen(r, n) {
			if err := f.measure(ctx, r, n, info.Shape, form); err != nil {
				return fields, err
			}
		}
		fields = append(fields, f)
	}
	return fields, err
}

func gaugeForm(info variable.Info) (su3.Form, bool) {
	s := info.Shape
	if len(s) != 8 || slices.Min(s) < 1 || info.Type != variable.Float32 && info.Type != variable.Float64 {
		return su3.Form{}, false
	}
	sites, ok := selection.Size(s[1:4]...)
	return su3.Form{Bits: 8 * info.Type.Size(), Rows: s[5]}, ok && sites <= maxGaugeSlice && s[4] == 4 && (s[5] == 2 || s[5] == 3) && s[6] == 3 && s[7] == 2
}

// takeFromOpen saves a second pass over a lattice file, whose Open has computed both means.
// Elsewhere the same attributes are only what a writer said.
func (f *GaugeField) takeFromOpen(r *Engine, n int) bool {
	if step, err := r.reader.archive.At(n); err != nil || !backend.CheckedAtOpen(step) {
		return false
	}
	for name, mean := range map[string]*float64{"/plaquette": &f.Plaquette, "/link_trace": &f.LinkTrace} {
		a, err := r.reader.attributeAt(f.Variable+name, n)
		if err != nil || a.Type != variable.Float64 {
			return false
		}
		*mean = math.Float64frombits(binary.LittleEndian.Uint64(a.Data))
	}
	return true
}

func (f *GaugeField) measure(ctx context.Context, r *Engine, n int, shape []int, form su3.Form) error {
	v, err := InquireBytes(r, f.Variable)
	if err != nil {
		return err
	}
	sites, box := shape[1]*shape[2]*shape[3], selection.All(shape...).Clone()
	stored := make([]byte, sites*4*form.Unit())
	traces, err := su3.MeasureSlices(f.Dims, 0, shape[0], r.reader.pace.Threads, func(dst []su3.Site, t int) error {
		box.Start[0], box.Count[0] = t, 1
		err := v.Get(ctx, r, stored, In(box), AtStep(n))
		su3.Convert(raw.Bytes(dst), su3.Whole, stored, form)
		return err
	})
	f.Plaquette, f.LinkTrace = su3.Total(traces).Means(sites * shape[0])
	return err
}
