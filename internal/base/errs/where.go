package errs

import (
	"fmt"

	"github.com/paso/paso/internal/base/urls"
)

// These functions say where an error is. Each returns nil for nil.

// In puts the name of a dataset or file before an error, without the credentials that a URL may have.
func In(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", urls.Redact(name), err)
}

// InStep puts a step's number before an error.
func InStep(step int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("step %d: %w", step, err)
}

// OfVariable puts a variable's name before an error.
func OfVariable(name string, err error) error { return of("variable", name, err) }

// OfAttribute puts an attribute's name before an error.
func OfAttribute(name string, err error) error { return of("attribute", name, err) }

// InVariable puts a step's number and a variable's name before an error.
func InVariable(step int, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("step %d, %w", step, OfVariable(name, err))
}

// floodingName is the length from which a name is cut short, so that it does not flood a message.
const floodingName = 4097

func of(what, name string, err error) error {
	if err == nil {
		return nil
	}
	if len(name) >= floodingName {
		name = name[:80] + "..."
	}
	return fmt.Errorf("%s %q: %w", what, name, err)
}
