package collective

import (
	"bytes"

	"github.com/paso/paso/internal/base/wire"
)

// The reports of a range of ranks travel up the tree as one list of runs for each of their parts.
// A run is a number of neighbouring ranks, and the bytes that they all have. So what the ranks
// agree on reaches rank 0 once.
const (
	statusPart = iota // the call and the error
	dataPart
	commonPart
	parts
)

type run struct {
	ranks int
	bytes []byte
}

// reports has the runs of each part.
type reports [parts][]run

func (r *reports) encode() []byte {
	const roomForNumbers = 16
	size := 0
	for _, runs := range r {
		size += roomForNumbers
		for _, run := range runs {
			size += roomForNumbers + len(run.bytes)
		}
	}
	w := make(wire.Writer, 0, size)
	for _, runs := range r {
		w.Int(len(runs))
		for _, run := range runs {
			w.Int(run.ranks)
			w.Bytes(run.bytes)
		}
	}
	return w
}

// add takes in the encoded reports of the next ranks, and refers to those bytes.
func (r *reports) add(message []byte) {
	in := wire.NewReader(message)
	for part := range r {
		for range in.Count() {
			next := run{ranks: in.Int(), bytes: in.Bytes()}
			if last := len(r[part]) - 1; last >= 0 && bytes.Equal(r[part][last].bytes, next.bytes) {
				r[part][last].ranks += next.ranks
			} else {
				r[part] = append(r[part], next)
			}
		}
	}
}

func mergeReports(messages [][]byte) []byte {
	var all reports
	for _, message := range messages {
		all.add(message)
	}
	return all.encode()
}

// byRank returns each rank's bytes of a part. The ranks of a run share them.
func (r *reports) byRank(part int) (all [][]byte) {
	for _, run := range r[part] {
		for range run.ranks {
			all = append(all, run.bytes)
		}
	}
	return all
}
