package engine

import (
	"context"
	"os"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bp5"
	"github.com/paso/paso/engine/internal/inline"
	"github.com/paso/paso/engine/internal/lattice"
	"github.com/paso/paso/engine/internal/null"
	"github.com/paso/paso/engine/internal/sst"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/latfile"
)

const defaultEngine = "File"

// backends has every engine that SetEngine knows.
var backends = map[string]backend.Backend{
	"BP5":        bp5.Backend,
	"BPFile":     bp5.Backend,
	"File":       {Create: createFile, Open: openFile},
	"FileStream": bp5.Backend,
	"Inline":     inline.Backend,
	"SST":        sst.Backend,
	"ILDG":       lattice.Backend(latfile.ILDG),
	"MILC":       lattice.Backend(latfile.MILC),
	"NERSC":      lattice.Backend(latfile.NERSC),
	"openQCD":    lattice.Backend(latfile.OpenQCD),
	"Raw":        lattice.Backend(latfile.Raw),
	"SciDAC":     lattice.Backend(latfile.SciDAC),
	"Null":       null.Backend,
}

// createFile writes BP5, unless the path's extension is that of a lattice format.
func createFile(ctx context.Context, request backend.Request) (backend.Sink, error) {
	if format := lattice.FormatOf(request.Path); format != "" {
		return lattice.Backend(format).Create(ctx, request)
	}
	return bp5.Backend.Create(ctx, request)
}

// openFile reads BP5, unless rank 0 finds a plain file.
func openFile(ctx context.Context, request backend.Request) (backend.Source, error) {
	plain, err := request.Team.Round(ctx, team.Report{Call: "Open"}, func([][]byte) ([]byte, error) {
		if f, err := request.FS.Open(request.Path, os.O_RDONLY); err == nil {
			return []byte("a plain file"), f.Close()
		}
		return nil, nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(plain) > 0:
		return lattice.Backend(latfile.NERSC).Open(ctx, request)
	}
	return bp5.Backend.Open(ctx, request)
}
