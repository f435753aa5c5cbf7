package evpath

import (
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/bpformat/ffs"
)

// layout is a struct as this package sends it.
type layout struct {
	ffs.Struct
	uses        []*layout
	description []byte
	id          ffs.ID
	// flat is set if it has no pointers, which makes the head of its records shorter.
	flat bool
}

// define lays fields out as a C compiler does.
func define(name, fields string, uses ...*layout) *layout {
	l := &layout{Struct: ffs.Struct{Name: name}, uses: uses, flat: true}
	for _, spec := range strings.Fields(fields) {
		name, kind, _ := strings.Cut(spec, ":")
		f := ffs.Field{Name: name, Type: kind, Size: 1}
		width := ffs.PointerSize
		if size, err := strconv.Atoi(kind); err == nil {
			f.Type = ffs.Integer
			f.Size = size
			width = size
		} else if kind == "s" {
			f.Type = ffs.String
			f.Size = ffs.PointerSize
		}
		f.Offset = ffs.Align(l.Size, width)
		l.Size = f.Offset + width
		if name != "_" {
			l.Fields = append(l.Fields, f)
			l.flat = l.flat && f.Type == ffs.Integer
		}
	}
	l.Size = ffs.Align(l.Size, 8)
	structs := []ffs.Struct{l.Struct}
	for i, f := range l.Fields {
		if target := l.target(f); target != nil {
			l.Fields[i].Size = target.Size
		}
	}
	for _, used := range uses {
		structs = append(structs, used.Struct)
	}
	l.description = ffs.Describe(structs...)
	l.id = ffs.IDOf(l.description)
	return l
}

// baseOf returns the name of the type that a field is made from.
func baseOf(f ffs.Field) string {
	base, _, _ := strings.Cut(f.Type, "[")
	return strings.Trim(base, "(*) ")
}

// strideOf returns the distance between the items of a list of structs, and whether they are pointers to them.
func strideOf(f ffs.Field, structSize int) (stride int, indirect bool) {
	if strings.HasPrefix(f.Type, "(*") {
		return ffs.PointerSize, true
	}
	return structSize, false
}

// target returns the struct that a field leads to, or nil.
func (l *layout) target(f ffs.Field) *layout {
	all := append([]*layout{l}, l.uses...)
	if i := slices.IndexFunc(all, func(used *layout) bool { return used.Name == baseOf(f) }); i >= 0 {
		return all[i]
	}
	return nil
}

func fieldOf(s *ffs.Struct, name string) (ffs.Field, bool) {
	i := slices.IndexFunc(s.Fields, func(f ffs.Field) bool { return f.Name == name })
	if i < 0 {
		return ffs.Field{}, false
	}
	return s.Fields[i], true
}

// draft is one struct of a message that is being built.
type draft struct {
	record *ffs.Builder
	layout *layout
	at     int
}

func (l *layout) draft() draft {
	return draft{record: new(ffs.NewBuilder(nil, l.id, l.Size)), layout: l}
}

func (d draft) field(name string) (f ffs.Field, at int) {
	f, _ = fieldOf(&d.layout.Struct, name)
	return f, d.at + f.Offset
}

func (d draft) number(name string, n int) draft {
	if f, at := d.field(name); f.Size == 4 {
		le.PutUint32(d.record.At(at), uint32(n))
	} else {
		d.record.SetWord(at, n)
	}
	return d
}

func (d draft) text(name, text string) draft {
	_, at := d.field(name)
	ffs.SetText(d.record, at, text)
	return d
}

// bytes also sets the field that counts them.
func (d draft) bytes(name, count string, b []byte) draft {
	_, at := d.field(name)
	copy(d.record.At(d.record.SetArray(at, len(b))), b)
	return d.number(count, len(b))
}

// list adds the n structs that a field leads to, be it one pointer, an array, or an array of pointers.
func (d draft) list(name string, n int) []draft {
	f, at := d.field(name)
	target := d.layout.target(f)
	items := make([]draft, n)
	stride, indirect := strideOf(f, target.Size)
	at = d.record.SetArray(at, n*stride)
	for i := range items {
		items[i] = draft{record: d.record, layout: target, at: at + i*stride}
		if indirect {
			items[i].at = d.record.SetArray(items[i].at, target.Size)
		}
	}
	return items
}

// finish returns the record.
func (d draft) finish() []byte {
	record := d.record.Finish()
	if d.layout.flat { // id | 4 zeros | body
		record = slices.Delete(record, ffs.IDSize, ffs.IDSize+8)
	}
	return record
}

// finishBefore is finish for a record whose last array is size bytes that are sent after it, from where they are.
func (d draft) finishBefore(name, count string, size int) []byte {
	_, at := d.field(name)
	end := d.record.Reserve(0)
	d.number(count, size)
	if size > 0 {
		d.record.SetWord(at, end)
	}
	record := d.finish()
	le.PutUint64(record[ffs.IDSize:], uint64(end+size))
	return record
}
