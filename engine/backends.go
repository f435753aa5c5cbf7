package engine

import (
	"cmp"
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bp4"
	"github.com/paso/paso/engine/internal/backend/bp5"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/backend/inline"
	"github.com/paso/paso/engine/internal/backend/lattice"
	"github.com/paso/paso/engine/internal/backend/null"
	"github.com/paso/paso/engine/internal/backend/sst"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
)

const defaultEngine = "File"

// Readers go by what is on disk, whichever of these the engine's name says.
var (
	bpFormats = []disk.Format{bp4.BP3, bp4.BP4, bp5.Format}
	openBP    = disk.Open(nil, bpFormats...)
)

// backends has every engine, of which presets has some other names.
var backends = map[string]backend.Backend{
	"BP3":        {Create: refuseOld("BP3"), Open: openBP},
	"BP4":        {Create: refuseOld("BP4"), Open: openBP},
	"BP5":        {Create: createBP, Open: openBP},
	"BPFile":     {Create: createBP, Open: openBP},
	"File":       {Create: createFile, Open: disk.Open(lattice.Backend(qcdfile.NERSC).Open, bpFormats...)},
	"FileStream": {Create: createBP, Open: openBP},
	"Inline":     inline.Backend,
	"SST":        sst.Backend,
	"ILDG":       lattice.Backend(qcdfile.ILDG),
	"MILC":       lattice.Backend(qcdfile.MILC),
	"NERSC":      lattice.Backend(qcdfile.NERSC),
	"openQCD":    lattice.Backend(qcdfile.OpenQCD),
	"Raw":        lattice.Backend(qcdfile.Raw),
	"SciDAC":     lattice.Backend(qcdfile.SciDAC),
	"Null":       null.Backend,
}

// LatticeFormatOf returns the lattice format, such as "NERSC", that the engine "File"
// writes to a path with this extension, or "" if it writes BP5.
func LatticeFormatOf(path string) string { return string(lattice.FormatOf(path)) }

// createFile writes BP5, unless the path's extension is that of a lattice format.
func createFile(ctx context.Context, request backend.Request) (backend.Sink, error) {
	if format := lattice.FormatOf(request.Path); format != "" {
		return lattice.Backend(format).Create(ctx, request)
	}
	return createBP(ctx, request)
}

// createBP writes BP5. If it cannot, it looks whether what is at the path is why.
func createBP(ctx context.Context, request backend.Request) (backend.Sink, error) {
	sink, err := bp5.Create(ctx, request)
	if err == nil {
		return sink, nil
	}
	if files, openErr := disk.OpenFiles(disk.Place{FS: request.FS, Path: request.Path}); openErr == nil {
		err = cmp.Or(inTheWay(files, request.Append), err)
		_ = files.Close() // nothing was written
	}
	return nil, err
}

// inTheWay says why BP5 cannot be written where these files are, or returns nil.
func inTheWay(files *disk.Files, appending bool) error {
	const (
		onlyBP5 = "the dataset is %s, and paso appends only to BP5; make a BP5 copy with `paso convert`, and append to that"
		isFile  = "%s is there, whose place a BP5 directory cannot take; move it away, or choose another name"
	)
	switch isBP3 := bp4.BP3.Recognizes(files); {
	case appending && isBP3:
		return errs.Unsupported(onlyBP5, "BP3")
	case appending && bp4.BP4.Recognizes(files):
		return errs.Unsupported(onlyBP5, "BP4")
	case isBP3:
		return errs.Invalid(isFile, "a BP3 file")
	case files.Plain:
		return errs.Invalid(isFile, "a file")
	}
	return nil
}

func refuseOld(name string) func(context.Context, backend.Request) (backend.Sink, error) {
	return func(context.Context, backend.Request) (backend.Sink, error) {
		return nil, errs.Unsupported(`paso reads %s, but does not write it; set the engine to "BP5", which ADIOS2 reads from 2.9 on`, name)
	}
}
