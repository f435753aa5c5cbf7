// Package bpformat turns the bytes of ADIOS2's BP5 format into structs and back.
// It knows nothing of paths or processes.
//
// It is for paso's own use, and may change in any release. Programs use package engine.
//
// A dataset is a directory:
//
//	md.idx   a [Header], then the [Index]: where each step is
//	md.0     one [Extent] a step: its variable [Records], attributes and checksums
//	mmd.0    the [Formats] that describe those records
//	data.N   the blocks of arrays, each followed by its checksums
//
// A [Log] and an [Encoder] write them. Integers are little-endian, and have 64
// bits unless a layout says otherwise. docs/format.md has the whole picture.
//
// No input makes a decoder panic. Bytes that cannot be right give an error
// that matches engine.ErrDamaged.
package bpformat
