package engine_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/operator"
)

// operatorJudges has each build of ADIOS2 with the operators that it can read. That of 2.12 has no Blosc.
func operatorJudges(t *testing.T, test func(t *testing.T, judge stock.Judge, op operator.Operator)) {
	for _, op := range operatorsAll {
		prefixes := []func(testing.TB) string{testenv.ADIOS211, testenv.ADIOS2}
		switch op.Name {
		case "invert":
			continue
		case "zstd", "lz4", "zlib":
			prefixes = prefixes[:1]
		}
		for i, prefix := range prefixes {
			t.Run(fmt.Sprint(op, " 2.", 11+i), func(t *testing.T) { test(t, stock.At(t, prefix(t)), op) })
		}
	}
}

func TestStockReadsEveryOperator(t *testing.T) {
	operatorJudges(t, func(t *testing.T, judge stock.Judge, op operator.Operator) {
		counts := [][]int{{41, 50, 70}, {0, 50, 70}, {1, 1, 1}, {1, 2, 9}}
		io := engine.DeclareIO("sim")
		u := apiDefine[float64](t, io, "u", engine.LocalArray(1, 1, 1), engine.Compressed(op))
		r := apiFile(t, io, 2, func(w *engine.Engine, step int) (err error) {
			for _, count := range counts {
				box := selection.All(count...)
				err = errors.Join(err, u.Put(w, operatorField(step, box.Size()), engine.In(box)))
			}
			return err
		})
		for step, got := range judge.Read(t, r.Name()).Steps {
			require.Len(t, got.Variables[0].Blocks, len(counts))
			for i, block := range got.Variables[0].Blocks {
				cells := raw.Slice[float64](block.Data)
				operatorClose(t, op, operatorField(step, selection.All(counts[i]...).Size()), cells)
				deviceSame(t, cells, apiRead[float64](t, r, "u", engine.AtStep(step), engine.BlockID(i)))
			}
		}
	})
}

func TestStockReadsCompressedHistories(t *testing.T) {
	operatorJudges(t, func(t *testing.T, judge stock.Judge, op operator.Operator) {
		if op.Name == "zfp" {
			op = operator.ZFPAccuracy(0) // so nothing may change
		}
		for seed := range uint64(2) {
			h := history.Generate(seed+uint64(len(op.Name)), history.Options{ForStock: true, ColumnMajor: seed == 1})
			plain, packed := apiPath(t), apiPath(t)
			require.NoError(t, play.Write(t.Context(), play.NewIO(h), plain, engine.Write, h, 0))
			w, r := apiOpen(t, play.NewIO(h), packed, engine.Write), apiOpen(t, engine.DeclareIO("in"), plain, engine.ReadRandomAccess)
			require.NoError(t, errors.Join(engine.Copy(t.Context(), w, r, engine.CompressWith(op)), w.Close(t.Context())))
			require.NoError(t, stock.Diff(h, judge.Read(t, packed)))
		}
	})
}

func TestPicturesThatStockWrote(t *testing.T) {
	const script = `
import sys, adios2, numpy
adios = adios2.Adios()
io = adios.declare_io("w")
png = adios.define_operator("png", "png")
with adios2.Stream(io, sys.argv[1], "w") as s:
    for colour, channels in (("GRAY", 1), ("GRAY_ALPHA", 2), ("RGB", 3), ("RGBA", 4)):
        for bits in (8, 16):
            shape = [50, 60, channels * bits // 8]
            a = (numpy.arange(numpy.prod(shape)) // 7 % 251).astype("u1").reshape(shape)
            v = io.define_variable(f"{colour}{bits}", a, shape, [0, 0, 0], shape)
            v.add_operation(png, {"color_type": "PNG_COLOR_TYPE_" + colour, "bit_depth": str(bits)})
            s.write(v, a)
`
	path := apiPath(t)
	out, err := exec.CommandContext(t.Context(), filepath.Join(testenv.ADIOS2(t), "bin", "python"), "-c", script, path).CombinedOutput()
	require.NoError(t, err, "%s", out)
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	pictures, err := r.Variables()
	require.NoError(t, err)
	require.Len(t, pictures, 8)
	for _, picture := range pictures {
		want := make([]uint8, selection.All(picture.Shape...).Size())
		for i := range want {
			want[i] = uint8(i / 7 % 251)
		}
		codecSame(t, want, apiRead[uint8](t, r, picture.Name), picture.Name)
	}
}
