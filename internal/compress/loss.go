package compress

import (
	"slices"
	"sync"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/kernel"
)

// Loss names the operator and setting by which the frame's values differ from
// those that went in, such as "zfp:rate=2". It is empty if they are the same.
func (o *Output) Loss() string { return o.loss }

// LossOf is [Output.Loss] for a stored frame that paso can decode. A plugin's frame does not tell.
func LossOf(frame lazy.Bytes, a Array) (string, error) {
	code, err := codeOf(frame)
	if err != nil || code != codeZFP {
		return "", err
	}
	f, _, err := parseZFP(frame, a)
	return zfpSetting(f.mode), err
}

// buffers has memory for one segment or piece at a time.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Bounds returns the least and the greatest number that the frame decodes to.
func (o *Output) Bounds(a Array, number element.Type, threads int) ([]byte, error) {
	decoder, err := Open(lazy.Bytes{Size: o.Size(), Read: o.Read}, a)
	if err != nil {
		return nil, err
	}
	type segment struct{ start, end int }
	var segments []segment
	for i, offset := 0, 0; offset < a.Size(); i++ {
		start, end, err := decoder.Segment(offset)
		if err != nil {
			return nil, err
		}
		if i >= len(o.noExtreme) || !o.noExtreme[i] {
			segments = append(segments, segment{start, end})
		}
		offset = end
	}
	ranges := make([]kernel.Range, len(segments))
	err = parallel.Do(len(segments), threads, func(tasks *parallel.Tasks) error {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			size := segments[i].end - segments[i].start
			*buffer = slices.Grow((*buffer)[:0], size)
			values := (*buffer)[:size]
			if err := decoder.Decode(values, segments[i].start, max(threads/len(segments), 1)); err != nil {
				return err
			}
			ranges[i] = kernel.NewRange(number)
			ranges[i].Add(values)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := kernel.NewRange(number)
	for i := range ranges {
		all.Merge(&ranges[i])
	}
	return all.Append(nil), nil
}
