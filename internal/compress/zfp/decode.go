package zfp

import (
	"sync"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/raw"
)

// Decode reads the blocks from first up to end, which start at that bit of the stream, and
// returns the bit after them. Their values go to dst, which begins with the slab of the first.
func (c *Codec) Decode(dst, stream []byte, bit, first, end, threads int) (int, error) {
	if bit < 0 || bit > 8*len(stream) {
		return 0, errs.Damaged("the ZFP stream has no bit %d", bit)
	}
	p := &parser{Codec: c, stream: stream, at: bit}
	var err error
	if c.width == 32 {
		err = decode(raw.Slice[int32](dst), p, first, end, threads)
	} else {
		err = decode(raw.Slice[int64](dst), p, first, end, threads)
	}
	return p.at, err
}

func decode[I integer](dst []I, p *parser, first, end, threads int) error {
	if threads > 1 && end-first > 2*turnBlocks {
		return decodeInTurns(dst, p, first, end, threads)
	}
	var (
		d      decoder[I]
		planes [4 * 64]uint64
	)
	for at := p.cursor(first); at.number < end; at.next() {
		b, err := p.next(planes[:])
		if err != nil {
			return err
		}
		d.rebuild(dst, &at, p.Codec, planes[:b.words], b.exponent)
	}
	return nil
}

// turnBlocks makes a turn long beside the time that it takes to wake a goroutine.
const turnBlocks = 2048

// decodeInTurns is for a run of blocks whose starts are not known. Only one goroutine at a time
// can read the bits, so each takes a turn at that, and rebuilds its blocks while others have theirs.
func decodeInTurns[I integer](dst []I, p *parser, first, end, threads int) error {
	var (
		turn   sync.Mutex
		next   = first
		failed error
	)
	take := func(blocks []parsed, planes []uint64) (int, []parsed) {
		turn.Lock()
		defer turn.Unlock()
		start := next
		for ; next < min(start+turnBlocks, end) && failed == nil; next++ {
			blocks[next-start], failed = p.next(planes)
			planes = planes[blocks[next-start].words:]
		}
		return start, blocks[:next-start]
	}
	// A copy, as the parser's own cache line changes all the time.
	c := p.Codec
	// Reading is about a third of the work, so further goroutines would only wait.
	_ = parallel.Do((end-first)/turnBlocks, min(threads, 4), func(*parallel.Tasks) error {
		var d decoder[I]
		at := c.cursor(first)
		room := make([]parsed, turnBlocks)
		planeRoom := make([]uint64, turnBlocks*c.parsedWords())
		for {
			start, blocks := take(room, planeRoom)
			if len(blocks) == 0 {
				return nil
			}
			at.seek(start)
			planes := planeRoom
			for _, b := range blocks {
				d.rebuild(dst, &at, c, planes[:b.words], b.exponent)
				planes = planes[b.words:]
				at.next()
			}
		}
	})
	return failed
}

// decoder is one goroutine's memory.
type decoder[I integer] struct {
	coefficients coefficients
	work         block[I] // integers on their way to or from being values
}

// rebuild makes a block's values of its planes, and puts them in their places.
func (d *decoder[I]) rebuild(dst []I, at *cursor, c *Codec, planes []uint64, exponent int) {
	switch {
	case len(planes) == 0:
		clear(d.work[:c.values])
	case c.axes == 1:
		d.work[0], d.work[1], d.work[2], d.work[3] = unlift(
			fromCoefficient[I](planes[0]), fromCoefficient[I](planes[1]), fromCoefficient[I](planes[2]), fromCoefficient[I](planes[3]))
	default:
		count := fromPlanes(&d.coefficients, planes, c.values)
		if count < c.values {
			clear(d.work[:c.values])
		}
		fromCoefficients(&d.work, d.coefficients[:count], orders[c.axes])
		correlate(&d.work, c.values, count)
	}
	if c.isFloat() {
		if at.whole() {
			dequantize(dst[at.corner:], &d.work, c.rows, exponent)
			return
		}
		dequantize(d.work[:], &d.work, c.ownRows, exponent)
	}
	scatter(dst, &d.work, at)
}
