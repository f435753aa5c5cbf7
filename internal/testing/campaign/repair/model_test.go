// Package repair_test damages datasets in every place, and holds what Repair saves against a model of what it must.
package repair_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/bpblocks"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/variable"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// harm is damage to the bytes from one place to another of a file. It cuts or deletes the file, or flips bits.
type harm struct {
	file     string
	from, to int
	flip     byte
	deletes  bool
}

// need is bytes that a variable cannot do without, or with no name a whole step.
type need struct {
	file     string
	from, to int
	step     int
	variable string
}

// subject is a sound dataset, and what its steps need.
type subject struct {
	path, out string
	want      history.History
	files     map[string][]byte
	needs     []need
}

func newSubject(t *testing.T, write func(path string)) *subject {
	t.Helper()
	dir := t.TempDir()
	s := &subject{path: filepath.Join(dir, "in.bp"), out: filepath.Join(dir, "out.bp"), files: map[string][]byte{}}
	write(s.path)
	entries, err := os.ReadDir(s.path)
	require.NoError(t, err)
	for _, entry := range entries {
		if entry.Name() != "profiling.json" {
			s.files[entry.Name()], err = os.ReadFile(filepath.Join(s.path, entry.Name()))
			require.NoError(t, err)
		}
	}
	// A copy is the measure, since BP5 has no place for some of what BP4 says.
	r, err := engine.DeclareIO("in").Open(t.Context(), s.path, engine.ReadRandomAccess)
	require.NoError(t, err)
	w, err := play.NewIO(history.History{ColumnMajor: r.Dataset().ColumnMajor}).Open(t.Context(), s.out, engine.Write)
	require.NoError(t, err)
	require.NoError(t, engine.Copy(t.Context(), w, r))
	require.NoError(t, w.Close(t.Context()))
	require.NoError(t, r.Close(t.Context()))
	s.want = s.read(t)
	if s.files["mmd.0"] != nil {
		s.listNeeds(t)
	}
	return s
}

func (s *subject) read(t *testing.T) history.History {
	t.Helper()
	h, err := play.Read(t.Context(), engine.DeclareIO("out"), s.out, engine.ReadRandomAccess)
	require.NoError(t, err)
	return h
}

// listNeeds goes by the sound md.idx of a BP5 dataset.
func (s *subject) listNeeds(t *testing.T) {
	t.Helper()
	var index bpformat.Index
	var formats bpformat.Formats
	header, entries := bpformat.Header(s.files["md.idx"]), s.files["mmd.0"]
	require.NoError(t, index.Extend(s.files["md.idx"][bpformat.HeaderSize:]))
	_, err := formats.Load(entries)
	require.NoError(t, err)
	for n := range index.Len() {
		entry := index.Entry(n)
		position, size := entry.Extent()
		s.needs = append(s.needs, need{"md.0", position, position + size, n, ""})
		extent, err := bpformat.DecodeExtent(&header, &entry, s.files["md.0"][position:])
		require.NoError(t, err)
		list, err := extent.Variables(nil)
		require.NoError(t, err)
		for _, record := range list {
			at := bytes.Index(entries, record[:ffs.IDSize]) + ffs.IDSize
			description, err := ffs.Trim(entries[at:])
			require.NoError(t, err)
			s.needs = append(s.needs, need{"mmd.0", at, at + len(description), n, ""})
		}
		records, err := formats.Records(list, false)
		require.NoError(t, err)
		var v bpblocks.Variable
		for _, name := range records.Names() {
			_, err := records.Variable(name, v.Destination())
			require.NoError(t, err)
			for _, b := range v.Blocks {
				if file, at, _ := entry.Locate(b.Writer, max(b.Location, 0)); b.Size > 0 {
					s.needs = append(s.needs, need{fmt.Sprint("data.", file), at, at + b.Size + extent.Seal.TableSize(b.Size), n, name})
				}
			}
		}
	}
}

// hit returns the variables of a step that some harm reaches, and "" for the whole step.
func (s *subject) hit(step int, harms ...harm) (names []string) {
	for _, h := range harms {
		for _, n := range s.needs {
			if n.step == step && n.file == h.file && n.from < h.to && h.from < n.to {
				names = append(names, n.variable)
			}
		}
	}
	return names
}

// harms returns the deletion of a file, and cuts and flips: all in a long run, else so many.
func (s *subject) harms(file string, some int) []harm {
	size, random := len(s.files[file]), rand.New(rand.NewPCG(campaign.Seed(), uint64(len(s.files[file]))))
	all := []harm{{file: file, to: size, deletes: true}, {file: file, to: size}}
	for _, at := range random.Perm(size)[:campaign.Size(min(some, size), size)] {
		flip := []byte{1 << random.IntN(8), 0xff}[random.IntN(2)]
		all = append(all, harm{file: file, from: at, to: size}, harm{file: file, from: at, to: at + 1, flip: flip})
	}
	return all
}

// repair harms the dataset, repairs it and mends it again. It returns what was saved.
func (s *subject) repair(t *testing.T, partial bool, harms ...harm) (engine.RepairReport, history.History) {
	t.Helper()
	for _, h := range harms {
		path, data := filepath.Join(s.path, h.file), slices.Clone(s.files[h.file])
		for i := h.from; i < h.to; i++ {
			data[i] ^= h.flip
		}
		if h.flip == 0 {
			data = data[:h.from]
		}
		require.NoError(t, os.WriteFile(path, data, 0o644))
		if h.deletes {
			require.NoError(t, os.Remove(path))
		}
		defer func() { require.NoError(t, os.WriteFile(path, s.files[h.file], 0o644)) }()
	}
	require.NoError(t, os.RemoveAll(s.out))
	var option engine.TaskOption
	if partial {
		option = engine.KeepPartialSteps()
	}
	report, err := play.NewIO(s.want).Repair(t.Context(), s.path, s.out, option)
	if err != nil {
		if !slices.ContainsFunc(harms, func(h harm) bool { return h.deletes && h.file == "md.0" }) {
			require.ErrorIs(t, err, engine.ErrDamaged, "%+v", harms)
		}
		require.NoDirExists(t, s.out)
		return report, history.History{}
	}
	return report, s.read(t)
}

func kept(report engine.RepairReport, step int) bool {
	return step < len(report.Steps) && report.Steps[step].New >= 0
}

// checkKept holds a kept step against the one that was written, less what the report says that it lacks.
func (s *subject) checkKept(report engine.RepairReport, got history.History, n int) error {
	result := report.Steps[n]
	want := history.Step{Variables: slices.DeleteFunc(slices.Clone(s.want.Steps[n].Variables), func(v history.Variable) bool {
		return slices.ContainsFunc(result.Damage, func(d engine.Damage) bool { return d.Variable == v.Name })
	})}
	step := history.Step{Variables: got.Steps[result.New].Variables}
	if !slices.ContainsFunc(report.Steps[:n+1], func(s engine.RepairedStep) bool { return s.LostAttributes }) {
		want.Attributes, step.Attributes = s.want.Attributes(n), got.Attributes(result.New)
	}
	if result.New == len(got.Steps)-1 { // which takes those that dropped steps after it defined
		step.Attributes = slices.DeleteFunc(step.Attributes, func(a variable.Attribute) bool {
			return !slices.ContainsFunc(want.Attributes, func(b variable.Attribute) bool { return a.Name == b.Name })
		})
	}
	return history.History{Steps: []history.Step{want}}.Diff(history.History{Steps: []history.Step{step}})
}
