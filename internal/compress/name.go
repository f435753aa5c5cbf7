package compress

import (
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
)

// Name returns what ADIOS2 calls the operator that made a frame, even one that paso lacks.
func Name(frame lazy.Bytes) (string, error) {
	head, err := frame.At(0, headSize, new([]byte))
	if err != nil {
		return "", err
	}
	k, known := kinds[head[0]]
	if !known {
		return "", errs.Unsupported("the data went through an operator with the unknown code %d", head[0])
	}
	return strings.ToLower(k.name), nil
}
