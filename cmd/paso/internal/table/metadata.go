package table

import (
	"encoding/json"
	"strings"

	"github.com/apache/arrow/go/v14/arrow"

	"github.com/paso/paso/variable"
)

// byOwner returns the attributes "VARIABLE/NAME" of each variable, renamed to NAME.
func byOwner(attributes []variable.Attribute) map[string][]variable.Attribute {
	owned := map[string][]variable.Attribute{}
	for _, a := range attributes {
		if slash := strings.LastIndexByte(a.Name, '/'); slash >= 0 {
			owner := a.Name[:slash]
			a.Name = a.Name[slash+1:]
			owned[owner] = append(owned[owner], a)
		}
	}
	return owned
}

func withAttributes(metadata arrow.Metadata, attributes []variable.Attribute) arrow.Metadata {
	keys, values := metadata.Keys(), metadata.Values()
	for _, a := range attributes {
		key := asUTF8(a.Name)
		// Readers take these keys as instructions. The last case keeps the renamed ones apart from others.
		if key == "pandas" || key == "r" || strings.HasPrefix(key, "ARROW:") || strings.HasPrefix(key, "attribute:") {
			key = "attribute:" + key
		}
		keys, values = append(keys, key), append(values, AttributeText(a))
	}
	return arrow.NewMetadata(keys, values)
}

// AttributeText returns a single string as it is, and all else as Python's json module writes it.
func AttributeText(a variable.Attribute) string {
	if a.Type == variable.String && !a.IsArray && a.Len() == 1 {
		return asUTF8(a.Strings[0])
	}
	elements := make([]string, a.Len())
	for i := range elements {
		elements[i] = jsonOf(a.At(i))
	}
	if !a.IsArray && len(elements) == 1 {
		return elements[0]
	}
	return "[" + strings.Join(elements, ",") + "]"
}

var jsonWords = strings.NewReplacer("nan", "NaN", "inf", "Infinity")

func jsonOf(v variable.Value) string {
	data := v.Bytes()
	if half, ok := realPart[v.Type()]; ok {
		return "[" + jsonOf(variable.NewValue(half, data[:half.Size()])) + "," + jsonOf(variable.NewValue(half, data[half.Size():])) + "]"
	}
	if v.Type() == variable.String {
		quoted, _ := json.Marshal(asUTF8(v.String())) // a string cannot fail
		return string(quoted)
	}
	return jsonWords.Replace(string(appendNumber(nil, v.Type(), data)))
}
