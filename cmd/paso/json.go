package main

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/paso/paso/cmd/internal/text"
	"github.com/paso/paso/variable"
)

// printJSON prints one line.
func printJSON(out io.Writer, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, text.SafeJSON(encoded))
	return err
}

// jsonValue is a number in JSON if it is real and finite, with all its digits, and otherwise a string.
type jsonValue struct{ variable.Value }

func (v jsonValue) MarshalJSON() ([]byte, error) {
	if digits := []byte(v.String()); v.Type().IsOrdered() && json.Valid(digits) {
		return digits, nil
	}
	return json.Marshal(v.String())
}
