package compress

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
)

// A plugin's frame names it. ADIOS2 asks for PluginName and PluginLibrary; paso
// adds RawSize, the size of the block in decimal.
//
//	byte  size  field
//	4     1     the number of parameters
//	5           for each, its name and its value: a length of 1 byte, and the text
//	            what the plugin made of the block
const (
	pluginName    = "PluginName"
	pluginLibrary = "PluginLibrary"
	pluginRawSize = "RawSize"
)

// Plugin is an operator of the user's. It works on whole blocks.
type Plugin struct {
	Encode func(dst, src []byte, a Array, parameters map[string]string) ([]byte, error)
	Decode func(dst, src []byte, a Array) error
}

var plugins sync.Map // of Plugin, by lower-case name

func Register(name string, p Plugin) error {
	if name == "" || len(name) > math.MaxUint8 || strings.TrimSpace(name) != name {
		return errs.Invalid("an operator's name has 1 to 255 bytes and no space at its ends, unlike %.80q", name)
	}
	if _, builtIn := find(name); !builtIn {
		if _, taken := plugins.LoadOrStore(strings.ToLower(name), p); !taken {
			return nil
		}
	}
	return errs.Invalid("there is an operator %q already", name)
}

func findPlugin(name string) (Plugin, bool) {
	p, _ := plugins.Load(strings.ToLower(name))
	plugin, ok := p.(Plugin)
	return plugin, ok
}

type pluginEncoder struct {
	plugin     Plugin
	name       string
	parameters map[string]string
}

func (pluginEncoder) Traits() Traits                  { return Traits{MayEnlarge: true} }
func (pluginEncoder) Accepts(element.Type, int) error { return nil }

func (e pluginEncoder) Encode(out *Output, block lazy.Bytes, a Array, _ int) error {
	src, err := block.At(0, block.Size, new([]byte))
	if err != nil {
		return err
	}
	encoded, err := e.plugin.Encode(out.Take(block.Size)[:0], src, a, e.parameters)
	if err != nil {
		return fmt.Errorf("operator %s: %w", e.name, err)
	}
	head := appendParameters(appendHead(nil, codePlugin), pluginLibrary, "paso", pluginName, e.name, pluginRawSize, strconv.Itoa(block.Size))
	out.Append(head, encoded)
	// Only decoding tells whether a plugin is lossy. One that cannot decode here, for want of a key, is taken to be exact.
	decoded := make([]byte, len(src))
	if e.plugin.Decode(decoded, encoded, a) == nil && !bytes.Equal(decoded, src) {
		out.loss = e.setting()
	}
	return nil
}

// setting has the plugin's name and those of its parameters that are numbers. The others may be secrets.
func (e pluginEncoder) setting() string {
	var numbers []string
	for _, key := range slices.Sorted(maps.Keys(e.parameters)) {
		if _, err := strconv.ParseFloat(e.parameters[key], 64); err == nil {
			numbers = append(numbers, key+"="+e.parameters[key])
		}
	}
	if len(numbers) == 0 {
		return e.name
	}
	return e.name + ":" + strings.Join(numbers, ",")
}

func openPlugin(frame lazy.Bytes, a Array) (Decoder, error) {
	r := fields{frame: frame, at: headSize}
	parameters := r.parameters()
	if r.err != nil {
		return nil, r.err
	}
	if size, ok := parameters[pluginRawSize]; ok && size != strconv.Itoa(a.Size()) {
		return nil, errs.Damaged("the operator's frame claims %q bytes, and the block's cells take %d", size, a.Size())
	}
	name := parameters[pluginName]
	plugin, ok := findPlugin(name)
	if !ok {
		return nil, errs.Unsupported("the data went through the operator %q, a plugin that this program has not registered", name)
	}
	return whole{a.Size(), func(dst []byte) error {
		src, err := frame.At(r.at, frame.Size-r.at, new([]byte))
		if err != nil {
			return err
		}
		if err := plugin.Decode(dst, src, a); err != nil {
			return fmt.Errorf("operator %s: %w", name, err)
		}
		return nil
	}}, nil
}
