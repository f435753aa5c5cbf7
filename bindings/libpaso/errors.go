package main

import (
	"fmt"

	"github.com/paso/paso/engine"
)

// mistake is a wrong argument that the engine never gets to see.
type mistake string

func (m mistake) Error() string { return string(m) }
func (m mistake) Unwrap() error { return engine.ErrInvalid }

// invalid returns an error that C sees as PASO_INVALID.
func invalid(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

func isNull(what string) error { return invalid("%s is NULL", what) }

// firstOf returns the first of the errors that errors.Join has joined, or else err itself.
func firstOf(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()[0]
	}
	return err
}

const (
	errStaleDataset  = mistake("the handle is not that of a dataset which this process has open")
	errStaleVariable = mistake("the handle is not that of a variable in a dataset which this process has open")
)
