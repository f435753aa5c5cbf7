package main

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/campaign/damage"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/internal/testing/vfstest/mount"
	"github.com/paso/paso/selection"
)

// meter counts bytes, and refuses more than a small dataset can have to show.
type meter struct{ bytes int }

const meterLimit = 256 << 20

func (m *meter) Write(b []byte) (int, error) {
	if m.bytes += len(b); m.bytes > meterLimit {
		return 0, io.ErrShortWrite
	}
	return len(b), nil
}

func TestAnAlmostEmptyShapeIsNotDumped(t *testing.T) {
	path, sim := filepath.Join(t.TempDir(), "sparse.bp"), engine.DeclareIO("sim")
	u, err := engine.DefineVariable[int32](sim, "u", engine.Shape(1<<50), engine.Block(selection.All(2)))
	require.NoError(t, err)
	w, err := sim.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	require.NoError(t, errors.Join(u.Put(w, []int32{7, 8}), w.Close(t.Context())))
	for _, form := range []string{"-l", "-t", "--json"} {
		got := bpls(t, "-d", form, path)
		require.Equal(t, exitFailed, got.status)
		require.Contains(t, got.stderr, `variable "u": only 2 of the 1125899906842624 cells`)
	}
	require.Contains(t, succeeds(t, "-dD", path), "7 8")
	require.Contains(t, succeeds(t, "-d", "-c", "4", path), "7 8 0 0")
}

func TestDamageCampaign(t *testing.T) {
	var tally damage.Tally
	forms := [][]string{{"-lad"}, {"-ladD"}, {"-tlad"}, {"-lad", "--json"}}
	for _, d := range damage.Stock(t) {
		list := func(files *vfstest.FS, form []string) (status int, err error) {
			var stdout meter
			var stderr bytes.Buffer
			path, unmount := mount.Path(files, d.Path)
			defer unmount()
			status = run(t.Context(), append([]string{path}, form...), &stdout, &stderr)
			switch {
			case stdout.bytes > meterLimit:
				err = errors.New("the output has no end")
			case status != 0 && stderr.Len() == 0:
				err = errors.New("it failed without a word")
			}
			return status, err
		}
		usual := make([]int, len(forms)) // which is not 0 where paso lacks the operator
		for i, form := range forms {
			var err error
			usual[i], err = list(d.With(t, damage.Case{}), form)
			require.NoError(t, err)
		}
		tally.Run(t, d, d.Cases(campaign.Size(5, 250)), func(c damage.Case, files *vfstest.FS) (bool, error) {
			i := (c.At + int(c.Bits)) % len(forms)
			status, err := list(files, forms[i])
			return status != usual[i], err
		})
	}
	tally.Report(t)
}
