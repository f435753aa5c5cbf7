package salvage

import (
	"encoding/binary"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/disk"
)

// remains is the step records that are left in md.idx, by their extents in md.0.
type remains struct {
	byStart, byEnd map[int]*listing
}

// listing is one step record.
type listing struct {
	// entry is nil if the list of writers that the step obeys is lost.
	entry *bpformat.Entry
	// end is that of its extent, and trailer how much of that would be paso's.
	end, trailer int
	// opens is set if a list of writers comes right before it, as when a writer has opened the dataset.
	opens bool
}

// A record is its type, its length and its body, which starts with three numbers; see bpformat.Index.
const (
	recordHead = 9
	bodyHead   = 24
	// trailerFrame is what a trailer has besides the two bodies.
	trailerFrame = 32
)

// numberAt returns the ith word of b, capped so that sums do not overflow, or 1 if b lacks it.
func numberAt(b []byte, i int) int {
	if len(b) < 8*i+8 {
		return 1
	}
	return int(min(binary.LittleEndian.Uint64(b[8*i:]), 1<<60-1))
}

// salvageIndex reads the records that are well formed, wherever they are.
func salvageIndex(index *disk.Sieve, dataFiles int) remains {
	x := remains{map[int]*listing{}, map[int]*listing{}}
	var writers []byte
	skipped, end, opens := 0, 0, false
	for at := bpformat.HeaderSize; at < index.Size && index.Err == nil; {
		record, ranks := recordAt(index, at)
		if record == nil {
			at, skipped = at+1, skipped+1
			continue
		}
		if at += len(record); record[0] == 'w' {
			writers, skipped, opens = soundWriters(record), 0, true
			continue
		}
		start, size := numberAt(record[recordHead:], 0), numberAt(record[recordHead:], 1)
		// What was skipped may have been a list of writers, unless it is just the one step that is missing.
		if skipped > 0 && (start == end || skipped >= 2*len(writers)) || len(writers) != recordHead+bodyHead+8*ranks {
			writers, opens = nil, opens || skipped > 0
		}
		if writers == nil && (ranks == 1 || dataFiles == 1) {
			writers = new(bpformat.Log).AppendWriters(nil, make([]bpformat.Contribution, ranks))
		}
		l := &listing{end: start + size, trailer: trailerFrame + bodyHead + 8*ranks + len(record) - recordHead, opens: opens}
		var one bpformat.Index
		if writers != nil && one.Extend(slices.Concat(writers, record)) == nil {
			l.entry = new(one.Entry(0))
		}
		if size > 0 && x.byStart[start] == nil {
			x.byStart[start] = l
		}
		if x.byEnd[l.end] == nil {
			x.byEnd[l.end] = l
		}
		skipped, end, opens = 0, l.end, false
	}
	return x
}

// recordAt returns the record at a position and its number of writers, if its length agrees with its counts.
func recordAt(index *disk.Sieve, at int) (record []byte, ranks int) {
	head := index.Read(at, recordHead+bodyHead)
	if len(head) < recordHead+bodyHead || head[0] != 'w' && head[0] != 's' {
		return nil, 0
	}
	length, each := numberAt(head[1:], 0), 8
	if head[0] == 's' {
		each *= 2*min(numberAt(head[recordHead:], 2), index.Size) + 1
	}
	ranks = (length - bodyHead) / each
	if ranks < 1 || length != bodyHead+ranks*each || length > index.Size-at-recordHead || head[0] == 'w' && ranks != numberAt(head[recordHead:], 0) {
		return nil, 0
	}
	// A wrong length that happens to fit takes in later records, whose bytes are no places in any file.
	for word := at + recordHead; word < at+recordHead+length; word += 8 {
		if numberAt(index.Read(word, 8), 0) >= 1<<56 {
			return nil, 0
		}
	}
	if record = index.Read(at, recordHead+length); len(record) < recordHead+length {
		return nil, 0
	}
	return record, ranks
}

// soundWriters returns a list of writers, or nil if it names a data file that it says there is not.
func soundWriters(record []byte) []byte {
	body := record[recordHead:]
	for i := range numberAt(body, 0) {
		if numberAt(body, 3+i) >= numberAt(body, 2) {
			return nil
		}
	}
	return record
}
