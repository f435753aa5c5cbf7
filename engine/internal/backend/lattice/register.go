package lattice

import (
	"context"
	"encoding/binary"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/lattice/qcdfile"
)

func init() {
	backend.Register(backend.Backend{
		Engines: []backend.Engine{
			engineOf(qcdfile.NERSC, ".nersc"),
			engineOf(qcdfile.ILDG, ".ildg"),
			engineOf(qcdfile.SciDAC, ".scidac"),
			engineOf(qcdfile.MILC, ".milc"),
			engineOf(qcdfile.OpenQCD, openQCDExtension),
			engineOf(qcdfile.Raw),
		},
		Parameters: parameters,
		Recognise:  recognise,
	})
}

const openQCDExtension = ".openqcd"

// engineOf returns the engine that writes a format. Except for Raw, it reads any that the content shows.
func engineOf(format qcdfile.Format, extensions ...string) backend.Engine {
	return backend.Engine{
		Name:       string(format),
		Extensions: extensions,
		Create: func(ctx context.Context, r backend.Request) (backend.Sink, error) {
			return create(ctx, newRequest(r, format))
		},
		Open: func(ctx context.Context, r backend.Request) (backend.Source, error) {
			return open(ctx, newRequest(r, format), nil)
		},
	}
}

func recognise(next backend.Opener) backend.Opener {
	return func(ctx context.Context, r backend.Request) (backend.Source, error) {
		return open(ctx, newRequest(r, ""), next)
	}
}

var parameters = map[string]backend.Parameter{
	"LatticeByteOrder":      backend.OneOf(map[string]backend.Option{"Big": ByteOrder(binary.BigEndian), "Little": ByteOrder(binary.LittleEndian)}),
	"LatticeCheck":          backend.OneOf(map[string]backend.Option{"All": Checking(CheckAll), "Sums": Checking(CheckSums), "Nothing": Checking(CheckNothing)}),
	"LatticeDropAttributes": backend.OnOff(DropAttributes),
	"LatticeLayout":         backend.Text(Layout),
	"LatticePrecision":      backend.Integer(Precision),
	"LatticeRanks":          backend.Integer(Ranks),
	"LatticeReadBack":       backend.OnOff(ReadBack),
	"LatticeRecordOrder":    backend.OneOf(map[string]backend.Option{"QIO": Records(QIOOrder), "Grid": Records(GridOrder)}),
	"LatticeRows":           backend.Integer(Rows),
	"RawOffset":             backend.Integer(RawOffset),
}
