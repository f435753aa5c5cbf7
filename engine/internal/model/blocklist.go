package model

import "slices"

// storedBlock is a block without its box.
type storedBlock struct {
	Place
	// start and length are where its Stats or Value are among the variable's bytes.
	start, length int
}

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
}

func (l *blockList) reset() {
	l.length = 0
	l.expected = 0
	l.all = l.all[:0]
}

func (l *blockList) at(i int) storedBlock {
	if len(l.all) > 0 {
		return l.all[i]
	}
	block := l.first
	block.Location += i * l.locationStep
	block.Writer += int32(i * l.writerStep)
	block.start += i * l.startStep
	return block
}

func (l *blockList) add(block *storedBlock) {
	switch l.length {
	case 0:
		l.first = *block
		l.length = 1
		return
	case 1:
		l.locationStep = block.Location - l.first.Location
		l.writerStep = int(block.Writer - l.first.Writer)
		l.startStep = block.start - l.first.start
	}
	switch {
	case len(l.all) > 0:
		l.all = append(l.all, *block)
	case l.at(l.length) != *block:
		all := slices.Grow(l.all, max(l.expected, l.length+1))
		for i := range l.length {
			all = append(all, l.at(i))
		}
		l.all = append(all, *block)
	}
	l.length++
}
