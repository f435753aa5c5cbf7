package engine_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/operator"
)

// lossCoarse is a lossy plugin, which clears the low 6 bytes of each float64.
type lossCoarse struct{}

func (lossCoarse) Encode(dst, src []byte, _ operator.Block, _ map[string]string) ([]byte, error) {
	for cell := range slices.Chunk(src, 8) {
		dst = append(dst, cell[6:]...)
	}
	return dst, nil
}

func (lossCoarse) Decode(dst, src []byte, _ operator.Block) error {
	clear(dst)
	for i := range len(src) / 2 {
		copy(dst[8*i+6:], src[2*i:][:2])
	}
	return nil
}

var errLossRegister = operator.Register("coarse", lossCoarse{})

// lossFile has a field of several ZFP segments, of which the first has the least value and the last the greatest.
func lossFile(t *testing.T, io *engine.IO, op operator.Operator) *engine.Engine {
	const rows, cols = 640, 256
	field := make([]float64, rows*cols)
	for i := range field {
		field[i] = math.Abs(math.Sin(float64(i)/7)) + float64(i)/5000
	}
	io.RemoveVariable("u")
	u := apiDefine[float64](t, io, "u", engine.Shape(rows, cols), engine.Compressed(op))
	return apiFile(t, io, 2, func(w *engine.Engine, _ int) error { return u.Put(w, field) })
}

func lossCopy(t *testing.T, r *engine.Engine, options ...engine.TaskOption) *engine.Engine {
	w := apiOpen(t, engine.DeclareIO("copy"), apiPath(t), engine.Write)
	require.NoError(t, errors.Join(engine.Copy(t.Context(), w, r, options...), w.Close(t.Context())))
	return apiOpen(t, engine.DeclareIO("analysis"), w.Name(), engine.ReadRandomAccess)
}

// lossIs demands the attribute of "u", and that its min and max are those of its stored values.
func lossIs(t *testing.T, r *engine.Engine, want string) {
	t.Helper()
	got, err := engine.InquireAttribute[string](r, "u/"+operator.LossAttribute, engine.AtStep(0))
	if want == "" {
		require.ErrorIs(t, err, engine.ErrNotFound)
	}
	assert.Equal(t, want, got)
	stored := apiRead[float64](t, r, "u")
	assert.Equal(t, []float64{slices.Min(stored), slices.Max(stored)}, apiMinMax(t, apiInquire[float64](t, r, "u")))
}

func TestLossyBlocksSaySoAndHaveTheRangeOfTheirStoredValues(t *testing.T) {
	require.NoError(t, errLossRegister)
	for want, op := range map[string]operator.Operator{
		"zfp:rate=2":       operator.ZFPRate(2),
		"zfp:accuracy=0.1": operator.ZFPAccuracy(0.1),
		"zfp:precision=8":  operator.ZFPPrecision(8),
		"coarse:bits=16":   operator.Operator{Name: "coarse"}.With("bits", "16").With("key", "secret"),
		"":                 operatorInvert,
	} {
		r := lossFile(t, engine.DeclareIO("sim"), op)
		lossIs(t, r, want)
		lossIs(t, lossCopy(t, r, engine.OnlySteps(1, 1, 1)), want)
		lossIs(t, lossCopy(t, r, engine.CompressWith(operator.None())), want)
	}
}

func TestLossesAddUpOverCopies(t *testing.T) {
	r := lossCopy(t, lossFile(t, engine.DeclareIO("sim"), operator.None()), engine.CompressWith(operator.ZFPRate(4)))
	lossIs(t, r, "zfp:rate=4")
	lossIs(t, lossCopy(t, r, engine.CompressWith(operator.ZFPAccuracy(0.5))), "zfp:rate=4; zfp:accuracy=0.5")
}

func TestDecodingAnotherWritersLossyBlockRecordsTheLoss(t *testing.T) {
	noAttributes := engine.OnlyAttributes(func(string) bool { return false })
	unmarked := lossCopy(t, lossFile(t, engine.DeclareIO("sim"), operator.ZFPRate(2)), noAttributes)
	lossIs(t, unmarked, "")
	lossIs(t, lossCopy(t, unmarked, engine.CompressWith(operator.Zstd())), "zfp:rate=2")
}

func TestLossStaysWithItsDataset(t *testing.T) {
	io := engine.DeclareIO("sim")
	lossFile(t, io, operator.ZFPRate(2))
	lossIs(t, lossFile(t, io, operator.Zstd()), "")
}
