package export

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/variable"
)

const (
	fillAttribute        = "_FillValue"
	coordinatesAttribute = "coordinates"
	// byStepSuffix names the attribute that lists another's value in each step.
	byStepSuffix = ".by_step"
)

// textAttributes make xarray fail unless they are strings.
var textAttributes = []string{"bounds", coordinatesAttribute, "dtype", "grid_mapping"}

// portableAttributes returns attributes as xarray stores them in Zarr. The type is that of their array, or "" for a group.
func (p *zarrPlan) portableAttributes(attributes map[string]variable.Attribute, t zarr.DataType) zarr.Attributes {
	taken := map[string]bool{}
	for _, name := range textAttributes {
		if a, found := attributes[name]; found && (a.Type != variable.String || a.IsArray) {
			taken[name] = true
		}
	}
	fill, isFill := fillValueOf(attributes[fillAttribute], t)
	taken[fillAttribute] = t != "" && !isFill

	names := slices.Sorted(maps.Keys(attributes))
	portable := zarr.Attributes{}
	byStep := zarr.Attributes{}
	for i, name := range portableNames(names, taken) {
		a := attributes[names[i]]
		if name != names[i] {
			p.note("attribute %q is named %q in the store", a.Name, name)
		}
		value, loss := jsonOf(a)
		if name == fillAttribute && isFill {
			value, loss = fill, ""
		}
		if loss != "" {
			p.note("attribute %q has %s", a.Name, loss)
		}
		portable[name] = json.RawMessage(value)
		if values, found := p.attributes.byStep[a.Name]; found {
			byStep[name+byStepSuffix] = json.RawMessage(jsonList(values))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byStep)) {
		free := name
		for portable[free] != nil {
			free += "_"
		}
		portable[free] = byStep[name]
	}
	return portable
}

// fillValueOf returns a fillAttribute in the form that xarray insists on for a type, if it has one.
func fillValueOf(a variable.Attribute, t zarr.DataType) (_ string, ok bool) {
	if !a.Type.IsValid() || a.Type == variable.String || a.Len() != 1 || t == "" || t == zarr.String {
		return "", false
	}
	encoded := func(x float64) string {
		return jsonString(base64.StdEncoding.EncodeToString(binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))))
	}
	parts := partsOf(a.At(0))
	first := parts[0].Float64()
	switch t {
	case zarr.Complex64, zarr.Complex128:
		imaginary := 0.0
		if len(parts) == 2 {
			imaginary = parts[1].Float64()
		}
		return jsonList([]string{encoded(first), encoded(imaginary)}), true
	case zarr.Float32, zarr.Float64:
		return encoded(first), len(parts) == 1
	}
	number, _ := jsonElement(parts[0])
	return number, len(parts) == 1 && first == math.Trunc(first) && !math.IsInf(first, 0)
}

// partsOf returns the two parts of a complex number, and any other value alone.
func partsOf(v variable.Value) []variable.Value {
	part := partOf(v.Type())
	if part == v.Type() {
		return []variable.Value{v}
	}
	data := v.Bytes()
	return []variable.Value{variable.NewValue(part, data[:part.Size()]), variable.NewValue(part, data[part.Size():])}
}

// jsonOf returns an attribute's value, and what JSON could not keep of it. A complex number becomes its two parts.
func jsonOf(a variable.Attribute) (value, loss string) {
	var elements []string
	for i := range a.Len() {
		for _, part := range partsOf(a.At(i)) {
			element, lost := jsonElement(part)
			elements = append(elements, element)
			if lost != "" {
				loss = lost
			}
		}
	}
	if !a.IsArray && len(elements) == 1 {
		return elements[0], loss
	}
	return jsonList(elements), loss
}

func jsonElement(v variable.Value) (element, loss string) {
	switch v.Type() {
	case variable.String:
		text := portableText(v.String())
		if text != v.String() {
			loss = `bytes that are not UTF-8, which become escapes such as \xe9`
		}
		return jsonString(text), loss
	case variable.Uint8, variable.Uint16, variable.Uint32, variable.Uint64:
		return strconv.FormatUint(v.Uint64(), 10), ""
	case variable.Float32, variable.Float64:
		return jsonFloat(v.Float64())
	case variable.LongDouble:
		element, loss = jsonFloat(v.Float64())
		if !v.IsNaN() && variable.Float80(v.Bytes()).Big().Cmp(big.NewFloat(v.Float64())) != 0 {
			loss = "a long double, which is rounded to a double"
		}
		return element, loss
	}
	return strconv.FormatInt(v.Int64(), 10), ""
}

// jsonFloat spells what JSON has no number for as Zarr's fill values do.
func jsonFloat(x float64) (element, loss string) {
	const notFinite = `a number that JSON lacks, which becomes the string "NaN", "Infinity" or "-Infinity"`
	switch {
	case math.IsNaN(x):
		return `"NaN"`, notFinite
	case math.IsInf(x, 1):
		return `"Infinity"`, notFinite
	case math.IsInf(x, -1):
		return `"-Infinity"`, notFinite
	}
	element = strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(element, ".e") {
		element += ".0" // or it would be read as an integer
	}
	return element, ""
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func jsonList(elements []string) string { return "[" + strings.Join(elements, ",") + "]" }
