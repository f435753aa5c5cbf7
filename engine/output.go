package engine

import "github.com/paso/paso/engine/internal/store"

// DraftSuffix, ".replacing", and then "-" and 12 random hex digits, follow the path at which mode
// Replace writes its dataset until Close, as does the writer of a lattice file. The next such
// writer removes drafts that killed runs have left, and an unfinished dataset at path+DraftSuffix.
const DraftSuffix = store.DraftSuffix

// CheckOutput returns an error if writing a dataset or file at out would change the one at in:
// if out is in, lies inside it, holds one of its files, or has it as a draft. It sees through links.
func CheckOutput(in, out string) error { return store.CheckApart(in, out) }
