package operator

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/variable"
)

// Block describes the cells that a [Plugin] is given. It has at least one.
type Block struct {
	Type variable.Type
	// Count has the extents, the fastest axis last.
	Count []int
}

// Plugin is an operator of your own. Several goroutines call it at once. It must
// neither change src nor keep its arguments.
type Plugin interface {
	// Encode appends the stored form of a block's cells to dst, and returns the result.
	// The parameters are not stored: put there whatever Decode needs of them.
	Encode(dst, src []byte, block Block, parameters map[string]string) ([]byte, error)
	// Decode fills all of dst with the cells. A writer calls it too, to learn whether they have changed.
	Decode(dst, src []byte, block Block) error
}

// Register makes a plugin known by a name, to this program's writers and
// readers. Blocks are stored as those of ADIOS2's operator "plugin", with that
// name as PluginName, so a reader that lacks it can say which it needs.
func Register(name string, p Plugin) error {
	if p == nil {
		return errs.Invalid("operator %q is nil", name)
	}
	block := func(a compress.Array) Block { return Block{a.Type, slices.Clone(a.Count)} }
	return compress.Register(name, compress.Plugin{
		Encode: func(dst, src []byte, a compress.Array, parameters map[string]string) ([]byte, error) {
			return p.Encode(dst, src, block(a), parameters)
		},
		Decode: func(dst, src []byte, a compress.Array) error { return p.Decode(dst, src, block(a)) },
	})
}
