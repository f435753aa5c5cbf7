package prefetch

import (
	"cmp"
	"slices"
)

const (
	// maxPeriod is the most calls in a period, such as the Gets of one step.
	maxPeriod = 32
	// The calls that are guessed at once grow fourfold from leastDepth to maxDepth.
	leastDepth = 4
	maxDepth   = 4 * InFlight
)

// strides serves a reader that asks for the same in step after step. If the
// steps are alike, its calls recur with a fixed distance in the file: a stride.
type strides struct {
	// history has at least the last three periods, the latest call last.
	history [][]span
	depth   int
	// Once a call starts behind refillAt, more are guessed.
	refillAt int
}

// followStride leaves a stride alone that is shorter than what the call has walked.
func (f *File) followStride(spans []span, walked int) {
	if len(f.history) == 6*maxPeriod {
		f.history = slices.Delete(f.history, 0, 3*maxPeriod)
	}
	f.history = append(f.history, slices.Clone(spans))
	period, stride := f.findPeriod()
	if period == 0 || stride < walked {
		f.depth = 0
		f.refillAt = 0
		return
	}
	if spans[0].start < f.refillAt {
		return
	}
	latest := slices.Concat(f.history[len(f.history)-period:]...)
	f.depth = min(max(4*f.depth, leastDepth), maxDepth)
	cost := min(sizeOf(latest)+len(latest)*Gap, stride)
	periods := min((f.depth-1)/period+1, f.aheadShare()/cost)
	f.refillAt = spans[0].start + (periods+1)/2*stride
	for _, likely := range repeated(latest, stride, periods) {
		f.guess(likely)
	}
}

// findPeriod returns the longest that has come three times, or 0. A short one may be a part of a long one.
func (s *strides) findPeriod() (period, stride int) {
	last := len(s.history) - 1
	for period := min(maxPeriod, len(s.history)/3); period > 0; period-- {
		stride := s.history[last][0].start - s.history[last-period][0].start
		recurs := stride > 0
		for i := last; recurs && i > last-2*period; i-- {
			recurs = slices.EqualFunc(s.history[i], s.history[i-period], func(now, before span) bool {
				return now == span{before.start + stride, before.end + stride}
			})
		}
		if recurs {
			return period, stride
		}
	}
	return 0, 0
}

// repeated returns the spans of the next periods, merged.
func repeated(spans []span, stride, periods int) (merged []span) {
	var all []span
	for shift := stride; shift <= periods*stride; shift += stride {
		all = append(all, shifted(spans, shift)...)
	}
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range all {
		merged = appendMerged(merged, s, Gap)
	}
	return merged
}
