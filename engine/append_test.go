package engine_test

import (
	"bytes"
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
)

func TestAppendKeepsJustTheStepsAskedFor(t *testing.T) {
	whole := diskWith(t, []int{0, 1})
	diskWrite(t, whole, engine.Append, []int{2, 3})
	diskWrite(t, whole, engine.Append, []int{4, 5})
	for i, kept := range []int{0, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 6, 6} {
		t.Run(strconv.Itoa(i-8), func(t *testing.T) {
			files := whole.Kill()
			w := diskOpen(t, files, engine.Append, nil, engine.AppendAfterSteps(i-8))
			require.Equal(t, kept, w.CurrentStep())
			require.LessOrEqual(t, len(diskBytes(t, files, "data.0")), len(diskBytes(t, whole, "data.0"))*kept/6)
			extra, err := engine.DefineVariable[string](w.io, "extra")
			require.NoError(t, err)
			require.NoError(t, errors.Join(w.begin(50), extra.PutValue(w.Engine, "new"), w.EndStep(w.ctx), w.Close(w.ctx)))
			diskHas(t, files, append(diskRange(0, kept), 50))
			steps, err := apiInquire[string](t, apiOpen(t, diskIO(files), diskPath, engine.ReadRandomAccess), "extra").Steps()
			require.NoError(t, err)
			require.Equal(t, []int{kept}, steps)
		})
	}
}

// diskRefusesAppend returns the error of an Append that must change nothing.
func diskRefusesAppend(t *testing.T, files *vfstest.FS) error {
	t.Helper()
	before := files.Kill()
	_, err := diskTryOpen(t, files, diskPath, engine.Append)
	require.ErrorIs(t, err, engine.ErrDamaged)
	for _, name := range diskFiles {
		require.Equal(t, diskBytes(t, before, name), diskBytes(t, files, name), name)
	}
	return err
}

func TestAppendToACutDatasetSaysWhatToKeep(t *testing.T) {
	for _, name := range []string{"md.idx", "md.0", "data.0"} {
		files := diskWith(t, diskRange(0, 3))
		diskEdit(t, files, name, func(b []byte) []byte { return b[:len(b)-10] })
		require.ErrorContains(t, diskRefusesAppend(t, files), "AppendAfterSteps=2")
		diskWrite(t, files, engine.Append, []int{9}, engine.AppendAfterSteps(2))
		diskHas(t, files, []int{0, 1, 9})
	}
}

func TestAppendNeverCutsFormatsThatStepsNeed(t *testing.T) {
	files := diskWith(t, []int{0})
	size := len(diskBytes(t, files, "mmd.0"))
	w := diskOpen(t, files, engine.Append, nil)
	extra, err := engine.DefineVariable[string](w.io, "extra")
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.begin(1), extra.PutValue(w.Engine, "new"), w.EndStep(w.ctx), w.Close(w.ctx)))
	diskWrite(t, files, engine.Append, []int{2})
	// The length of step 1's format now reaches past the end, as that of a torn one does.
	diskEdit(t, files, "mmd.0", diskFlip(size+10, 1))
	require.ErrorContains(t, diskRefusesAppend(t, files), "mmd.0")
}

func TestAppendKeepsTheTypeOfAVariable(t *testing.T) {
	io := diskIO(diskWith(t, []int{0}))
	mark, err := engine.DefineVariable[float32](io, "mark")
	require.NoError(t, err)
	w, err := io.Open(t.Context(), diskPath, engine.Append)
	require.NoError(t, err)
	require.ErrorIs(t, mark.PutValue(w, 1), engine.ErrInvalid)
	require.NoError(t, w.Abandon(t.Context()))
}

func TestAppendDropsADamagedFormatThatNoKeptStepNeeds(t *testing.T) {
	whole := diskWith(t, []int{1})
	w := diskOpen(t, whole, engine.Append, nil)
	extra := apiDefine[string](t, w.io, "extra")
	require.NoError(t, errors.Join(w.begin(2), extra.PutValue(w.Engine, "new"), w.EndStep(w.ctx), w.Close(w.ctx)))
	at := bytes.Index(diskBytes(t, whole, "mmd.0"), []byte("extra"))
	diskWrite(t, whole, engine.Append, []int{3})
	diskEdit(t, whole, "mmd.0", diskFlip(at, 1))

	files := whole.Kill()
	diskWrite(t, files, engine.Append, []int{4}, engine.AppendAfterSteps(1))
	diskHas(t, files, []int{1, 4})

	diskWrite(t, whole, engine.Append, []int{4}) // step 1 stays, so its format must, for whoever can mend it
	diskEdit(t, whole, "mmd.0", diskFlip(at, 1))
	diskHas(t, whole, []int{1, 2, 3, 4})
}
