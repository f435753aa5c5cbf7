package prefetch

// A call is the spans of a file that one ReadAt or Expect asks for. Calls come one after the
// other, and each that finds nothing waits for the server. Three habits of readers are seen
// through: a walk, a stride, and many visits to one region. None shows in fewer than three calls.

const (
	// maxCallSpans is the most spans of a call that is looked at. One with more keeps the server busy by itself.
	maxCallSpans = 16
	// aheadLimit bounds how far all guesses of a cache reach together.
	aheadLimit = 48 << 20

	// A walk is read ahead by so many times its length.
	usualEagerness = 3
	greatEagerness = 16
)

// guesser is what a file remembers of its calls.
type guesser struct {
	calls       int
	hasGuessed  bool
	walks       []walk
	favouredEnd int
	strides
	regions
	bulk
}

// FavourWalks says that a walk which has begun before a position is likely to go on to there, as one through metadata is.
func (f *File) FavourWalks(end int) {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	f.favouredEnd = end
}

// noteCall fetches what is likely to be asked for next, and perhaps the call's own spans. The caller holds the mutex.
// A call that isPiece may be one of many that cores make at once.
func (f *File) noteCall(spans []span, isPiece bool) {
	if len(spans) > maxCallSpans {
		return
	}
	f.calls++
	walked := 0
	for _, s := range spans {
		walked = max(walked, f.followWalk(s, isPiece))
	}
	f.followStride(spans, walked)
	f.visitRegion(spans)
}

// guess fetches a span, in several requests at once if it is large.
func (f *File) guess(likely span) {
	const parts = 4
	if !f.hasGuessed {
		f.hasGuessed = true
		f.cache.guessing++
	}
	f.fill(likely, min(max(likely.size()/parts, 4*leastRequest), MaxRequest), true)
}

// aheadShare returns the file's part of aheadLimit.
func (f *File) aheadShare() int { return aheadLimit / max(f.cache.guessing, 1) }

const (
	regionSize = 2 << 20
	// visitsToBuy is how many small reads wait for the server before their region is fetched whole, which takes about as long as one.
	visitsToBuy = 6
	smallCall   = regionSize / 16
	maxRegions  = 4096
)

// regions serves a reader that jumps about, such as one that takes small variables in the order of their names.
type regions struct {
	visits map[int]int
	// bought is the bytes of the regions that were fetched whole, and used is how many small reads have found since.
	bought, used int
}

func (f *File) visitRegion(spans []span) {
	size := sizeOf(spans)
	if size > smallCall {
		return
	}
	if len(f.holes(spans[0])) == 0 {
		f.used = min(f.used+size, f.bought)
		return
	}
	if f.visits == nil || len(f.visits) >= maxRegions {
		f.visits = map[int]int{}
	}
	region := spans[0].start / regionSize
	f.visits[region]++
	hasPaid := f.bought > 0 && f.used >= f.bought/2
	if f.visits[region] < visitsToBuy && !hasPaid {
		return
	}
	delete(f.visits, region)
	// Earlier purchases count less and less, so that a reader which changes its ways is soon noticed.
	f.bought = f.bought*3/4 + regionSize
	f.used = f.used * 3 / 4
	f.guess(span{region * regionSize, (region + 1) * regionSize})
}
