package prefetch

import (
	"cmp"
	"context"
	"slices"
)

const (
	// A job is cut into requestsPerJob requests, as far as their sizes allow. With those
	// that open a dataset and the one for checksums, that makes at most 16.
	requestsPerJob = 7
	leastRequest   = 1 << 20
	// MaxRequest is the most bytes that a Cache asks for at once.
	MaxRequest = 16 << 20

	// wideGap is fetched through too, where isWorthWideGaps says so. Writers that share a file start at multiples of it.
	wideGap = 64 << 10
)

// isWorthWideGaps reports whether to fetch more bytes in the place of so many requests and bytes.
func isWorthWideGaps(requests, bytes, more int) bool {
	const (
		surplus    = 2 << 20
		manyWaits  = 4 * InFlight
		mostMemory = 80 << 20
	)
	addsLittle := more <= bytes+bytes/3+surplus // as in a slab that crosses many writers
	savesMuch := requests > manyWaits && more <= min(3*bytes, mostMemory)
	return addsLittle || savesMuch
}

// RequestSize returns the size of request that suits a job of so many bytes. It is a multiple of 1 MiB.
func RequestSize(job int) int {
	return min((job/requestsPerJob/leastRequest+1)*leastRequest, MaxRequest)
}

// Range is a part of a file that will be read.
type Range struct {
	File        *File
	Start, Size int
	// IsDirect is set if one ReadAt will ask for all of it. If it is large, that fetches it, with no copy.
	IsDirect bool
}

func (r Range) span() span { return span{r.Start, r.Start + r.Size} }

// Cost returns about how much memory Expect takes for range i, with the gap that may be fetched along with it.
func Cost(ranges []Range, i int) int {
	r := ranges[i]
	if r.isLeftToReader() {
		return 0
	}
	cost := r.Size + Gap
	// Data and checksums come in turns.
	for _, before := range ranges[max(i-2, 0):i] {
		if before.File == r.File && before.Start <= r.Start && !before.isLeftToReader() {
			cost = min(cost, max(r.span().end-before.span().end, 0))
		}
	}
	return cost
}

func (r Range) isLeftToReader() bool { return r.IsDirect && r.Size >= leastDirect }

// Expectation is bytes that are on their way, or have come.
type Expectation struct {
	files    []*File
	segments []*segment
}

// Job is the work that some ranges are for.
type Job struct {
	// Bytes is about how many it will fetch in all, or 0 if the ranges tell.
	Bytes int
	// IsPreliminary is set if they only lead to others, so that they do not show where the reader is going.
	IsPreliminary bool
}

// Expect starts to fetch ranges, near ones together and far ones side by side, and keeps them
// until Release. It reorders them.
func Expect(ranges []Range, job Job) *Expectation {
	sortRanges(ranges)
	needs := needsOf(ranges, Gap)
	requests, bytes := totalOf(needs)
	if requests > requestsPerJob {
		fewer := needsOf(ranges, wideGap)
		if _, more := totalOf(fewer); isWorthWideGaps(requests, bytes, more) {
			needs = fewer
			bytes = more
		}
	}
	e := new(Expectation)
	for _, n := range needs {
		e.add(n, RequestSize(max(job.Bytes, bytes)), job.IsPreliminary)
	}
	return e
}

// Guess starts to fetch ranges that may be read later, and keeps them for as long as there is room. It reorders them.
func Guess(ranges []Range) {
	sortRanges(ranges)
	for _, n := range needsOf(ranges, Gap) {
		n.file.cache.mutex.Lock()
		if !n.file.isWalkingTo(n.all[0].start) { // which takes fewer requests
			for _, likely := range n.all {
				n.file.guess(likely)
			}
		}
		n.file.cache.mutex.Unlock()
	}
}

func sortRanges(ranges []Range) {
	slices.SortFunc(ranges, func(a, b Range) int {
		return cmp.Or(cmp.Compare(a.File.number, b.File.number), cmp.Compare(a.Start, b.Start))
	})
}

// need is the spans of one file that will be read. Some are fetched for that, and the direct ones by their reads.
type need struct {
	file                 *File
	all, fetched, direct []span
}

// needsOf merges ranges that are in order.
func needsOf(ranges []Range, gap int) (needs []need) {
	for _, r := range ranges {
		if r.Size <= 0 || r.Start < 0 {
			continue
		}
		if len(needs) == 0 || needs[len(needs)-1].file != r.File {
			needs = append(needs, need{file: r.File})
		}
		n := &needs[len(needs)-1]
		n.all = appendMerged(n.all, r.span(), gap)
		if r.isLeftToReader() {
			n.direct = append(n.direct, r.span())
		} else {
			n.fetched = appendMerged(n.fetched, r.span(), gap)
		}
	}
	return needs
}

func totalOf(needs []need) (spans, bytes int) {
	for _, n := range needs {
		spans += len(n.fetched)
		bytes += sizeOf(n.fetched)
	}
	return spans, bytes
}

func (e *Expectation) add(n need, requestSize int, isPreliminary bool) {
	f := n.file
	e.files = append(e.files, f)
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	f.expectations++
	if f.absence != nil {
		return
	}
	switch {
	case isPreliminary:
		f.visitRegion(n.all)
	case n.isBulk():
		f.noteBulk(n)
	default:
		f.noteCall(n.all, false)
	}
	for _, wanted := range n.fetched {
		f.fill(wanted, requestSize, false)
		e.segments = f.useAll(e.segments, wanted)
	}
}

// appendMerged adds a span that starts no earlier than the last.
func appendMerged(spans []span, next span, gap int) []span {
	if last := len(spans) - 1; last >= 0 && next.start <= spans[last].end+gap {
		spans[last].end = max(spans[last].end, next.end)
		return spans
	}
	return append(spans, next)
}

func sizeOf(spans []span) (size int) {
	for _, s := range spans {
		size += s.size()
	}
	return size
}

// Wait returns when all requests have ended, or ctx has. It leaves their failures to the reads.
func (e *Expectation) Wait(ctx context.Context) {
	for _, s := range e.segments {
		_ = s.wait(ctx)
	}
}

// Release leaves the bytes to the cache, which keeps them for as long as there is room.
func (e *Expectation) Release() { e.release(false) }

// Discard is Release for bytes that will not be needed again. It ends their requests, and their memory serves the next.
func (e *Expectation) Discard() { e.release(true) }

func (e *Expectation) release(discards bool) {
	for _, s := range e.segments {
		c := s.file.cache
		c.mutex.Lock()
		c.release(s, discards)
		c.mutex.Unlock()
	}
	for _, f := range e.files {
		f.cache.mutex.Lock()
		f.expectations--
		f.cache.mutex.Unlock()
	}
	*e = Expectation{}
}
