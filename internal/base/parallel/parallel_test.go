package parallel

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachTaskIsDoneOnce(t *testing.T) {
	for _, count := range []int{0, 1, 3, 1000} {
		for _, workers := range []int{0, 1, 2, 16} {
			done := make([]int, count)
			var started atomic.Int64
			require.NoError(t, Do(count, workers, func(tasks *Tasks) error {
				started.Add(1)
				for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
					done[i]++
				}
				return nil
			}))
			require.Equal(t, slices.Repeat([]int{1}, count), done)
			require.EqualValues(t, max(1, min(count, workers)), started.Load())
		}
	}
}

func TestAFailureStopsTheOtherWorkers(t *testing.T) {
	failure := errors.New("task 10 failed")
	require.Equal(t, failure, Do(math.MaxInt/2, 4, func(tasks *Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if i == 10 {
				return failure
			}
		}
		return nil
	}))
}
