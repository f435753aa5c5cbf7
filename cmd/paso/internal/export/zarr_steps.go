package export

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// stepName is that of the axis of the steps, and of the variable in which a program may number them.
const stepName = "step"

// stepNumbering finds the coordinate of the steps. It is the first of these that every chosen step has:
// the value "step", whether or not that is chosen; the iteration of a file-based openPMD series; the step's number.
type stepNumbering struct {
	array  *engine.Array // of the value, unless a step lacks it
	info   variable.Info
	values []byte

	isFileBased bool
	iterations  []byte
}

// add takes in step n, which is the present one of the plan.
func (s *stepNumbering) add(ctx context.Context, p *zarrPlan, n int) (err error) {
	info, hasValue := stepValueAmong(p.inStep)
	if len(p.steps) == 0 {
		s.isFileBased = isFileBased(p.Reader, n)
		if hasValue {
			if s.array, err = engine.InquireArray(ctx, p.Reader, info.Name); err != nil {
				return err
			}
			s.info = info
		}
	}
	if s.isFileBased {
		var iteration int64
		iteration, s.isFileBased = iterationOf(p.inStep)
		s.iterations = binary.LittleEndian.AppendUint64(s.iterations, uint64(iteration))
	}
	if !hasValue || info.Name != s.info.Name || info.Type != s.info.Type {
		s.array = nil
	}
	if s.array == nil {
		return nil
	}
	end := len(s.values)
	s.values = append(s.values, make([]byte, info.Type.Size())...)
	return s.array.Get(ctx, p.Reader, s.values[end:], engine.AtStep(n))
}

func stepValueAmong(infos []variable.Info) (_ variable.Info, ok bool) {
	for _, name := range []string{stepName, "/" + stepName} {
		if i := slices.IndexFunc(infos, func(info variable.Info) bool { return info.Name == name }); i >= 0 {
			t := infos[i].Type
			isReal := zarrTypes[t].Size() > 0 && partOf(t) == t
			return infos[i], isReal && infos[i].Kind == variable.GlobalValue
		}
	}
	return variable.Info{}, false
}

func iterationOf(infos []variable.Info) (_ int64, ok bool) {
	for _, info := range infos {
		if iteration, _ := physical.SplitIteration(info.Name); iteration != "" {
			number, err := strconv.ParseInt(iteration, 10, 64)
			return number, err == nil
		}
	}
	return 0, false
}

// stepCoordinate has a number for each chosen step.
type stepCoordinate struct {
	typ  variable.Type
	data []byte
	// variable is the stored name of the one that it is, or empty.
	variable   string
	attributes zarr.Attributes
}

func (p *zarrPlan) findStepCoordinate() stepCoordinate {
	s := &p.numbering
	switch {
	case s.array != nil && p.attributes.text(s.info.Name, typeAttribute) != "bool":
		attributes := p.portableAttributes(p.attributes.of(s.info.Name), zarrTypes[s.info.Type])
		return stepCoordinate{typ: s.info.Type, data: s.values, variable: s.info.Name, attributes: attributes}
	case s.isFileBased:
		return stepCoordinate{typ: variable.Int64, data: s.iterations}
	}
	c := stepCoordinate{typ: variable.Int64}
	for _, n := range p.steps {
		c.data = binary.LittleEndian.AppendUint64(c.data, uint64(n))
	}
	return c
}

// of returns the part of the coordinate that is for the steps of a variable.
func (c stepCoordinate) of(t *timeline) stepCoordinate {
	all, size := c.data, c.typ.Size()
	c.data = nil
	for _, s := range t.stretches {
		c.data = append(c.data, all[s.position*size:][:s.count*size]...)
	}
	return c
}

func (c stepCoordinate) array() *zarr.Array {
	size := c.typ.Size()
	read := func(_ context.Context, box selection.Box, out zarr.Cells) error {
		first := 0
		if len(box.Start) > 0 { // a single step's coordinate is written without its axis
			first = box.Start[0]
		}
		copy(out.Data, c.data[first*size:])
		return nil
	}
	return &zarr.Array{Type: zarrTypes[c.typ], Shape: []int{len(c.data) / size}, Read: read}
}
