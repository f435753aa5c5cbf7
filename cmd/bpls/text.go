package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// textView prints what ADIOS2's bpls prints.
type textView struct {
	*options
	*console
	data  *dataset
	style elementStyle
	// margin begins every line that is not data. With -y it is a semicolon,
	// which plotting programs can be told to skip.
	margin string
}

func newTextView(o *options, c *console, d *dataset) *textView {
	t := &textView{options: o, console: c, data: d, style: elementStyle{o.format, c.out.escape}, margin: " "}
	if o.noIndex {
		t.margin = ";"
	}
	return t
}

// begin prints what comes before the first listing. Like the step headings, the
// summary goes to stdout even with -o, as it does in ADIOS2's bpls.
func (t *textView) begin(whole *listing) {
	if t.verbose > 0 {
		t.stdout.printf("File info:\n")
		if whole != nil {
			t.stdout.printf("  of variables:  %d\n  of attributes: %d\n", len(whole.variables), len(whole.attributes))
		}
		if t.long {
			t.stdout.printf("  statistics:    Min / Max \n")
		}
		t.stdout.printf("\n")
	}
	if t.meshes {
		t.out.printf("Mesh info: is not implemented in adios 2.x at the moment\n")
	}
}

// line is a variable or, if entry is nil, an attribute.
type line struct {
	name, typeName string
	entry          *entry
	attribute      variable.Attribute
}

func (t *textView) lines(l *listing) []line {
	var lines []line
	if !t.attributesOnly {
		for i := range l.variables {
			e := &entry{Summary: &l.variables[i], data: t.data}
			lines = append(lines, line{name: e.Name, typeName: cTypes[e.Type].name, entry: e})
		}
	}
	if t.attributes {
		for _, a := range l.attributes {
			lines = append(lines, line{name: a.Name, typeName: cTypes[a.Type].name, attribute: a})
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return strings.Compare(a.name, b.name) })
	return lines
}

func (t *textView) show(ctx context.Context, l *listing) {
	if t.byStep {
		t.stdout.printf("Step %d:\n", l.step)
	}
	// The columns fit every name, chosen by a mask or not, and count bytes.
	lines := t.lines(l)
	typeWidth := 7
	nameWidth := 4
	for _, x := range lines {
		typeWidth = max(typeWidth, len(x.typeName))
		nameWidth = max(nameWidth, len(t.out.escape(x.name)))
	}
	for _, x := range lines {
		if t.isCutOff || !t.masks.match(x.name) {
			continue
		}
		name := t.out.escape(x.name)
		t.out.printf("%s %-*s  %s%s  ", t.margin, typeWidth, x.typeName, name, strings.Repeat(" ", nameWidth-len(name)))
		switch {
		case x.entry != nil:
			t.variable(ctx, x.entry)
		case t.long || t.dump:
			t.out.printf("attr   = %s\n", t.style.attribute(x.attribute))
		default:
			t.out.printf("attr\n")
		}
	}
}

func (t *textView) variable(ctx context.Context, e *entry) {
	statistics, err := t.statistics(ctx, e)
	t.out.printf("%s%s\n", signature(e), statistics)
	t.complain(err)
	switch {
	case t.isCutOff:
	case t.blocks:
		t.decomposition(ctx, e)
	case t.dump && e.Kind == variable.LocalArray:
		t.decomposition(ctx, e)
		t.out.printf("\n")
	case t.dump:
		t.complain(t.values(ctx, e))
		t.out.printf("\n")
	}
}

// signature returns steps*[blocks]*{extents}, without the parts that do not apply.
func signature(e *entry) string {
	number := func(n int) string {
		if n <= 0 {
			return "__"
		}
		return strconv.Itoa(n)
	}
	var s string
	if len(e.Steps) > 1 {
		s = number(len(e.Steps)) + "*"
	}
	switch e.Kind {
	case variable.GlobalValue:
		return s + "scalar"
	case variable.LocalArray:
		s += "[" + number(e.Blocks) + "]*"
	}
	extents := make([]string, len(e.Extents))
	for axis, n := range e.Extents {
		extents[axis] = number(n)
	}
	return s + "{" + strings.Join(extents, ", ") + "}"
}

func (t *textView) statistics(ctx context.Context, e *entry) (string, error) {
	switch {
	case !t.long || t.byStep:
		return "", nil
	case e.isSingle():
		value, err := e.single(ctx)
		return " = " + t.style.summary(value), err
	case t.data.isOlder() && !e.Type.IsOrdered():
		least, greatest, err := e.olderBounds(ctx)
		least, greatest = e.shownBounds(least, greatest)
		return string(t.appendMinMax(nil, least, greatest)), err
	case !e.Type.IsOrdered() || e.Type == variable.Char && !t.data.isOlder():
		return "", nil
	}
	least, greatest, err := e.bounds(ctx)
	return string(t.appendMinMax(nil, least, greatest)), err
}

func (t *textView) appendMinMax(line []byte, low, high variable.Value) []byte {
	line = t.style.appendSummary(append(line, " = "...), low)
	return t.style.appendSummary(append(line, " / "...), high)
}

// values dumps a variable as one array, whose first axis is the step if it has several.
func (t *textView) values(ctx context.Context, e *entry) error {
	parts, err := e.choose(ctx, t.window)
	if err != nil {
		return err
	}
	box, shape := parts.box, parts.shape
	if len(e.Steps) > 1 {
		box = selection.Box{Start: append([]int{parts.first}, box.Start...), Count: append([]int{len(parts.steps)}, box.Count...)}
		shape = append([]int{len(e.Steps)}, shape...)
	}
	t.sliceLine(box, shape)
	rows := t.newRows(e.Info, box)
	defer rows.end()
	for _, step := range parts.steps {
		if err := e.readBox(ctx, step, parts.box, rows.put); err != nil {
			return err
		}
	}
	return nil
}

// sliceLine says which part of an array follows, unless all of it does.
func (t *textView) sliceLine(box selection.Box, shape []int) {
	ranges := make([]string, len(shape))
	partial := false
	for axis, count := range box.Count {
		ranges[axis] = strconv.Itoa(box.Start[axis]) + ":" + strconv.Itoa(box.Start[axis]+count-1)
		partial = partial || 0 <= count && count < shape[axis]
	}
	if partial {
		t.out.printf("%s   slice (%s)\n", t.margin, strings.Join(ranges, ", "))
	}
}
