package plan

import (
	"context"

	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/machine/strided"
)

// packedJob is the rest of a job whose block went through an operator. Its pieces
// are the segments that it needs, so that each is decoded once, by one core.
type packedJob struct {
	block       *Block
	elementSize int
	shares      []share
}

// share is the segments from start to end, and the bytes of the job's copy, from `from` to `to`, that they have.
type share struct {
	start, end, from, to int
	// stored is the part of the frame that has them. It is set only for a remote store.
	stored struct{ start, end int }
}

// shareSize is how far a share grows in search of a segment that ends on an
// element. If it finds none, the next share decodes its last segment again.
const shareSize = 4 << 20

// cost returns about how many bytes could be read in the time that the job takes.
func (k *packedJob) cost() (bytes int) {
	for _, s := range k.shares {
		bytes += min(s.end-s.start, 1<<30) * decodeCost
	}
	return bytes
}

// openPacked finds the pieces of the jobs that have an operator.
func (p *Plan) openPacked(ctx context.Context, pace Pace) error {
	if p.packed == 0 {
		return nil
	}
	threads := min(pace.Threads, p.packed/8)
	if pace.Remote {
		threads = inFlight
	}
	return p.openJobs(ctx, p.jobs, threads)
}

func (p *Plan) openJobs(ctx context.Context, jobs []job, threads int) error {
	return parallel.Do(len(jobs), threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			j := jobs[i]
			if !p.placeOf(j).Operator {
				continue
			}
			d := &p.details[j.detail]
			if err := d.packed.open(ctx, &d.copy); err != nil {
				return p.describe(j, err)
			}
		}
		return nil
	})
}

func (k *packedJob) open(ctx context.Context, c *strided.Copy) error {
	if err := k.block.Check(ctx); err != nil {
		return err
	}
	isRemote := k.block.Traits().Ranges != nil
	for from := 0; from < c.Size(); {
		s, err := k.shareFrom(c, from)
		if err == nil && isRemote {
			s.stored.start, s.stored.end, err = compress.Locate(k.block.decoder, k.block.Size, s.start, s.end)
		}
		if err != nil {
			return err
		}
		k.shares = append(k.shares, s)
		from = s.to
	}
	return nil
}

func (k *packedJob) shareFrom(c *strided.Copy, from int) (s share, err error) {
	s.from = from
	s.start, s.end, err = k.block.decoder.Segment(c.Source(from))
	for err == nil {
		s.to = c.Before(s.end)
		cut := s.to % k.elementSize
		if cut == 0 || s.end-s.start >= shareSize && s.to-from >= k.elementSize {
			s.to -= cut
			break
		}
		_, s.end, err = k.block.decoder.Segment(s.end)
	}
	return s, err
}

// isWorthKeeping reports whether segments that are only partly used go to the catalog. One of
// many is used up in a few slabs, but a whole block would be decoded again for each of its planes.
func (k *packedJob) isWorthKeeping(size int) bool {
	return size > 2*shareSize || size > bytesPerThread && size == k.block.array.Size()
}

// unpack reads share i of a job.
func (w *worker) unpack(j job, i int) (err error) {
	g, d := &w.plan.gets[j.get], &w.plan.details[j.detail]
	k, s := d.packed, d.packed.shares[i]
	size, used := s.end-s.start, s.to-s.from
	var decoded []byte
	isOneRun := s.from/d.copy.Run == (s.to-1)/d.copy.Run
	switch {
	case g.isPlain() && used == size && isOneRun:
		return d.copy.Cut(s.from, size, func(run strided.Copy) error {
			return k.block.decode(g.target.Bytes()[run.Dst:][:size], s.start, w.threads)
		})
	case used < size && k.isWorthKeeping(size):
		decoded, err = k.block.decodeAndKeep(s.start, s.end, w.threads)
	default:
		decoded = w.scratchFor(size)[:size]
		err = k.block.decode(decoded, s.start, w.threads)
	}
	if err != nil {
		return err
	}
	return d.copy.Cut(s.from, used, func(part strided.Copy) error {
		part.Src -= s.start
		return g.deliverAll(&part, decoded, &w.piece)
	})
}
