package variable

import (
	"reflect"
	"slices"
	"sync"
)

// Encoding says how one element of a Go type is stored: as a small array of numbers.
//
// In a dataset, that array's axes follow the variable's own, and the attribute
// "VARIABLE/paso.type" has the Name. So any tool can read the numbers.
type Encoding struct {
	// Name says what the element is, as in "lattice.Spinor".
	Name string
	// Type is that of the numbers: neither String nor Struct.
	Type Type
	// Shape is that of the array, and is empty for a single number.
	Shape []int
}

// MaxEncodedSize is the most bytes that an element with a codec can take, in memory or stored.
const MaxEncodedSize = 64 << 10

// Size returns the bytes of one stored element.
func (e Encoding) Size() int {
	size := e.Type.Size()
	for _, n := range e.Shape {
		size *= n
	}
	return size
}

// Codec turns elements of type T into stored numbers, and back. T must hold no
// pointers. Several goroutines call a codec at once.
type Codec[T any] interface {
	Encoding() Encoding
	// Encode fills dst with the little-endian numbers of all of src. Decode undoes that.
	Encode(dst []byte, src []T)
	Decode(dst []T, src []byte)
}

var codecs struct {
	sync.RWMutex
	byType map[reflect.Type]any // of []Codec[T]
}

// RegisterCodecs lets variables have elements of type T. A writer uses the first
// codec that was registered, unless it is given another, and a reader the one
// whose Encoding the dataset has. Go's own number types, such as float64, are
// always read as they are stored: register a type that is defined from one.
func RegisterCodecs[T any](more ...Codec[T]) {
	codecs.Lock()
	defer codecs.Unlock()
	if codecs.byType == nil {
		codecs.byType = map[reflect.Type]any{}
	}
	known, _ := codecs.byType[reflect.TypeFor[T]()].([]Codec[T])
	codecs.byType[reflect.TypeFor[T]()] = slices.Concat(known, more)
}

// CodecsOf returns the codecs that were registered for T.
func CodecsOf[T any]() []Codec[T] {
	t := reflect.TypeFor[T]()
	if t.Kind() < reflect.Array && t.PkgPath() == "" { // a plain number is stored as it is
		return nil
	}
	codecs.RLock()
	defer codecs.RUnlock()
	known, _ := codecs.byType[t].([]Codec[T])
	return slices.Clone(known)
}
