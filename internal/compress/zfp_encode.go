package compress

import (
	"errors"
	"slices"
	"sync"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/compress/zfp"
)

type zfpEncoder struct{ mode zfp.Mode }

func newZFPEncoder(p *Parameters) (Encoder, error) {
	var modes []zfp.Mode
	for _, limit := range []zfp.Limit{zfp.Accuracy, zfp.Rate} {
		if x, given := p.Float(zfpLimits[limit]); given {
			modes = append(modes, zfp.Mode{Limit: limit, Value: x})
		}
	}
	if planes := p.Int(zfpLimits[zfp.Precision], 0, 1, 64); planes > 0 {
		modes = append(modes, zfp.Mode{Limit: zfp.Precision, Value: float64(planes)})
	}
	// ADIOS2's configs may say where libzfp is to run, which does not change the stream.
	p.Choice("backend", 0, "serial", "omp", "cuda")
	if len(modes) != 1 {
		return nil, errs.Invalid("exactly one of accuracy, rate and precision must be given")
	}
	mode := modes[0]
	switch {
	case mode.Limit == zfp.Rate && (mode.Value < leastRate || mode.Value > 64):
		return nil, errs.Invalid("rate is %g, and must be from %g to 64 bits for a value; a bound on the error is accuracy", mode.Value, leastRate)
	case mode.Value < leastNormal:
		mode.Value = 0
	}
	return zfpEncoder{mode}, nil
}

// leastRate is less than a block of 64 values needs for its exponent alone.
const leastRate = 0.1

// leastNormal is the smallest number, but for 0, that ADIOS2 can parse.
const leastNormal = 0x1p-1022

func (zfpEncoder) Traits() Traits { return Traits{ForFloats: true} }

func (zfpEncoder) Accepts(t element.Type, _ int) error {
	if _, ok := zfpTypes[t]; !ok {
		return errs.Invalid("ZFP takes only float32, float64, complex64, complex128, int32 and int64")
	}
	return nil
}

// frame describes an array as plain values along at most three axes, the fastest first.
func (e zfpEncoder) frame(a Array) zfpFrame {
	t := zfpTypes[a.Type]
	extents := foldAxes(a.Count, 3)
	slices.Reverse(extents)
	if len(extents) > 0 {
		extents[0] *= t.parts
	}
	return zfpFrame{extents, t.part, e.mode}
}

func (e zfpEncoder) Encode(out *Output, block lazy.Bytes, a Array, threads int) error {
	if err := e.Accepts(a.Type, len(a.Count)); err != nil {
		return err
	}
	f := e.frame(a)
	codec, err := f.codec()
	if err != nil {
		return errRaw // a single element, or a rate that leaves no bit for a block
	}
	job := zfpJob{zfpCuts: cutZFP(codec, a.Size()), out: out, element: a.Type}
	if e.mode.Limit != zfp.Rate && (a.Type == element.Float32 || a.Type == element.Float64) {
		job.intervals = make([]interval, job.segments())
	}
	err = job.encode(block, max(threads, 1))
	switch {
	case errors.Is(err, zfp.ErrUnfit):
		return errRaw
	case err != nil:
		return err
	}
	parts, starts := zfp.Join(job.done, threads)
	out.Append(f.append(nil))
	out.Append(parts...)
	if len(starts) > 1 && codec.FixedBits() == 0 {
		out.Append(job.index(starts))
	}
	out.loss = zfpSetting(e.mode)
	out.noExtreme = withoutExtremes(job.intervals, e.mode)
	return nil
}

// zfpJob is a block that is being encoded.
type zfpJob struct {
	zfpCuts
	out  *Output
	done []zfp.Piece

	element element.Type
	// intervals has that of each segment, or is nil if nothing bounds the error.
	intervals []interval
}

var zfpBits = sync.Pool{New: func() any { return new(zfp.Bits) }}

// encode gives each thread a segment, and has them share segments only if those are too few.
func (j *zfpJob) encode(block lazy.Bytes, threads int) error {
	j.done = make([]zfp.Piece, j.pieces())
	sharing := (threads-1)/j.segments() + 1
	return parallel.Do(j.segments(), threads, func(tasks *parallel.Tasks) error {
		var buffer []byte
		for segment, ok := tasks.Next(); ok; segment, ok = tasks.Next() {
			start, end := j.bytes(segment)
			values, err := block.At(start, end-start, &buffer)
			if err == nil {
				err = j.encodeSegment(values, segment, sharing)
			}
			if err != nil {
				return err
			}
			if j.intervals != nil {
				j.intervals[segment] = intervalOf(j.element, values)
			}
		}
		return nil
	})
}

func (j *zfpJob) encodeSegment(values []byte, segment, threads int) error {
	return parallel.Do(j.segmentPieces(), threads, func(tasks *parallel.Tasks) error {
		bits := zfpBits.Get().(*zfp.Bits)
		defer zfpBits.Put(bits)
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			piece := segment*j.segmentPieces() + i
			first, end := j.blocks(piece)
			if err := j.Encode(bits, values, first, end); err != nil {
				return err
			}
			j.done[piece] = bits.Piece(j.out.Take)
		}
		return nil
	})
}
