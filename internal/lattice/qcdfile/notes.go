package qcdfile

import (
	"slices"
	"strings"
)

// IsNote reports whether some format gives a name to a part of its header, given the file's other notes.
func (n Notes) IsNote(name string) bool {
	if slices.Contains([]string{nerscNote, milcNote, fileNote, lfnNote, otherNote}, name) {
		return true
	}
	switch field, note := splitNoteName(name); note {
	case recordNote, gridNote:
		return true
	case dateNote, datatypeNote: // which a program may well use itself
		return n[field+"/"+recordNote] != nil || n[field+"/"+gridNote] != nil
	}
	return false
}

// SaysNothing reports whether a note is only what is written where a format needs a text, and there is none.
func (n Notes) SaysNothing(name string) bool {
	placeholder := strings.TrimSuffix(userText("", nil), "\x00")
	return n.IsNote(name) && !slices.ContainsFunc(n[name], func(text string) bool { return text != "" && text != placeholder })
}

// HasPlaceFor reports whether Render puts all of a note into a part of the format's own header.
func (f *File) HasPlaceFor(name string) bool {
	texts := f.Notes[name]
	isLIME := f.Format == ILDG || f.Format == SciDAC
	switch name {
	case nerscNote:
		return isLIME || f.Format == NERSC
	case milcNote:
		return f.Format == MILC && len(texts) == 1
	case fileNote:
		return isLIME && len(texts) == 1
	case lfnNote, otherNote:
		return isLIME
	}
	fieldName, note := splitNoteName(name)
	if !isLIME || !slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Name == fieldName }) {
		return false
	}
	switch note {
	case recordNote, gridNote, dateNote:
		return len(texts) == 1
	case datatypeNote:
		return len(texts) == 4
	}
	return false
}

// splitNoteName returns empty texts for a name that is not that of a field's note.
func splitNoteName(name string) (field, note string) {
	slash := strings.LastIndexByte(name, '/')
	if slash < 0 {
		return "", ""
	}
	return name[:slash], name[slash+1:]
}
