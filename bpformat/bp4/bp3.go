package format

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Footer ends a BP3 file, behind its three indexes:
//
//	 0 free text | 24 release | 27 zero | 28 u64 positions of the groups, variables and attributes
//	52 byte order, 0 for little | 53 zero | 54 3 if the data are in other files | 55 format, 3
//
// ADIOS 1 wrote formats 1 to 3, at first without the text and the release.
type Footer [56]byte

func (f *Footer) indexes(order binary.ByteOrder, fileSize int) indexes {
	return indexes{int(order.Uint64(f[28:])), int(order.Uint64(f[36:])), int(order.Uint64(f[44:])), fileSize - len(f)}
}

// Ends reports whether a file of that size, which ends in f, is a BP file of any age or byte order.
func (f *Footer) Ends(fileSize int) bool {
	// The oldest footers are shorter, which leaves the attributes more room.
	size := fileSize + 28
	return 1 <= f[55] && f[55] <= 3 && (f.indexes(binary.LittleEndian, size).inOrder() || f.indexes(binary.BigEndian, size).inOrder())
}

// Check returns nil if f ends a file that this package can read.
func (f *Footer) Check(fileSize int) error {
	switch {
	case !f.Ends(fileSize):
		return errs.Damaged("it does not end in a BP3 footer: it was cut short, or its writer has not closed it")
	case f[55] < 3 || readRelease(f[24:27])[0] != 2:
		return errs.Unsupported("it was written by ADIOS 1, and paso reads the files of ADIOS2; ADIOS2's adios2_reorganize may convert it")
	case f[52] != 0:
		return errBigEndian
	case f[54] != 3:
		return errs.Unsupported("it is one of the data files of a BP3 dataset; open the file whose name is that of their directory without .dir")
	case !f.indexes(binary.LittleEndian, fileSize).inOrder():
		return errs.Damaged("its footer is malformed")
	}
	return nil
}

// File is the decoded indexes of BP3. It is safe for many goroutines.
type File struct {
	Release     Release
	ColumnMajor bool
	// Len is the number of steps. One in which nothing was written leaves only a gap in the numbers.
	Len   int
	steps map[int]*fileStep
}

type fileStep struct {
	Step
	ofEntries  []string
	attributes []variable.Attribute
}

// maxEmptySteps bounds the steps that a file can claim without spending a byte on them.
const maxEmptySteps = 1 << 20

// DecodeFile sorts the blocks and attributes of a whole BP3 file by step. The result refers to the bytes.
func DecodeFile(bytes []byte) (*File, error) {
	var footer Footer
	copy(footer[:], bytes[max(len(bytes)-len(footer), 0):])
	if err := footer.Check(len(bytes)); err != nil {
		return nil, err
	}
	f := &File{Release: readRelease(footer[24:27]), steps: map[int]*fileStep{}}
	at := footer.indexes(binary.LittleEndian, len(bytes))
	if err := f.readGroups(cursor{bytes: bytes[:at.variables], at: at.groups + groupsHead}); err != nil {
		return nil, err
	}
	for c := (cursor{bytes: bytes[:at.attributes], at: at.variables + entriesHead}); c.more(); {
		name, e, err := readEntry(&c)
		if err != nil {
			return nil, err
		}
		if err := f.splitByStep(bytes, string(name), e); err != nil {
			return nil, fmt.Errorf("variable %q: %w", name, err)
		}
	}
	err := readAttributes(bytes, at, func(step int, a variable.Attribute) {
		// One that came after the last blocks goes with them.
		s := f.step(min(max(step, 1), max(f.Len, 1)) - 1)
		s.attributes = append(s.attributes, a)
	})
	known := noNames
	for n := range f.Len {
		if s := f.steps[n]; s != nil {
			if !slices.Equal(s.ofEntries, known.ofEntries) {
				known = newNames(s.ofEntries)
			}
			s.metadata = bytes
			s.names = known
			s.ofEntries = nil
			s.columnMajor = f.ColumnMajor
			s.oldFrames = f.Release.oldFrames()
		}
	}
	return f, err
}

func (f *File) step(n int) *fileStep {
	s := f.steps[n]
	if s == nil {
		s = new(fileStep)
		f.steps[n] = s
		f.Len = max(f.Len, n+1)
	}
	return s
}

func (f *File) readGroups(c cursor) error {
	for c.more() {
		g, err := readGroup(&c)
		if err != nil {
			return err
		}
		if g.step < 1 || string(g.stepName) != strconv.Itoa(g.step) {
			return errs.Damaged("the list of writers gives the step %q the number %d", g.stepName, g.step)
		}
		f.ColumnMajor = f.ColumnMajor || g.columnMajor
		f.step(g.step-1).writers++
	}
	if f.Len-len(f.steps) > maxEmptySteps {
		return errs.Unsupported("%d of its %d steps are empty, and the limit is %d", f.Len-len(f.steps), f.Len, maxEmptySteps)
	}
	return nil
}

// splitByStep gives each step its run of a variable's sets.
func (f *File) splitByStep(bytes []byte, name string, e entry) error {
	typ, err := e.elementType()
	if err != nil {
		return err
	}
	var block set
	var into *fileStep
	for sets, step := e.sets(bytes), 0; sets.more(); step = block.step {
		from := sets.at
		if err := block.read(&sets, typ, oneElement); err != nil {
			return fmt.Errorf("byte %d, behind step %d: %w", from, step-1, err)
		}
		if into == nil || block.step != step {
			if into = f.steps[block.step-1]; into == nil {
				return errs.Damaged("the block at byte %d is of step %d, which no rank wrote", from, block.step-1)
			}
			into.entries = append(into.entries, entry{from: from, code: e.code})
			into.ofEntries = append(into.ofEntries, name)
		}
		into.entries[len(into.entries)-1].to = sets.at
	}
	return nil
}

var emptyStep = fileStep{Step: Step{names: noNames}}

// Step returns step n, and the attributes that it brought. They must not be changed.
func (f *File) Step(n int) (*Step, []variable.Attribute) {
	s := f.steps[n]
	if s == nil {
		s = &emptyStep
	}
	return &s.Step, s.attributes
}
