package bpformat

import (
	"slices"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/variable"
)

const (
	// maxPlans is how many sets of variables a program can take turns among
	// without a new format.
	maxPlans = 16
	// spareFields is how many more of a lone writer's fields may be absent than
	// present.
	spareFields = 16
)

// plan is a format of variable records, from the side of the Encoder.
type plan struct {
	id         ffs.ID
	size       int
	slots      []*slot
	offsets    []int
	fieldBytes int
}

// choosePlan returns a plan that has all of this step's variables, and puts it
// first. If there is none, it extends the latest, as long as that leaves few
// enough fields absent; else it makes one of only this step's variables.
func (e *Encoder) choosePlan() *plan {
	for i, p := range e.plans {
		if len(p.slots) >= e.written && e.tolerates(len(p.slots)) && p.present() == e.written {
			moveToFront(e.plans, i)
			return p
		}
	}
	slots := e.extendLatest()
	evicted := 0 // the plan that is extended
	if slots == nil {
		slots = slices.Clone(e.order[:e.written])
		evicted = maxPlans - 1
	}
	p := e.newPlan(slots)
	if evicted < len(e.plans) {
		e.release(e.plans[evicted])
		e.plans = slices.Delete(e.plans, evicted, evicted+1)
	}
	e.plans = slices.Insert(e.plans, 0, p)
	return p
}

// tolerates reports whether this step may be stored with so many fields.
func (e *Encoder) tolerates(fields int) bool { return !e.Alone || fields <= 2*e.written+spareFields }

// keptFieldBytes returns the length of the fields that the next format must keep.
func (e *Encoder) keptFieldBytes() int {
	if e.Alone || len(e.plans) == 0 {
		return 0
	}
	return e.plans[0].fieldBytes
}

// present returns how many of the plan's variables this step has.
func (p *plan) present() int {
	n := 0
	for _, s := range p.slots {
		n += min(s.blocks, 1)
	}
	return n
}

// extendLatest returns the variables of the latest plan, each in its place, and
// then this step's others. It returns nil if that would be too many.
func (e *Encoder) extendLatest() []*slot {
	if len(e.plans) == 0 || !e.tolerates(len(e.plans[0].slots)) {
		return nil
	}
	latest := e.plans[0]
	planned := make(map[*slot]bool, len(latest.slots))
	for _, s := range latest.slots {
		planned[s] = true
	}
	slots := slices.Clone(latest.slots)
	fieldBytes := latest.fieldBytes
	for _, s := range e.order[:e.written] {
		if !planned[s] {
			slots = append(slots, s)
			fieldBytes += s.field.DescriptionSize()
		}
	}
	if !e.tolerates(len(slots)) || fieldBytes > maxFieldBytes {
		return nil
	}
	return slots
}

// newPlan lays out the fields as a C compiler would, which lets ADIOS2 decode
// the records in place, and announces the formats.
func (e *Encoder) newPlan(slots []*slot) *plan {
	p := &plan{size: 8 * len(recordFields), slots: slots, offsets: make([]int, len(slots))}
	fields := append(make([]ffs.Field, 0, len(recordFields)+len(slots)), recordFields...)
	used := usedStructs{}
	widest := 8
	for i, s := range slots {
		s.plans++
		field := s.field
		alignment := fieldAlignment(s.kind, s.typ)
		field.Offset = ffs.Align(p.size, alignment)
		p.offsets[i] = field.Offset
		p.size = field.Offset + field.Size
		widest = max(widest, alignment)
		p.fieldBytes += field.DescriptionSize()
		fields = append(fields, field)
		if s.kind.IsValue() {
			used.addElement(s.typ)
		} else if _, ok := used[field.Type]; !ok {
			used[field.Type] = s.describe()
		}
		if s.typ == variable.Struct && s.plans == 1 {
			e.announce(s.element, s.description)
		}
	}
	p.size = ffs.Align(p.size, widest)
	description := used.describe(ffs.Struct{Name: variablesStruct, Size: p.size, Fields: fields})
	p.id = ffs.IDOf(description)
	e.announce(p.id, description)
	return p
}

func fieldAlignment(kind variable.Kind, t variable.Type) int {
	switch {
	case !kind.IsValue():
		return 8
	case t == variable.Complex64, t == variable.Complex128:
		return widthOf(t) / 2
	}
	return widthOf(t)
}

// release drops the variables that only this plan has.
func (e *Encoder) release(p *plan) {
	for _, s := range p.slots {
		s.plans--
		if s.plans == 0 {
			delete(e.slots, s.name)
		}
	}
}
