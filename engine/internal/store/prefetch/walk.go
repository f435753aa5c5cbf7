package prefetch

import "slices"

const (
	// maxWalks is how many are followed in one file. A block and its checksums are two.
	maxWalks = 16
	// callsToWalk is how many calls must go on in order before anything is read ahead.
	callsToWalk = 3
	// disorder is by how many reads the cores that share a walk may overtake each other.
	disorder   = 16
	leastAhead = 16 << 10
)

// walk is reads that go on in order, and leave out little.
type walk struct {
	span
	calls, lastCall int
	// reach is how far it was read ahead, and once the walk has passed refillAt it is read further.
	reach, refillAt int
}

// isContinuedBy also takes a span that is a little behind, and a piece that has overtaken others.
func (w *walk) isContinuedBy(s span, isPiece bool) bool {
	slack := max(Gap, disorder*min(s.size(), readSize))
	if s.start <= w.end {
		return s.start >= max(w.start, w.end-slack)
	}
	return s.start <= w.end+Gap || isPiece && s.start < w.reach && s.start <= w.end+slack
}

// followWalk returns the length of the walk that a span belongs to.
func (f *File) followWalk(s span, isPiece bool) int {
	i := slices.IndexFunc(f.walks, func(w walk) bool { return w.isContinuedBy(s, isPiece) })
	if i < 0 {
		f.beginWalk(s)
		return s.size()
	}
	w := &f.walks[i]
	if s.end > w.end && w.lastCall != f.calls {
		w.calls++
	}
	w.lastCall = f.calls
	w.end = max(w.end, s.end)
	if w.calls >= callsToWalk && w.end > w.refillAt {
		f.readAhead(w, s)
	}
	return w.size()
}

// isWalkingTo reports whether a position has been read ahead for a walk.
func (f *File) isWalkingTo(position int) bool {
	return slices.ContainsFunc(f.walks, func(w walk) bool { return w.end <= position && position < w.reach })
}

// beginWalk takes the place of the one that has rested longest.
func (f *File) beginWalk(s span) {
	begun := walk{span: s, calls: 1, lastCall: f.calls}
	if len(f.walks) < maxWalks {
		f.walks = append(f.walks, begun)
		return
	}
	oldest := 0
	for i, w := range f.walks {
		if w.lastCall < f.walks[oldest].lastCall {
			oldest = i
		}
	}
	f.walks[oldest] = begun
}

func (f *File) readAhead(w *walk, latest span) {
	length := min(w.size(), aheadLimit)
	ahead := length * usualEagerness
	if latest.start < f.favouredEnd {
		ahead = min(length*greatEagerness, f.favouredEnd-w.end)
	}
	ahead = max(min(ahead, f.aheadShare()/f.longWalks()), leastAhead)
	from := latest.start // which saves a request
	if latest.size() >= leastDirect {
		from = latest.end
	}
	w.reach = w.end + ahead
	w.refillAt = w.end + ahead/2
	f.guess(span{from, w.reach})
}

// longWalks counts those that are going on, and need much memory. It returns at least 1.
func (f *File) longWalks() (count int) {
	for _, w := range f.walks {
		if w.size() >= leastRequest && w.calls >= callsToWalk && f.calls-w.lastCall <= maxWalks {
			count++
		}
	}
	return max(count, 1)
}
