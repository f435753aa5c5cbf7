package compress

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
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

	codeBzip2: {name: "bzip2", encoder: newBzip2, open: openBzip2},
	codePNG:   {name: "PNG", open: openPNG},

	codeZFP: {name: "ZFP", encoder: newZFPEncoder, open: openZFP},

	codePlugin: {name: "plugin", open: openPlugin},
	codeNone:   {name: "null", encoder: newPlain, open: openPlain},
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

// find returns the built-in operator of that name, in any letter case.
func find(name string) (kind, bool) {
	all := slices.Concat(slices.Collect(maps.Values(kinds)), bloscAliases, []kind{{name: "none", encoder: newPlain}})
	if i := slices.IndexFunc(all, func(k kind) bool { return strings.EqualFold(k.name, name) }); i >= 0 {
		return all[i], true
	}
	return kind{}, false
}

// NewEncoder returns the operator of that name, in any letter case.
func NewEncoder(name string, given map[string]string) (Encoder, error) {
	name = strings.TrimSpace(name)
	parameters := newParameters(given)
	if strings.EqualFold(name, kinds[codePlugin].name) { // as ADIOS2's config files name one
		if name, _ = parameters.Text(pluginName); name == "" {
			return nil, errs.Invalid("operator plugin needs the parameter %s", pluginName)
		}
		if _, ok := findPlugin(name); !ok {
			return nil, errs.Unsupported("this program has not registered the plugin %q", name)
		}
	}
	if plugin, ok := findPlugin(name); ok {
		return pluginEncoder{plugin, name, maps.Clone(given)}, nil
	}
	const choices = "it writes zstd, lz4, zlib, blosc, bzip2, zfp and none"
	k, known := find(name)
	switch {
	case !known:
		return nil, errs.Invalid("paso knows no operator %q; %s", name, choices)
	case k.encoder == nil:
		return nil, errs.Unsupported("paso cannot write with the operator %s; %s", k.name, choices)
	}
	encoder, err := k.encoder(parameters)
	if err = cmp.Or(parameters.check(), err); err != nil {
		return nil, fmt.Errorf("operator %s: %w", k.name, err)
	}
	return encoder, nil
}

// Exact reports whether a frame is known to give back the very values that went into it.
func Exact(frame lazy.Bytes) (bool, error) {
	head, err := frame.At(0, headSize, new([]byte))
	return err == nil && slices.Contains([]byte{codeBlosc, codeBzip2, codePNG, codeNone}, head[0]), err
}

// Open checks a frame against the array that it is to fill.
func Open(frame lazy.Bytes, a Array) (Decoder, error) {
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
