package bpformat

import "slices"

// Listing is a step record that is left in a damaged md.idx.
type Listing struct {
	// Entry is nil if the list of writers that the step obeys is lost.
	Entry *Entry
	// Start and End are those of its extent, and TrailerSize is how much of that would be paso's trailer.
	Start, End, TrailerSize int
	// FollowsWriters is set if a list of writers comes right before it, as when a writer has opened the dataset.
	FollowsWriters bool
}

// FindListings returns the step records that are well formed, wherever they are in an md.idx
// of the given size. dataFiles is how many the dataset has.
func FindListings(read ReadFunc, size, dataFiles int) (listings []*Listing) {
	var (
		writers        []byte // the record that the next step obeys, or nil if it is lost
		followsWriters bool
		skipped        int // bytes since the last record
		previousEnd    int
	)
	for at := HeaderSize; at < size; {
		record, ranks := findRecord(read, size, at)
		if record == nil {
			at++
			skipped++
			continue
		}
		at += len(record)
		body := record[recordHead:]
		if record[0] == writersRecord {
			writers = soundWriters(record)
			followsWriters = true
			skipped = 0
			continue
		}
		start := number(body, 0)
		writersBodySize := bodyHead + 8*ranks
		// What was skipped may have been a list of writers, unless it is just the one step that is missing.
		mayHaveLostWriters := skipped > 0 && (start == previousEnd || skipped >= 2*len(writers))
		if mayHaveLostWriters || len(writers) != recordHead+writersBodySize {
			writers = nil
			followsWriters = followsWriters || skipped > 0
		}
		if writers == nil && (ranks == 1 || dataFiles == 1) { // then all wrote to data.0
			writers = new(Log).AppendWriters(nil, make([]Contribution, ranks))
		}
		previousEnd = start + number(body, 1)
		listings = append(listings, &Listing{
			Entry:          entryOf(writers, record),
			Start:          start,
			End:            previousEnd,
			TrailerSize:    trailerHead + writersBodySize + len(body) + trailerTail,
			FollowsWriters: followsWriters,
		})
		followsWriters = false
		skipped = 0
	}
	return listings
}

// entryOf returns nil unless the two records make a sound index.
func entryOf(writers, step []byte) *Entry {
	var index Index
	if writers == nil || index.Extend(slices.Concat(writers, step)) != nil {
		return nil
	}
	return new(index.Entry(0))
}

// findRecord returns the record at a position and its number of writers, if its length agrees with its counts.
func findRecord(read ReadFunc, size, at int) (record []byte, ranks int) {
	head := read(at, recordHead+bodyHead)
	if len(head) < recordHead+bodyHead || head[0] != writersRecord && head[0] != stepRecord {
		return nil, 0
	}
	length := number(head[1:], 0)
	body := head[recordHead:]
	perRank := 8
	if head[0] == stepRecord {
		perRank *= 2*min(number(body, 2), size) + 1
	}
	ranks = (length - bodyHead) / perRank
	fits := ranks >= 1 && length == bodyHead+ranks*perRank && length <= size-at-recordHead
	if !fits || head[0] == writersRecord && ranks != number(body, 0) {
		return nil, 0
	}
	// A wrong length that happens to fit takes in later records, whose bytes are no places in any file.
	const implausible = 1 << 56
	for position := at + recordHead; position < at+recordHead+length; position += 8 {
		if read.number(position) >= implausible {
			return nil, 0
		}
	}
	record = read(at, recordHead+length)
	if len(record) < recordHead+length {
		return nil, 0
	}
	return record, ranks
}

// soundWriters returns a list of writers, or nil if it names a data file that it says there is not.
func soundWriters(record []byte) []byte {
	body := record[recordHead:]
	for writer := range number(body, 0) {
		if number(body, 3+writer) >= number(body, 2) {
			return nil
		}
	}
	return record
}
