package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/paso/paso/cmd/internal/text"
	"github.com/paso/paso/variable"
)

// printJSON prints one line.
func printJSON(out io.Writer, value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		// JSON lets some control characters through. Safe writes those as \uXXXX, except for DEL.
		_, err = fmt.Fprintln(out, text.Safe(strings.ReplaceAll(string(encoded), "\x7f", `\u007f`)))
	}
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
