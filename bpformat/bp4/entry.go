package format

import (
	"fmt"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// indexes is where the three indexes are. Each has a count and a length, which the positions make needless:
//
//	groups                 u64 count, u64 length, and a group for each rank that wrote in a step
//	group                  u16 length of the rest, name, 'y' if column-major, u32 rank, step name, u32 step, u64 position
//	variables, attributes  u32 count, u64 length, entries
//	entry                  u32 length of the rest, u32 id, group, name, path, u8 type, u64 count of sets, sets
//
// The count of sets can be too low. In BP4, a variable's path is the two bytes 'K' and 0.
type indexes struct{ groups, variables, attributes, end int }

const (
	groupsHead  = 16
	entriesHead = 12
	// maxPosition keeps sums of positions and sizes from overflowing.
	maxPosition = 1 << 60
)

func (x indexes) inOrder() bool {
	return 0 <= x.groups && x.groups < x.variables && x.variables < x.attributes && x.attributes < x.end && x.end <= maxPosition &&
		x.variables-x.groups >= groupsHead && x.attributes-x.variables >= entriesHead && x.end-x.attributes >= entriesHead
}

type group struct {
	columnMajor bool
	stepName    []byte
	step        int
}

func readGroup(groups *cursor) (g group, err error) {
	c := groups.part(groups.u16())
	c.text()
	order := c.u8()
	c.u32()
	g = group{order == 'y', c.text(), c.u32()}
	if c.short || order != 'y' && order != 'n' {
		err = errs.Damaged("the list of writers is malformed")
	}
	return g, err
}

// entry is the sets of one variable or attribute.
type entry struct {
	from, to int
	code     byte // of the type
}

func (e entry) sets(metadata []byte) cursor { return cursor{bytes: metadata[:e.to], at: e.from} }

// entryForm tells BP3's entries from those of BP4, which have two other bytes in the place of the path.
type entryForm int

const (
	withPath entryForm = iota
	withoutPath
)

func readEntry(entries *cursor, form entryForm) (name []byte, e entry, err error) {
	c := entries.part(entries.u32())
	c.u32()
	c.text()
	name = c.text()
	if size := c.u16(); size != 0 && form == withPath { // as in ADIOS2, the path "/" makes two slashes
		name = slices.Concat(c.take(size), []byte("/"), name)
	}
	e.code = c.u8()
	c.u64()
	e.from = c.at
	e.to = len(c.bytes)
	if c.short || !c.more() || len(name) == 0 {
		err = errs.Damaged("an entry of the index does not fit its length")
	}
	return name, e, err
}

func (e entry) elementType() (variable.Type, error) {
	if types[e.code] == 0 {
		return 0, errs.Damaged("it has the unknown type %d", e.code)
	}
	return types[e.code], nil
}

// readAttributes calls found with each attribute of an index, and the step that brought it.
func readAttributes(metadata []byte, x indexes, form entryForm, found func(step int, a variable.Attribute)) error {
	for c := (cursor{bytes: metadata[:x.end], at: x.attributes + entriesHead}); c.more(); {
		name, e, err := readEntry(&c, form)
		if err != nil {
			return err
		}
		if e.code == typeReference { // ADIOS2 leaves it out too, and the variable has the value
			continue
		}
		// Each rank may repeat the set. The first counts.
		step, a, err := readAttribute(metadata, e)
		a.Name = string(name)
		if err != nil {
			return fmt.Errorf("attribute %q: %w", name, err)
		}
		found(step, a)
	}
	return nil
}

// readAttribute takes a list of one number for a single one: they are stored alike.
func readAttribute(metadata []byte, e entry) (step int, a variable.Attribute, err error) {
	if a.Type, err = e.elementType(); err != nil {
		return 0, a, err
	}
	var s set
	sets := e.sets(metadata)
	length := asManyAsCount
	if a.Type == variable.String && e.code != typeStrings {
		length = oneElement
	}
	if err := s.read(&sets, a.Type, length); err != nil {
		return 0, a, err
	}
	if !s.has(tagValue) {
		return 0, a, errs.Damaged("it has no value")
	}
	if a.Type != variable.String {
		a.Data = slices.Clone(s.value)
	}
	for texts := (cursor{bytes: s.value}); a.Type == variable.String && texts.more(); {
		a.Strings = append(a.Strings, string(texts.text()))
	}
	a.IsArray = e.code == typeStrings || a.Len() != 1
	return s.step, a, nil
}
