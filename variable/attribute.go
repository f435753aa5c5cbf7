package variable

// Attribute is a small named value, or a list of them, that describes a
// dataset. A variable's attribute is named "variable/attribute".
type Attribute struct {
	Name string
	Type Type
	// IsArray tells a list of one element from a single value.
	IsArray bool
	// Data holds the little-endian elements, for every type but String.
	Data []byte
	// Strings holds the elements of type String.
	Strings []string
}

// Len returns the number of elements.
func (a Attribute) Len() int {
	if a.Type.Size() == 0 {
		return len(a.Strings)
	}
	return len(a.Data) / a.Type.Size()
}

// At returns element i.
func (a Attribute) At(i int) Value {
	if a.Type == String {
		return Value{String, a.Strings[i]}
	}
	size := a.Type.Size()
	return NewValue(a.Type, a.Data[i*size:(i+1)*size])
}
