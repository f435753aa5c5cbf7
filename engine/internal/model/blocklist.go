package model

import "slices"

// storedBlock is a block without its box.
type storedBlock struct {
	Place
	extent
}

// extent is where a block's Stats or Value are among the variable's bytes.
type extent struct{ start, length int }

// storedBlockSize is the bytes of a storedBlock.
const storedBlockSize = 48

// blockList takes no memory for as long as each block follows from the one before in the
// same way, as equal blocks of one writer do, and those of many writers that have one each.
type blockList struct {
	length int
	first  storedBlock
	// While the list is regular, these are how much Location, Writer and start grow from block to block.
	locationStep, writerStep, startStep int
	// all has the blocks once the list is not.
	all      []storedBlock
	expected int // blocks in the end

	someLackData, someHaveOperator bool
}

func (l *blockList) reset() {
	l.length = 0
	l.expected = 0
	l.someLackData = false
	l.someHaveOperator = false
	l.all = l.all[:0]
}

func (l *blockList) place(i int) Place {
	if len(l.all) > 0 {
		return l.all[i].Place
	}
	place := l.first.Place
	place.Location += i * l.locationStep
	place.Writer += int32(i * l.writerStep)
	return place
}

func (l *blockList) extent(i int) extent {
	if len(l.all) > 0 {
		return l.all[i].extent
	}
	return extent{start: l.first.start + i*l.startStep, length: l.first.length}
}

// extend adds more blocks that follow in the same way, if the list is regular.
func (l *blockList) extend(blocks int) bool {
	if len(l.all) == 0 {
		l.length += blocks
	}
	return len(l.all) == 0
}

func (l *blockList) add(place Place, at extent) {
	l.someLackData = l.someLackData || place.Location == NoData
	l.someHaveOperator = l.someHaveOperator || place.Operator
	switch l.length {
	case 0:
		l.first.Place = place
		l.first.extent = at
		l.length = 1
		return
	case 1:
		l.locationStep = place.Location - l.first.Location
		l.writerStep = int(place.Writer - l.first.Writer)
		l.startStep = at.start - l.first.start
	}
	switch {
	case len(l.all) > 0:
		l.all = append(l.all, storedBlock{place, at})
	case l.place(l.length) != place || l.extent(l.length) != at:
		all := slices.Grow(l.all, max(l.expected, l.length+1))
		for i := range l.length {
			all = append(all, storedBlock{l.place(i), l.extent(i)})
		}
		l.all = append(all, storedBlock{place, at})
	}
	l.length++
}
