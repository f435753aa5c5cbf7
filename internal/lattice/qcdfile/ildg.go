package qcdfile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

// ildgGroup is the text of the element field, for a number of colours.
const ildgGroup = "su%dgauge"

// ildgField returns what an ildg-format record describes, given the private record and the payload's size.
func ildgField(e, private Notes, size int) (Field, error) {
	names := []string{"lx", "ly", "lz", "lt", "precision"}
	if e.First("rows") != "" {
		names = append(names, "rows")
	}
	n, err := e.numbers(ildgFormat, names...)
	if err = cmp.Or(err, e.unambiguous(ildgFormat, append(names, "field")...)); err != nil {
		return Field{}, err
	}
	dims := n[:4]
	form := sun.Form{Bits: n[4]}
	group := cmp.Or(e.First("field"), "su3gauge")
	_, err = fmt.Sscanf(strings.ToLower(group), ildgGroup, &form.Colours)
	form.Rows = form.Colours
	if len(n) > 5 {
		form.Rows = n[5]
	}
	if err != nil || form.Bits != 32 && form.Bits != 64 || form.Rows != form.Colours && form.Rows != form.Colours-1 {
		return Field{}, errs.Unsupported("the ILDG field is %.40q of %d bits and %d rows, and paso reads suNgauge of N or N-1 rows", group, form.Bits, form.Rows)
	}
	f := gaugeField(dims, form)
	// QIO says su3gauge whatever the colours are, and has the right number in the private record.
	if colours, err := strconv.Atoi(private.First("colors")); err == nil && f.checkSize(size) != nil {
		other := gaugeField(dims, sun.Form{Bits: form.Bits, Rows: colours, Colours: colours})
		if other.checkSize(size) == nil {
			return other, nil
		}
	}
	return f, nil
}

func ildgText(field *Field) string {
	form := field.Form()
	pairs := []string{"version", "1.0", "field", fmt.Sprintf(ildgGroup, form.Colours), "precision", strconv.Itoa(form.Bits)}
	if form.Rows != 3 || form.Colours != 3 { // which is all that version 1.0 has
		pairs[1] = "1.2"
		pairs = append(pairs, "rows", strconv.Itoa(form.Rows))
	}
	for i, n := range field.Dims {
		pairs = append(pairs, "l"+"xyzt"[i:i+1], strconv.Itoa(n))
	}
	return document(`ildgFormat xmlns="http://www.lqcd.org/ildg" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"`+
		` xsi:schemaLocation="http://www.lqcd.org/ildg/filefmt.xsd"`, pairs...)
}
