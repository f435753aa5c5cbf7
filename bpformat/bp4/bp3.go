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
//	52 byte order, 0 for little | 53 zero | 54 odd if the data are in other files | 55 format, 3
//
// ADIOS 1 wrote formats 1 to 3, at first without the text and the release. Each data file
// has a footer too, with the indexes of its own blocks.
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
	case f[55] < 3:
		return errs.Unsupported("it has the format BP%d of an early ADIOS 1, and paso, like ADIOS2, reads BP3 and later", f[55])
	case f[52] != 0:
		return errBigEndian
	case !f.indexes(binary.LittleEndian, fileSize).inOrder():
		return errs.Damaged("its footer is malformed")
	}
	return nil
}

// IndexStart returns where the indexes begin, in a file that has passed Check.
func (f *Footer) IndexStart() int { return word(f[28:], 0) }

// File is the decoded indexes of BP3. It is safe for many goroutines.
type File struct {
	Release     Release
	ColumnMajor bool
	// DataInside is set if the blocks lie before the indexes, and not in other files.
	DataInside bool
	// Len is the number of steps. One in which nothing was written leaves only a gap in the numbers.
	Len   int
	steps map[int]*fileStep
	// namesTime is set if a writer of ADIOS 1 had a name for the step, with which to declare it as an axis.
	namesTime bool
}

type fileStep struct {
	Step
	ofEntries  []string
	attributes []variable.Attribute
}

// maxEmptySteps bounds the steps that a file can claim without spending a byte on them.
const maxEmptySteps = 1 << 20

// DecodeFile sorts the blocks and attributes of a BP3 file by step. It takes the
// bytes from the footer's IndexStart to the end, and the result refers to them.
func DecodeFile(bytes []byte) (*File, error) {
	var footer Footer
	copy(footer[:], bytes[max(len(bytes)-len(footer), 0):])
	start := footer.IndexStart()
	if err := footer.Check(start + len(bytes)); err != nil {
		return nil, err
	}
	inFile := footer.indexes(binary.LittleEndian, start+len(bytes))
	at := indexes{0, inFile.variables - start, inFile.attributes - start, inFile.end - start}
	f := &File{Release: readRelease(footer[24:27]), DataInside: footer[54]&1 == 0, steps: map[int]*fileStep{}}
	if err := f.readGroups(cursor{bytes: bytes[:at.variables], at: groupsHead}); err != nil {
		return nil, err
	}
	for c := (cursor{bytes: bytes[:at.attributes], at: at.variables + entriesHead}); c.more(); {
		name, e, err := readEntry(&c, withPath)
		if err != nil {
			return nil, err
		}
		if err := f.splitByStep(bytes, string(name), e); err != nil {
			return nil, fmt.Errorf("variable %q: %w", name, err)
		}
	}
	if f.Release.isADIOS1() {
		f.closeGaps()
	}
	err := readAttributes(bytes, at, withPath, func(step int, a variable.Attribute) {
		// One that came after the last blocks goes with them. ADIOS 1 gives all the step 0.
		s := f.step(min(max(step, 1), max(f.Len, 1)) - 1)
		s.attributes = append(s.attributes, a)
	})
	f.completeSteps(bytes, start)
	return f, err
}

// completeSteps tells each step what holds for the whole file.
func (f *File) completeSteps(metadata []byte, indexStart int) {
	known := noNames
	for n := range f.Len {
		s := f.steps[n]
		if s == nil {
			continue
		}
		if !slices.Equal(s.ofEntries, known.ofEntries) {
			known = newNames(s.ofEntries)
		}
		s.metadata = metadata
		s.names = known
		s.ofEntries = nil
		s.columnMajor = f.ColumnMajor
		s.release = f.Release
		s.namesTime = f.namesTime
		s.dataInside = f.DataInside
		s.dataEnd = indexStart
	}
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
		if f.Release.isADIOS1() {
			f.namesTime = f.namesTime || len(g.stepName) > 0
		} else if g.step < 1 || string(g.stepName) != strconv.Itoa(g.step) {
			return errs.Damaged("the list of writers gives the step %q the number %d", g.stepName, g.step)
		}
		f.ColumnMajor = f.ColumnMajor || g.columnMajor
		f.step(g.step-1).writers++
	}
	if f.Len-len(f.steps) > maxEmptySteps && !f.Release.isADIOS1() {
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
			return fmt.Errorf("byte %d of the indexes, behind step %d: %w", from, step-1, err)
		}
		if into == nil || block.step != step {
			if into = f.steps[block.step-1]; into == nil {
				return errs.Damaged("the block at byte %d of the indexes is of step %d, which no rank wrote", from, block.step-1)
			}
			code := e.code
			if f.Release.isADIOS1() && block.has(tagOperator) {
				code = block.operatorType
			}
			into.entries = append(into.entries, entry{from: from, code: code})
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
