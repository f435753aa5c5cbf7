package bpformat_test

import (
	"fmt"
	"log"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/variable"
)

// A record can be decoded once the formats that describe it are loaded.
func Example() {
	var encoder bpformat.Encoder
	record := encoder.AppendAttributes(nil, []variable.Attribute{{Name: "u/unit", Type: variable.String, Strings: []string{"K"}}})
	described := encoder.NewFormats(nil) // what goes into mmd.0

	var formats bpformat.Formats
	if _, err := formats.Load(described); err != nil {
		log.Fatal(err)
	}
	attributes, err := formats.Attributes(record)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(attributes[0].Name, attributes[0].At(0))
	// Output: u/unit K
}
