package config

import (
	"errors"
	"maps"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/suggest"
)

// Report collects the first few things that are wrong in a file.
type Report struct {
	file  *File // or nil, for what a program has set
	found []error
}

// Add notes an error, if err is not nil.
func (r *Report) Add(line int, err error) {
	switch {
	case err == nil || r.Full():
	case len(r.found) == maxMistakes:
		r.found = append(r.found, r.file.At(line, errors.New("and more from here on")))
	default:
		r.found = append(r.found, r.file.At(line, err))
	}
}

// include adds what another report has found.
func (r *Report) include(found []error) {
	for _, err := range found {
		if !r.Full() && !slices.Contains(r.found, err) {
			r.found = append(r.found, err)
		}
	}
}

// Full reports whether it is of no use to look for more.
func (r *Report) Full() bool { return len(r.found) > maxMistakes }

// Err returns the errors, one to a line, or nil.
func (r *Report) Err() error { return errors.Join(r.found...) }

// Remarks are about what ADIOS2 passes over in silence.
type Remarks struct {
	// mistakes are where someone plainly meant a setting that they do not get. They are errors, unless the IO is lenient.
	mistakes Report
	warnings Report
}

func newRemarks(file *File) *Remarks {
	return &Remarks{mistakes: Report{file: file}, warnings: Report{file: file}}
}

func (r *Remarks) mistake(line int, format string, args ...any) {
	r.mistakes.Add(line, errs.Invalid(format, args...))
}

func (r *Remarks) warn(line int, format string, args ...any) {
	r.warnings.Add(line, errs.Invalid(format, args...))
}

// unknown notes the error of an unknown name. That is a mistake if the name is a near miss of the nearest known one.
func (r *Remarks) unknown(line int, name, nearest string, err error) {
	if suggest.IsNearMiss(name, nearest) {
		r.mistakes.Add(line, err)
	} else {
		r.warn(line, "ignored %v", err)
	}
}

// include adds other remarks, which may be nil.
func (r *Remarks) include(other *Remarks) {
	if other != nil {
		r.mistakes.include(other.mistakes.found)
		r.warnings.include(other.warnings.found)
	}
}

func (r *Remarks) texts() (texts []string) {
	for _, err := range slices.Concat(r.mistakes.found, r.warnings.found) {
		texts = append(texts, err.Error())
	}
	return texts
}

// GeneralMistakes returns those that are in no IO's entry, or nil.
func (f *File) GeneralMistakes() error { return f.general.mistakes.Err() }

// GeneralRemarks returns the text of each remark that is about no entry of an IO.
func (f *File) GeneralRemarks() []string {
	all := newRemarks(f)
	all.include(f.general)
	for _, io := range slices.Sorted(maps.Keys(f.remarks)) {
		if f.named[io] == nil {
			all.include(f.remarks[io])
		}
	}
	return all.texts()
}

// RemarksOn returns the text of each remark about an entry.
func (f *File) RemarksOn(entry *IO) []string { return f.remarks[entry.Name].texts() }
