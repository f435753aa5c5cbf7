package main

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"

	"github.com/paso/paso/cmd/bpls/internal/cformat"
	"github.com/paso/paso/cmd/internal/text"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// jsonView prints each listing as one line of JSON. It writes as it reads,
// because the values may not fit in memory.
type jsonView struct {
	*options
	*console
	data *dataset
}

func (j *jsonView) begin(*listing) {}

func (j *jsonView) show(ctx context.Context, l *listing) {
	if j.byStep || j.live() {
		j.out.printf(`{"step":%d`, l.step)
	} else {
		j.out.printf(`{"steps":%d`, l.step+1)
	}
	if !j.attributesOnly {
		j.array("variables", func(next func()) {
			for i, s := range l.variables {
				if !j.isCutOff && j.masks.match(s.Name) {
					next()
					j.variable(ctx, &entry{Summary: &l.variables[i], data: j.data})
				}
			}
		})
	}
	if j.attributes {
		j.array("attributes", func(next func()) {
			for _, a := range l.attributes {
				if j.masks.match(a.Name) {
					next()
					j.attribute(a)
				}
			}
		})
	}
	j.out.printf("}\n")
}

// array prints a member whose items fill prints, calling next before each.
func (j *jsonView) array(key string, fill func(next func())) {
	j.out.printf(`,"%s":[`, key)
	started := false
	fill(func() {
		if started {
			_ = j.out.WriteByte(',') // an error stays in the sink
		}
		started = true
	})
	j.out.printf("]")
}

// endObject closes an object, and marks it if an error left it incomplete.
func (j *jsonView) endObject(err error) {
	if err != nil {
		j.out.printf(`,"error":%s`, appendJSONString(nil, err.Error()))
	}
	j.out.printf("}")
	j.complain(err)
}

func (j *jsonView) attribute(a variable.Attribute) {
	values := make([]variable.Value, a.Len())
	for i := range values {
		values[i] = a.At(i)
	}
	value := appendList(nil, values, appendJSONValue)
	if !a.IsArray && len(values) == 1 {
		value = appendJSONValue(nil, values[0])
	}
	j.out.printf(`{"name":%s,"type":"%s","array":%t,"value":%s}`, appendJSONString(nil, a.Name), a.Type, a.IsArray, value)
}

func (j *jsonView) variable(ctx context.Context, e *entry) {
	j.out.printf(`{"name":%s,"type":"%s","kind":"%s","steps":%d`, appendJSONString(nil, e.Name), e.Type, e.Kind, len(e.Steps))
	if e.Kind == variable.LocalArray {
		j.out.printf(`,"blockCount":%s,"blockShape":%s`, appendExtent(nil, e.Blocks), appendList(nil, e.Extents, appendExtent))
	} else {
		j.out.printf(`,"shape":%s`, appendList(nil, e.Extents, appendExtent))
	}
	var err error
	if j.long && e.isSingle() {
		var value variable.Value
		value, err = e.single(ctx)
		j.out.printf(`,"value":%s`, appendJSONValue(nil, value))
	}
	j.minMax(e.Type, e.Min, e.Max)
	switch {
	case err != nil:
	case j.blocks || j.dump && e.Kind == variable.LocalArray:
		j.array("blocks", func(next func()) { err = j.decomposition(ctx, e, next) })
	case j.dump:
		j.array("data", func(next func()) { err = j.steps(ctx, e, next) })
	}
	j.endObject(err)
}

func (j *jsonView) minMax(t variable.Type, low, high variable.Value) {
	if j.long && t.IsOrdered() {
		j.out.printf(`,"min":%s,"max":%s`, appendJSONValue(nil, low), appendJSONValue(nil, high))
	}
}

func (j *jsonView) steps(ctx context.Context, e *entry, next func()) error {
	parts, err := e.choose(ctx, j.window)
	if err != nil {
		return err
	}
	for _, step := range parts.steps {
		next()
		j.out.printf(`{"step":%d,%s`, step, boxMembers(parts.box))
		err := j.values(e, func(put func([]byte)) error { return e.readBox(ctx, step, parts.box, put) })
		j.out.printf("}")
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *jsonView) decomposition(ctx context.Context, e *entry, next func()) error {
	for nth, step := range e.Steps {
		blocks, err := e.blocks(ctx, step)
		if err != nil {
			return err
		}
		window, chosen := j.window.inStep(nth, len(e.Steps))
		for id, block := range blocks {
			next()
			j.out.printf(`{"step":%d,"block":%d,"writer":%d,%s`, step, id, block.Writer, boxMembers(block.Box))
			j.minMax(e.Type, block.Min, block.Max)
			if box, inside := window.clippedTo(block.Box.Count); j.dump && chosen && inside {
				j.out.printf(`,"data":{%s`, boxMembers(box))
				err = j.values(e, func(put func([]byte)) error { return e.readBlock(ctx, step, id, block, box, put) })
				j.out.printf("}")
			}
			j.out.printf("}")
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *jsonView) values(e *entry, read func(put func([]byte)) error) (err error) {
	j.array("values", func(next func()) {
		err = read(func(element []byte) {
			next()
			if e.Type == variable.Struct {
				j.out.write(appendJSONStruct(j.out.AvailableBuffer(), e.Layout, element))
			} else {
				j.out.write(appendJSONValue(j.out.AvailableBuffer(), variable.NewValue(e.Type, element)))
			}
		})
	})
	return err
}

func boxMembers(box selection.Box) []byte {
	members := appendList([]byte(`"start":`), box.Start, appendExtent)
	return appendList(append(members, `,"count":`...), box.Count, appendExtent)
}

func appendList[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, item)
	}
	return append(dst, ']')
}

func appendExtent(dst []byte, n int) []byte {
	if n == engine.Varies {
		return append(dst, "null"...)
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendJSONString(dst []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // cannot fail for a string
	return append(dst, text.SafeJSON(quoted)...)
}

func appendJSONValue(dst []byte, v variable.Value) []byte {
	t := v.Type()
	switch {
	case !v.IsValid():
		return append(dst, "null"...)
	case t == variable.String:
		return appendJSONString(dst, v.String())
	case t == variable.Complex64 || t == variable.Complex128:
		parts := cformat.Parts(v)
		return appendList(dst, parts[:], appendJSONValue)
	case math.IsNaN(v.Float64()):
		return append(dst, `"NaN"`...)
	}
	// The text tells an infinity from a long double that is too large for a float64.
	switch s := v.String(); s {
	case "+Inf":
		return append(dst, `"Infinity"`...)
	case "-Inf":
		return append(dst, `"-Infinity"`...)
	default:
		return append(dst, s...)
	}
}

func appendJSONStruct(dst []byte, layout *variable.Layout, data []byte) []byte {
	if len(layout.Fields) == 0 {
		return appendJSONString(dst, hex.EncodeToString(data))
	}
	separator := byte('{')
	values := make([]variable.Value, 0, usualFieldLength)
	for _, field := range layout.Fields {
		dst = append(appendJSONString(append(dst, separator), field.Name), ':')
		values = appendFieldValues(values[:0], field, data)
		if len(values) == 1 {
			dst = appendJSONValue(dst, values[0])
		} else {
			dst = appendList(dst, values, appendJSONValue)
		}
		separator = ','
	}
	return append(dst, '}')
}
