package config

import (
	"fmt"
	"maps"
	"sync"

	"github.com/paso/paso/internal/base/errs"
)

// maxUnlisted bounds the names that are kept only to be suggested, since a program may make up names without end.
const maxUnlisted = 1024

// usage is what a program has done with a file.
type usage struct {
	sync.Mutex
	unlisted names // declared IOs that have no entry
	declared map[*IO]*variables
	warned   map[string]bool // unlisted that Missed has spoken of
	logged   sync.Map        // the other warnings of its IOs
}

// variables is what a program has defined in the IOs of one entry.
type variables struct {
	defined  map[string]bool // has a key for each variable of the entry
	unlisted names
	warned   bool
	ignored  []error // the parts of the entry that have no effect
}

type names map[string]bool

func (n *names) add(name string) {
	if *n == nil {
		*n = names{}
	}
	if len(*n) < maxUnlisted {
		(*n)[name] = true
	}
}

// declare notes that the program has an IO, and which parts of its entry have no effect.
func (f *File) declare(io string, ignored []error) {
	f.use.Lock()
	defer f.use.Unlock()
	entry := f.named[io]
	if entry == nil {
		f.use.unlisted.add(io)
	} else if f.use.declared[entry] == nil {
		use := &variables{defined: map[string]bool{}, ignored: ignored}
		for _, v := range entry.Variables {
			use.defined[v.Name] = false
		}
		f.use.declared[entry] = use
	}
}

// Define notes that a declared IO has a variable. The file may be nil.
func (f *File) Define(io, variable string) {
	if f == nil || f.named[io] == nil {
		return
	}
	f.use.Lock()
	defer f.use.Unlock()
	use := f.use.declared[f.named[io]]
	if _, listed := use.defined[variable]; listed {
		use.defined[variable] = true
	} else {
		use.unlisted.add(variable)
	}
}

// Unused reports each IO that was not declared, each variable that a declared IO did not define,
// and whatever else was passed over.
func (f *File) Unused() error {
	f.use.Lock()
	defer f.use.Unlock()
	report := Report{file: f}
	report.include(f.general.warnings.found)
	for _, entry := range f.IOs {
		if use := f.use.declared[entry]; use != nil {
			report.include(use.ignored)
			f.undefined(entry, &report)
		} else if !report.Full() {
			declared := names{}
			maps.Copy(declared, f.use.unlisted)
			for other := range f.use.declared {
				declared[other.Name] = true
			}
			report.Add(entry.Line, errs.Invalid("IO %q is never declared%s", entry.Name, declared.hint(entry.Name)))
		}
	}
	return report.Err()
}

func (f *File) undefined(entry *IO, report *Report) {
	use := f.use.declared[entry]
	for _, v := range entry.Variables {
		if !use.defined[v.Name] && !report.Full() {
			report.Add(v.Line, errs.Invalid("IO %q never defines variable %q%s", entry.Name, v.Name, use.unlisted.hint(v.Name)))
		}
	}
}

func (n names) hint(name string) string {
	if len(n) == 0 {
		return ""
	}
	return fmt.Sprintf("; the nearest in the program is %q", nearest(name, maps.Keys(n)))
}

// Missed reports, once, an IO that has no entry while some entry has no IO. Every
// misspelt name leaves such a pair, and an entry for another program alone does not.
func (f *File) Missed(io string) error {
	f.use.Lock()
	defer f.use.Unlock()
	if !f.use.unlisted[io] || f.use.warned[io] || len(f.use.declared) == len(f.IOs) {
		return nil
	}
	f.use.warned[io] = true
	spare := maps.Clone(f.named)
	maps.DeleteFunc(spare, func(_ string, entry *IO) bool { return f.use.declared[entry] != nil })
	entry := spare[nearest(io, maps.Keys(spare))]
	return f.At(entry.Line, fmt.Errorf("IO %q is not declared so far, and the program's IO %q has no entry; is one misspelt?", entry.Name, io))
}

// Undefined reports, once, the variables that a declared IO's entry has and the IO has not.
func (f *File) Undefined(io string) error {
	f.use.Lock()
	defer f.use.Unlock()
	entry := f.named[io]
	report := Report{file: f}
	if use := f.use.declared[entry]; use != nil && !use.warned {
		use.warned = true
		f.undefined(entry, &report)
	}
	return report.Err()
}
