package variable_test

import (
	"fmt"

	"github.com/paso/paso/variable"
)

func ExampleTypeOf() {
	type Kelvin float32
	fmt.Println(variable.TypeOf[Kelvin]())
	fmt.Println(variable.TypeOf[int]())
	_, stored := variable.TypeOf[*float64]()
	fmt.Println(stored)
	// Output:
	// float32 true
	// int64 true
	// false
}

func ExampleValue() {
	v := variable.NewValue(variable.Int16, []byte{0xfe, 0xff})
	fmt.Println(v.Type(), v, v.Float64()/4)
	// Output: int16 -2 -0.5
}

func ExampleAttribute_At() {
	axes := variable.Attribute{Name: "u/axes", Type: variable.String, IsArray: true, Strings: []string{"y", "x"}}
	for i := range axes.Len() {
		fmt.Println(axes.At(i))
	}
	// Output:
	// y
	// x
}
