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
	"github.com/paso/paso/internal/compress/blosc"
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
	codeBlosc:  {name: "Blosc", encoder: bloscWith(blosc.LZ4), open: openBlosc},
	codeBzip2:  {name: "bzip2", encoder: newBzip2, open: openBzip2},
	codePNG:    {name: "PNG", open: openPNG},
	codeZFP:    {name: "ZFP", encoder: newZFPEncoder, open: openZFP},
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
	42:         {name: "ProDM"},
	45:         {name: "CAESAR"},
}

// aliases are further names to write with. ADIOS2 has no frames for Blosc's compressors alone.
var aliases = []kind{
	{name: "zstd", encoder: bloscWith(blosc.Zstd)},
	{name: "lz4", encoder: bloscWith(blosc.LZ4)},
	{name: "zlib", encoder: bloscWith(blosc.Zlib)},
	{name: "none", encoder: newPlain},
}

// errRaw is how an Encoder declines a block.
var errRaw = errors.New("the block is stored as it is")

// find returns the built-in operator of that name, in any letter case.
func find(name string) (kind, bool) {
	all := slices.Concat(slices.Collect(maps.Values(kinds)), aliases)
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
		name, _ = parameters.Text(pluginName)
		if name == "" {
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
	if err := cmp.Or(parameters.check(), err); err != nil {
		return nil, fmt.Errorf("operator %s: %w", k.name, err)
	}
	return encoder, nil
}

// codeOf returns the code that a frame starts with.
func codeOf(frame lazy.Bytes) (byte, error) {
	head, err := frame.At(0, headSize, new([]byte))
	if err != nil {
		return 0, err
	}
	return head[0], nil
}

// kindOf returns the operator that made a frame.
func kindOf(frame lazy.Bytes) (kind, error) {
	code, err := codeOf(frame)
	if err != nil {
		return kind{}, err
	}
	k, known := kinds[code]
	if !known {
		return k, errs.Unsupported("the data went through an operator with the unknown code %d", code)
	}
	return k, nil
}

// Name returns what ADIOS2 calls the operator that made a frame, even one that paso lacks.
func Name(frame lazy.Bytes) (string, error) {
	k, err := kindOf(frame)
	return strings.ToLower(k.name), err
}

// Exact reports whether a frame is known to give back the very values that went into it.
func Exact(frame lazy.Bytes) (bool, error) {
	code, err := codeOf(frame)
	return err == nil && slices.Contains([]byte{codeBlosc, codeBzip2, codePNG, codeNone}, code), err
}

// Open checks a frame against the array that it is to fill.
func Open(frame lazy.Bytes, a Array) (Decoder, error) {
	k, err := kindOf(frame)
	switch {
	case err != nil:
		return nil, err
	case k.open == nil:
		return nil, errs.Unsupported("the data went through the operator %s, which paso lacks", k.name)
	}
	return k.open(frame, a)
}
