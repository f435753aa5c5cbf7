package operator_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/operator"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "paso")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	sim := engine.DeclareIO("sim")
	u, err := engine.DefineVariable[float64](sim, "u", engine.Shape(100, 100), engine.Compressed(operator.Zstd()))
	check(err)
	w, err := sim.Open(ctx, filepath.Join(dir, "run.bp"), engine.Write)
	check(err)
	field := make([]float64, 100*100)
	field[7] = 1.5
	check(u.Put(w, field))
	check(w.Close(ctx))

	cells, _, err := engine.Load[float64](ctx, w.Name(), "u")
	check(err)
	fmt.Println(cells[6:9])
	// Output: [0 1.5 0]
}

func ExampleParse() {
	fmt.Println(operator.Parse("zfp:accuracy=1e-3"))
	// Output: {zfp map[accuracy:1e-3]} <nil>
}

type verbatim struct{}

func (verbatim) Encode(dst, src []byte, _ operator.Block, _ map[string]string) ([]byte, error) {
	return append(dst, src...), nil
}

func (verbatim) Decode(dst, src []byte, _ operator.Block) error {
	copy(dst, src)
	return nil
}

var registered = operator.Register("Verbatim", verbatim{})

func TestANameHasOneOperator(t *testing.T) {
	assert.NoError(t, registered)
	for _, name := range []string{"verbatim", "ZSTD", "sz", "", " x"} {
		assert.ErrorIs(t, operator.Register(name, verbatim{}), engine.ErrInvalid, name)
	}
	assert.NoError(t, operator.Operator{Name: "VERBATIM"}.Check())
	assert.NoError(t, operator.Operator{Name: "plugin"}.With("pluginname", "verbatim").Check())
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	first := operator.Zstd().With("clevel", "1")
	assert.Equal(t, map[string]string{"CLevel": "9"}, first.With("CLevel", "9").Parameters)
	assert.Equal(t, map[string]string{"clevel": "1"}, first.Parameters)
}
