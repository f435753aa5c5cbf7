package main

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// stepsPerGet is enough for the cost of a call not to count, and little enough to share the work between cores.
const stepsPerGet = 4096

// A valueHistory has the numbers of a global value in all its chosen steps.
type valueHistory struct {
	cut cut
	// numbers has one for each of the quantity's steps.
	numbers []float64
}

// historyOf reads a value in many steps at once, on all cores, where a Get for each of a million steps takes seconds.
// It returns nil for any other quantity, and after a failure. Those are read step by step, which reports it.
func (s *subject) historyOf(ctx context.Context, q *quantity, step int) *valueHistory {
	found, isKnown := s.histories[q]
	if !isKnown && !s.job.live {
		found = s.readHistory(ctx, q, step)
		s.histories[q] = found
	}
	return found
}

func (s *subject) readHistory(ctx context.Context, q *quantity, step int) *valueHistory {
	chosen, _ := s.job.stepsOf(s.r) // lookAround has checked them
	isValue := len(q.forms) == 1 && q.forms[0].Kind == variable.GlobalValue
	isDrawnAsStored := q.member == "" && q.ofStep == nil && !physical.IsPosition(q.variable)
	if !s.series || chosen.stride != 1 || !isValue || !isDrawnAsStored {
		return nil
	}
	c, err := s.cut(ctx, q, step)
	if err != nil {
		return nil
	}
	steps := q.forms[0].Steps
	size := c.info.ElementSize()
	stored := make([]byte, len(steps)*size)
	starts := startsOfRuns(steps)
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i+1 < len(starts) && reading.Err() == nil; i++ {
		from, to := starts[i], starts[i+1]
		group.Go(func() error {
			return c.array.Get(reading, s.r, stored[from*size:to*size], engine.StepRange(steps[from], to-from))
		})
	}
	if cmp.Or(group.Wait(), ctx.Err()) != nil {
		return nil
	}
	s.bytesRead += int64(len(stored))
	found := &valueHistory{cut: c, numbers: make([]float64, 0, len(steps))}
	decode := decoderOf(c.info.Type)
	for element := range slices.Chunk(stored, size) {
		found.numbers = append(found.numbers, decode(element))
	}
	return found
}

// startsOfRuns cuts steps into runs that one Get can take. It returns the index of each, and then the end of the last.
func startsOfRuns(steps []int) []int {
	starts := []int{0}
	for i := 1; i < len(steps); i++ {
		if steps[i] != steps[i-1]+1 || i-starts[len(starts)-1] == stepsPerGet {
			starts = append(starts, i)
		}
	}
	return append(starts, len(steps))
}

// at returns the number of a step that has one.
func (h *valueHistory) at(step int) float64 {
	i, _ := indexOfStep(h.cut.forms[0].Steps, step)
	return h.numbers[i]
}
