package release

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/transport"
)

var write = flag.Bool("write", false, "write the datasets that testdata lacks; none is overwritten")

func TestKeptDatasets(t *testing.T) {
	for _, s := range samples {
		t.Run(s.path, func(t *testing.T) {
			kept := filepath.Join("testdata", s.path)
			if _, err := os.Lstat(kept); *write && errors.Is(err, fs.ErrNotExist) {
				s.create(t, kept)
			}
			if filepath.Ext(kept) == ".zip" {
				kept = unzipped(t, kept)
			}
			s.check(t, kept)
			for file, mark := range s.marks {
				stored, err := os.ReadFile(filepath.Join(kept, file))
				require.NoError(t, err)
				assert.True(t, bytes.Contains(stored, []byte(mark)), "%s lacks %q", file, mark)
			}
			if filepath.Ext(kept) != ".bp" {
				return // a lattice file has one step
			}
			longer := filepath.Join(t.TempDir(), "longer.bp")
			require.NoError(t, os.CopyFS(longer, os.DirFS(kept)))
			steps, ranks := len(s.ranks), s.ranks[len(s.ranks)-1]
			s.ranks = append(slices.Clip(s.ranks), ranks)
			s.unfinished = false
			s.abandoned = false
			s.write(t, longer, engine.Append, steps, steps+1, nil)
			s.check(t, longer)
		})
	}
}

func TestEveryKeptDatasetHasASample(t *testing.T) {
	kept, err := fs.Glob(os.DirFS("testdata"), "v*/*")
	require.NoError(t, err)
	var described []string
	for _, s := range samples {
		described = append(described, s.path)
	}
	assert.ElementsMatch(t, kept, described)
}

func unzipped(t *testing.T, path string) string {
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	plain := filepath.Join(t.TempDir(), "plain.bp")
	require.NoError(t, errors.Join(os.CopyFS(plain, archive), archive.Close()))
	return plain
}

func (s sample) declare(more ...engine.Option) (*engine.IO, error) {
	io := engine.DeclareIO("sample", slices.Concat(s.both, more)...)
	return io, io.SetEngine(cmp.Or(s.engine, "File"))
}

func (s sample) create(t *testing.T, path string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	if filepath.Ext(path) == ".zip" {
		var archive bytes.Buffer
		plain, z := filepath.Join(t.TempDir(), "plain.bp"), zip.NewWriter(&archive)
		s.create(t, plain)
		require.NoError(t, errors.Join(z.AddFS(os.DirFS(plain)), z.Close()))
		writeText(t, path, archive.String())
		return
	}
	if s.unfinished && !s.abandoned {
		// A copy that is taken before Close is what a kill would leave.
		live := filepath.Join(t.TempDir(), "live.bp")
		s.write(t, live, engine.Write, 0, len(s.ranks), func() error { return os.CopyFS(path, os.DirFS(live)) })
		return
	}
	mode, first := engine.Write, 0
	for end := 1; end <= len(s.ranks); end++ {
		if end == len(s.ranks) || s.ranks[end] != s.ranks[first] {
			s.write(t, path, mode, first, end, nil)
			mode, first = engine.Append, end
		}
	}
}

// write writes the steps from first up to end, which have one number of ranks.
func (s sample) write(t *testing.T, path string, mode engine.Mode, first, end int, beforeClose func() error) {
	require.NoError(t, transport.Run(t.Context(), s.ranks[first], func(ctx context.Context, comm transport.Comm) error {
		io, err := s.declare(engine.Ranks(comm))
		if err != nil {
			return err
		}
		w, err := io.Open(ctx, path, mode, s.writing...)
		if err != nil {
			return err
		}
		for step := first; step < end && err == nil; step++ {
			err = errors.Join(w.BeginStep(ctx), s.content.put(writer{w, io, step, comm.Rank(), comm.Size()}), w.EndStep(ctx))
		}
		if err == nil && beforeClose != nil {
			err = beforeClose()
		}
		if s.abandoned {
			return errors.Join(err, w.Abandon(ctx))
		}
		return errors.Join(err, w.Close(ctx))
	}))
}

func (s sample) check(t *testing.T, path string) {
	ctx := t.Context()
	io, err := s.declare()
	require.NoError(t, err)

	report, err := io.Verify(ctx, path)
	require.NoError(t, err)
	assert.Empty(t, report.Damage)
	assert.Equal(t, len(s.ranks), report.Steps)
	assert.Equal(t, s.unfinished, report.Dataset.Unfinished)
	if s.unchecked {
		assert.Len(t, report.Unchecked, len(s.ranks))
	} else {
		assert.Empty(t, report.Unchecked)
	}

	r, err := io.Open(ctx, path, engine.Read)
	require.NoError(t, err)
	defer func() { assert.NoError(t, r.Close(ctx)) }()
	for step, ranks := range s.ranks {
		require.NoError(t, r.BeginStep(ctx))
		s.content.check(t, reader{r, step, ranks})
		require.NoError(t, r.EndStep(ctx))
	}
	if s.abandoned {
		assert.ErrorIs(t, r.BeginStep(ctx), engine.ErrWriterDied)
	}
	if !s.unfinished {
		assert.ErrorIs(t, r.BeginStep(ctx), engine.ErrEndOfStream)
	}
}
