package compress

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/testenv"
)

// zfpStock runs testdata/zfp_stock.py on some cases.
type zfpStock struct {
	prefix, folder string
	cases          []zfpCase
}

func eachZFPStock(t *testing.T, cases []zfpCase, test func(*testing.T, zfpStock)) {
	for name, prefix := range map[string]func(testing.TB) string{"2.12": testenv.ADIOS2, "2.11": testenv.ADIOS211} {
		t.Run(name, func(t *testing.T) { test(t, zfpStock{prefix(t), t.TempDir(), cases}) })
	}
}

func (s zfpStock) path(i int, suffix string) string {
	return filepath.Join(s.folder, fmt.Sprintf("%d.bp%s", i, suffix))
}

func (s zfpStock) file(t *testing.T, i int, suffix string) []byte {
	data, err := os.ReadFile(s.path(i, suffix))
	require.NoError(t, err)
	return data
}

// frame returns a dataset's one block. The data file is filled up to
// 16 bytes, and the block's size is among the last words of the metadata.
func (s zfpStock) frame(t *testing.T, i int) []byte {
	data, metadata := s.file(t, i, "/data.0"), s.file(t, i, "/md.0")
	for at := len(metadata) - 8; ; at -= 8 {
		if size := binary.LittleEndian.Uint64(metadata[at:]); uint64(len(data))-size < 16 {
			return data[:size]
		}
	}
}

func (s zfpStock) run(t *testing.T, operation string) {
	dtypes := map[element.Type]string{element.Int32: "i4", element.Int64: "i8", element.Float32: "f4", element.Float64: "f8", element.Complex64: "c8", element.Complex128: "c16"}
	var list []map[string]any
	for i, c := range s.cases {
		require.NoError(t, os.WriteFile(s.path(i, ".in"), c.values(), 0o644))
		list = append(list, map[string]any{
			"path": s.path(i, ""), "count": c.count, "dtype": dtypes[c.element], "parameters": map[string]string{c.name: c.value},
		})
	}
	input, err := json.Marshal(list)
	require.NoError(t, err)
	command := exec.Command(filepath.Join(s.prefix, "bin", "python"), "testdata/zfp_stock.py", operation)
	command.Stdin, command.Env = bytes.NewReader(input), cxx.Loopback()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func (s zfpStock) requireSameValues(t *testing.T, i int, frame []byte) {
	got, _, err := zfpDecodeAll(lazy.InMemory(frame), s.cases[i].array(), 2)
	require.NoError(t, err, "%v", s.cases[i])
	require.True(t, bytes.Equal(s.file(t, i, ".out"), got), "%v", s.cases[i])
}

func zfpStockCases() (cases []zfpCase) {
	for _, typ := range []element.Type{element.Int32, element.Int64, element.Float32, element.Float64, element.Complex64, element.Complex128} {
		for _, count := range [][]int{{1001}, {31, 1, 22}, {11, 14, 19}, {7, 8, 11, 12}, {2, 4, 7, 8, 12}} {
			cases = append(cases, zfpCase{typ, count, "rate", "7.3"}, zfpCase{typ, count, "precision", "15"})
			if typ >= element.Float32 {
				cases = append(cases, zfpCase{typ, count, "accuracy", "1e-3"})
			}
		}
	}
	return append(cases, zfpCase{element.Float64, []int{50, 60, 70}, "accuracy", "1e-5"}, zfpCase{element.Float32, []int{5, 200, 300}, "precision", "18"})
}

func TestZFPReadsStock(t *testing.T) {
	cases := zfpStockCases()
	for _, odd := range [][2]string{
		{"accuracy", " +.5E-2 or so"}, {"accuracy", "1.d-3"}, {"accuracy", "0x.08"}, {"Accuracy", "0x1p-9"},
		{"precision", "16.9"}, {"precision", "1e1"}, {"rate", "8."}, {"backend", "serial"},
	} {
		cases = append(cases, zfpCase{element.Float64, []int{40, 40}, odd[0], odd[1]})
	}
	eachZFPStock(t, cases, func(t *testing.T, s zfpStock) {
		s.run(t, "write")
		for i := range cases {
			s.requireSameValues(t, i, s.frame(t, i))
		}
	})
}

// Each of our frames is put over the start of a longer one, in a dataset that stock wrote.
func TestStockReadsZFP(t *testing.T) {
	cases := zfpStockCases()
	eachZFPStock(t, cases, func(t *testing.T, s zfpStock) {
		roomy := zfpStock{s.prefix, s.folder, nil}
		for _, c := range cases {
			roomy.cases = append(roomy.cases, zfpCase{c.element, c.count, "rate", "18"})
		}
		roomy.run(t, "write")
		frames := make([][]byte, len(cases))
		for i, c := range cases {
			frames[i] = c.encode(t)
			data := s.file(t, i, "/data.0")
			require.Equal(t, len(frames[i]), copy(data, frames[i]), "%v", c)
			require.NoError(t, os.WriteFile(s.path(i, "/data.0"), data, 0o644))
		}
		require.True(t, bytes.HasSuffix(frames[len(cases)-1], []byte(zfpMagic)))
		s.run(t, "read")
		for i, frame := range frames {
			s.requireSameValues(t, i, frame)
		}
	})
}
