package backend

import (
	"encoding/binary"
	"log/slog"

	"github.com/paso/paso/internal/lattice/su3"
	"github.com/paso/paso/variable"
)

// LatticeSettings are the settings of the engines of lattice files.
type LatticeSettings struct {
	Check    Check
	Form     su3.Form
	Order    binary.ByteOrder
	ReadBack bool
	Ranks    int
	Logger   *slog.Logger
	// DropAttributes lets go of those that the format has no place for.
	DropAttributes bool

	// Of raw binary:
	Offset int
	Fields []RawField
	// InPlace says that Offset was given, so the file is the caller's.
	InPlace bool
}

// Check is documented in package engine.
type Check uint8

// The checks.
const (
	CheckAll Check = iota
	CheckSums
	CheckNothing
)

// RawField is what a file of raw binary cannot say about itself.
type RawField struct {
	Name     string
	Encoding variable.Encoding
	Shape    []int
}
