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

const (
	errStaleDataset  = mistake("the handle is not that of a dataset which this process has open")
	errStaleVariable = mistake("the handle is not that of a variable in a dataset which this process has open")
)
