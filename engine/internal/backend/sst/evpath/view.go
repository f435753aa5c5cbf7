package evpath

import (
	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
)

// message is a record that has arrived. Nothing in it is trusted: what is
// missing or points outside reads as zero, and sets err.
type message struct {
	format *ffs.Format
	body   ffs.Body
	err    error
}

// view is one struct of a message.
type view struct {
	*message
	layout *ffs.Struct
	bytes  []byte // at least layout.Size of them
}

func openRecord(format *ffs.Format, record []byte) (view, error) {
	body, err := format.Body(record)
	return view{message: &message{format: format, body: body}, layout: format.Top(), bytes: body}, err
}

func (v view) is(l *layout) bool { return v.layout.Name == l.Name }

func (v view) fail(name string) {
	if v.err == nil {
		v.err = errs.Damaged("field %s of message %.40q is missing or malformed", name, v.format.Top().Name)
	}
}

// field returns a field and its bytes, which are 8, or 4 for a number of that size.
func (v view) field(name string) (ffs.Field, []byte) {
	f, found := fieldOf(v.layout, name)
	width := 0
	switch {
	case f.Type == ffs.Integer || f.Type == ffs.Unsigned:
		width = f.Size
	case f.IsPointer():
		width = ffs.PointerSize
	}
	isInside := 0 <= f.Offset && f.Offset <= v.layout.Size-width
	if !found || !isInside || width != 4 && width != 8 {
		v.fail(name)
		return f, make([]byte, 8)
	}
	return f, v.bytes[f.Offset:][:width]
}

func (v view) number(name string) int {
	_, b := v.field(name)
	if len(b) == 4 {
		return int(int32(le.Uint32(b)))
	}
	return int(le.Uint64(b))
}

func (v view) text(name string) string {
	text, ok := v.body.Text(uint64(v.number(name)))
	if !ok {
		v.fail(name)
	}
	return string(text)
}

// array returns the bytes of count elements, or nil for a nil pointer.
func (v view) array(name string, count, size int) []byte {
	pointer := uint64(v.number(name))
	b, ok := v.body.Array(pointer, uint64(count), size)
	if !ok && pointer != 0 {
		v.fail(name)
	}
	return b
}

// data returns an array of bytes. It lasts until the connection's next message.
func (v view) data(name, count string) []byte { return v.array(name, v.number(count), 1) }

// list returns the n structs that a field leads to, or none for a nil pointer.
func (v view) list(name string, n int) (items []view) {
	f, _ := v.field(name)
	target := v.format.Struct(baseOf(f))
	if target == nil || target.Size < 8 {
		v.fail(name)
		return nil
	}
	stride, indirect := strideOf(f, target.Size)
	for b := v.array(name, n, stride); len(b) > 0; b = b[stride:] {
		item := b[:stride]
		ok := true
		if indirect {
			item, ok = v.body.Array(le.Uint64(b), 1, target.Size)
		}
		if !ok {
			v.fail(name)
			return nil
		}
		items = append(items, view{message: v.message, layout: target, bytes: item})
	}
	return items
}
