package stock

import (
	"bytes"
	"fmt"
	"io"

	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/variable"
)

// A history travels to and from the judge (see judge/wire.h) as:
//
//	number     decimal digits and a space
//	bytes      number, then that many bytes
//	[x]        number, then that many x
//
//	history    columnMajor [step]
//	step       flushes [variable] [attribute]
//	variable   name type kind joinedAxis [extent] [block]
//	block      writer piece [start] [count] data min max
//	attribute  name type isArray [bytes]
//
// A wire goes one way or the other, so that each record lists its fields once.
type wire struct {
	bytes.Buffer
	decoding bool
	err      error
}

func encode(h history.History) []byte {
	var w wire
	w.history(&h)
	return w.Bytes()
}

func decode(data []byte) (history.History, error) {
	w := wire{Buffer: *bytes.NewBuffer(data), decoding: true}
	var h history.History
	w.history(&h)
	return h, w.err
}

func (w *wire) history(h *history.History) {
	w.flag(&h.ColumnMajor)
	list(w, &h.Steps, func(s *history.Step) {
		w.number(&s.Flushes)
		list(w, &s.Variables, w.variable)
		list(w, &s.Attributes, w.attribute)
	})
}

func (w *wire) variable(v *history.Variable) {
	w.text(&v.Name)
	enum(w, &v.Type)
	enum(w, &v.Kind)
	w.number(&v.JoinedAxis)
	list(w, &v.Shape, w.number)
	list(w, &v.Blocks, func(b *history.Block) {
		w.number(&b.Writer)
		w.number(&b.Piece)
		list(w, &b.Box.Start, w.number)
		list(w, &b.Box.Count, w.number)
		w.bytes(&b.Data)
		w.statistic(v.Type, &b.Min)
		w.statistic(v.Type, &b.Max)
	})
}

func (w *wire) attribute(a *variable.Attribute) {
	w.text(&a.Name)
	enum(w, &a.Type)
	w.flag(&a.IsArray)
	if a.Type == variable.String {
		list(w, &a.Strings, w.text)
		return
	}
	var elements [][]byte
	for i := range a.Len() {
		elements = append(elements, a.At(i).Bytes())
	}
	list(w, &elements, w.bytes)
	if w.decoding {
		a.Data = bytes.Join(elements, nil)
	}
}

func (w *wire) statistic(t variable.Type, v *variable.Value) {
	data := v.Bytes()
	w.bytes(&data)
	if w.decoding && len(data) > 0 {
		*v = variable.NewValue(t, data)
	}
}

func (w *wire) number(n *int) {
	if !w.decoding {
		fmt.Fprintf(&w.Buffer, "%d ", *n)
	} else if w.err == nil {
		_, w.err = fmt.Fscanf(&w.Buffer, "%d", n)
		w.Next(1)
	}
}

// length codes a count of things that each take at least a byte.
func (w *wire) length(n int) int {
	w.number(&n)
	if w.decoding && n > w.Len() {
		w.err = io.ErrUnexpectedEOF
		return 0
	}
	return n
}

func (w *wire) bytes(b *[]byte) {
	if n := w.length(len(*b)); w.decoding {
		*b = w.Next(n)
	} else {
		w.Write(*b)
	}
}

func (w *wire) text(s *string) {
	b := []byte(*s)
	w.bytes(&b)
	if w.decoding {
		*s = string(b)
	}
}

func (w *wire) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	w.number(&n)
	if w.decoding {
		*b = n != 0
	}
}

func enum[T ~uint8](w *wire, x *T) {
	n := int(*x)
	w.number(&n)
	if w.decoding {
		*x = T(n)
	}
}

func list[T any](w *wire, s *[]T, each func(*T)) {
	if n := w.length(len(*s)); w.decoding && n > 0 {
		*s = make([]T, n)
	}
	for i := range *s {
		each(&(*s)[i])
	}
}
