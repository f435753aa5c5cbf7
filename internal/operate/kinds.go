package operate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/internal/errs"
)

// The codes that start a frame.
const (
	codeBlosc  = 0
	codeBzip2  = 1
	codePNG    = 4
	codeZFP    = 7
	codePlugin = 53
	codeNone   = 127
)

// kinds has ADIOS2's operators by their codes. Those with only a name are the ones that paso lacks.
var kinds = map[byte]kind{
	codeBlosc: bloscKind,

	codeBzip2: {name: "bzip2"},
	codePNG:   {name: "PNG"},

	codeZFP: {name: "ZFP", encoder: newZFPEncoder, open: openZFP},

	codePlugin: {name: "plugin"},
	codeNone:   {name: "null"},
	2:          {name: "LibPressio"},
	3:          {name: "MGARD"},
	5:          {name: "Sirius"},
	6:          {name: "SZ"},
	8:          {name: "MGARDPlus"},
	9:          {name: "BigWhoop"},
	10:         {name: "MGARD_complex"},
	11:         {name: "SZ3"},
	41:         {name: "MDR"},
}

// errRaw is how an Encoder declines a block.
var errRaw = errors.New("the block is stored as it is")

// NewEncoder returns the operator of that name, in any letter case.
func NewEncoder(name string, given map[string]string) (Encoder, error) {
	for _, k := range append(slices.Collect(maps.Values(kinds)), bloscAliases...) {
		if !strings.EqualFold(k.name, strings.TrimSpace(name)) || k.encoder == nil {
			continue
		}
		parameters := newParameters(given)
		encoder, err := k.encoder(parameters)
		if mistake := parameters.check(); mistake != nil {
			err = mistake
		}
		if err != nil {
			return nil, fmt.Errorf("operator %s: %w", k.name, err)
		}
		return encoder, nil
	}
	return nil, errs.Invalid("there is no operator %q", name)
}

// Open checks a frame against the array that it is to fill.
func Open(frame Bytes, a Array) (Decoder, error) {
	head, err := frame.At(0, headSize, new([]byte))
	if err != nil {
		return nil, err
	}
	k, known := kinds[head[0]]
	switch {
	case !known:
		return nil, errs.Unsupported("the data went through an operator with the unknown code %d", head[0])
	case k.open == nil:
		return nil, errs.Unsupported("the data went through the operator %s, which paso lacks", k.name)
	}
	return k.open(frame, a)
}
