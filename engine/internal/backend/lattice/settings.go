package lattice

import (
	"encoding/binary"
	"log/slog"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/variable"
)

// request is a backend.Request with what only this back end knows.
type request struct {
	backend.Request
	settings
	// format is that of the engine that the program named, or "".
	format qcdfile.Format
}

func newRequest(r backend.Request, format qcdfile.Format) *request {
	return &request{Request: r, settings: own.In(r.Settings), format: format}
}

// settings are documented with their options, in package engine.
type settings struct {
	check          Check
	form           sun.Form
	order          binary.ByteOrder
	readBack       bool
	openingRanks   int
	logger         *slog.Logger
	dropAttributes bool
	recordOrder    RecordOrder
	layout         *qcdfile.Layout

	rawOffset int
	rawFields []rawField
	// inPlace says that rawOffset was given, so the file is the caller's.
	inPlace bool
}

var own = backend.NewSection(settings{})

// Check says what a reader compares with a payload.
type Check uint8

// The checks.
const (
	CheckAll Check = iota
	CheckSums
	CheckNothing
)

// RecordOrder is that of a field's records in a SciDAC file.
type RecordOrder uint8

// The orders.
const (
	QIOOrder RecordOrder = iota
	GridOrder
)

// rawField is what a file of raw binary cannot say about itself.
type rawField struct {
	name     string
	encoding variable.Encoding
	shape    []int
}

// Checking is engine.LatticeCheck.
func Checking(c Check) backend.Option {
	if c > CheckNothing {
		return backend.Refuse("%d is not a Check", c)
	}
	return own.Set(func(s *settings) { s.check = c })
}

// Precision is engine.LatticePrecision.
func Precision(bits int) backend.Option {
	if bits != 0 && bits != 32 && bits != 64 {
		return backend.Refuse("LatticePrecision is %d, but must be 32 or 64", bits)
	}
	return own.Set(func(s *settings) { s.form.Bits = bits })
}

// Rows is engine.LatticeRows.
func Rows(rows int) backend.Option {
	if rows < 0 || rows > sun.MaxColours {
		return backend.Refuse("LatticeRows is %d, but must be 2 or 3 for SU(3), and N-1 or N for SU(N)", rows)
	}
	return own.Set(func(s *settings) { s.form.Rows = rows })
}

// Records is engine.LatticeRecordOrder.
func Records(order RecordOrder) backend.Option {
	if order > GridOrder {
		return backend.Refuse("%d is not a RecordOrder", order)
	}
	return own.Set(func(s *settings) { s.recordOrder = order })
}

// Layout is engine.LatticeLayout.
func Layout(text string) backend.Option {
	if text == "" {
		return own.Set(func(s *settings) { s.layout = nil })
	}
	layout, err := qcdfile.ParseLayout(text)
	if err != nil {
		return backend.Refuse("%v", err)
	}
	return own.Set(func(s *settings) { s.layout = layout })
}

// These make options, which package engine documents.
var (
	ByteOrder      = backend.Setter(own, func(s *settings, order binary.ByteOrder) { s.order = order })
	ReadBack       = backend.Setter(own, func(s *settings, on bool) { s.readBack = on })
	DropAttributes = backend.Setter(own, func(s *settings, on bool) { s.dropAttributes = on })
	Ranks          = backend.NotNegative("LatticeRanks", backend.Setter(own, func(s *settings, n int) { s.openingRanks = n }))
	Logger         = backend.Setter(own, func(s *settings, logger *slog.Logger) { s.logger = logger })
	RawOffset      = backend.NotNegative("RawOffset", backend.Setter(own, func(s *settings, bytes int) {
		s.rawOffset = bytes
		s.inPlace = true
	}))
)

// RawField is engine.RawField.
func RawField(name string, encoding variable.Encoding, shape []int) backend.Option {
	field := rawField{name: name, encoding: encoding, shape: slices.Clone(shape)}
	return own.Set(func(s *settings) { s.rawFields = append(slices.Clip(s.rawFields), field) })
}
