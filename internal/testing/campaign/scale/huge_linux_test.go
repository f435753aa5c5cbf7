package scale

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/operator"
)

// A huge block has rows of 16 MiB. Row i ends in i+1, and the rest is zeros, which
// take no memory until they are copied.
const rowCells = 2 << 20

// rowsOver returns the rows of a block that has over so many GiB in a long run.
func rowsOver(gib int) int { return campaign.Size(1, 64*gib+1) }

func writeHuge(path string, rows int, io *engine.IO) error {
	data := make([]float64, rows*rowCells)
	for i := range rows {
		data[(i+1)*rowCells-1] = float64(i + 1)
	}
	v := array(io, 0, rows, rowCells)
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	return errors.Join(w.BeginStep(ctx), v.Put(w, data), w.EndStep(ctx), w.Close(ctx))
}

// readHuge reads the whole block with one Get.
func readHuge(t *testing.T, path string, rows int, io *engine.IO) {
	defer debug.FreeOSMemory()
	r := must(io.Open(ctx, path, engine.Read))
	defer func() { require.NoError(t, r.Close(ctx)) }()
	require.NoError(t, r.BeginStep(ctx))
	v := must(engine.InquireVariable[float64](r, "v0"))
	require.Len(t, must(v.Blocks()), 1)
	data, err := v.Read(ctx, r, engine.In(selection.All(rows, rowCells)))
	require.NoError(t, errors.Join(err, r.EndStep(ctx)))
	for i := range rows {
		row := data[i*rowCells:][:rowCells]
		require.Equal(t, [2]float64{float64(i + 1), float64(i + 1)}, [2]float64{row[rowCells-1], sum(row)})
	}
}

// confined is OnLoopback that hands a size on, since the new process gets no flags.
func confined(t *testing.T, rows int, test func(t *testing.T, rows int)) {
	const variable = "PASO_TEST_ROWS"
	if !testenv.Confined() {
		t.Setenv(variable, strconv.Itoa(rows))
	}
	testenv.OnLoopback(t, func(t *testing.T) { test(t, must(strconv.Atoi(os.Getenv(variable)))) })
}

// stockReads checks the rows from one on, which it takes with one Get.
const stockReads = `
import sys, adios2
path, engine, first, rows = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
library = adios2.Adios()
io = library.declare_io("huge")
io.set_engine(engine)
with adios2.Stream(io, path, "r") as stream:
    stream.begin_step()
    data = stream.read("v0", [first, 0], [rows - first, 2 << 20])
    stream.end_step()
want = list(range(first + 1, rows + 1))
assert data[:, -1].tolist() == want and data.sum(axis=1).tolist() == want
`

func TestHugeBlockInAFile(t *testing.T) {
	for name, op := range map[string]operator.Operator{"plain": operator.None(), "zstd": operator.Zstd()} {
		t.Run(name, func(t *testing.T) {
			confined(t, rowsOver(4), func(t *testing.T, rows int) {
				path, io := filepath.Join(t.TempDir(), "huge.bp"), engine.DeclareIO("huge")
				require.NoError(t, io.AddOperation("v0", op))
				require.NoError(t, writeHuge(path, rows, io))
				debug.FreeOSMemory()
				readHuge(t, path, rows, engine.DeclareIO("huge"))
				// Only that release is built with Blosc.
				judge := stock.At(t, testenv.ADIOS211(t))
				judge.StartPython(t, stockReads, path, "BP5", strconv.Itoa(rows-1), strconv.Itoa(rows)).Finish()
			})
		})
	}
}

func streamIO(options ...engine.Option) *engine.IO {
	io := engine.DeclareIO("huge", options...)
	check(io.SetEngine("SST"))
	return io
}

func TestHugeBlockInAStream(t *testing.T) {
	for name, shared := range map[string]bool{"shared memory": true, "TCP": false} {
		t.Run(name, func(t *testing.T) {
			confined(t, rowsOver(4), func(t *testing.T, rows int) {
				path, written := filepath.Join(t.TempDir(), "huge"), make(chan error, 1)
				go func() { written <- writeHuge(path, rows, streamIO(engine.SharedMemory(shared))) }()
				readHuge(t, path, rows, streamIO(engine.SharedMemory(shared)))
				require.NoError(t, <-written)
			})
		})
	}
	// A reply of 2 GiB or more has a frame of another kind. The reader holds it three times.
	t.Run("to stock", func(t *testing.T) {
		confined(t, rowsOver(2), func(t *testing.T, rows int) {
			path, written := filepath.Join(t.TempDir(), "huge"), make(chan error, 1)
			reader := stock.New(t).StartPython(t, stockReads, path, "SST", "0", strconv.Itoa(rows))
			go func() { written <- writeHuge(path, rows, streamIO()) }()
			reader.Finish()
			require.NoError(t, <-written)
		})
	})
}
