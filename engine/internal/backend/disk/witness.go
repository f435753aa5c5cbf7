package disk

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

// probeSize is the most that a probe covers.
const probeSize = 256

// probeBuffers saves a follower an allocation in every step.
var probeBuffers = sync.Pool{New: func() any { return new([probeSize]byte) }}

// The files that a probe can be in, beside the data files, which go by their numbers.
const (
	inIndex = -1 - iota
	inMetadata
)

// probe is a few bytes that a reader has seen in a file.
type probe struct {
	Range
	sum uint32
}

func newProbe(file, position int, seen []byte) probe {
	return probe{Range{file, position, len(seen)}, crc32.ChecksumIEEE(seen)}
}

// endOf returns the end of a step's extent, by which the step is known. With paso
// that has a CRC over its random salt; with ADIOS2, it usually has a min and max.
func endOf(r Reader, n int) Range {
	position, size := r.Extent(n)
	skip := max(size-probeSize, 0)
	return Range{inMetadata, position + skip, size - skip}
}

// fingerprintOf sums the end of an extent of that size, or as much of it as the file had.
func fingerprintOf(extent []byte, size int) uint32 {
	return crc32.ChecksumIEEE(extent[min(max(size-probeSize, 0), len(extent)):])
}

// readRange returns as much of a range as its file has.
func (f *Files) readRange(ctx context.Context, r Range, buffer *[probeSize]byte) ([]byte, error) {
	var n int
	var err error
	switch r.File {
	case inIndex:
		n, err = f.Index.ReadAt(ctx, buffer[:r.Size], r.Position)
	case inMetadata:
		n, err = f.Meta.ReadAt(ctx, MetadataNumber, buffer[:r.Size], r.Position)
	default:
		n, err = f.Data.ReadAt(ctx, r.File, buffer[:r.Size], r.Position)
	}
	n, err = Present(n, err)
	return buffer[:n], err
}

// finding is what has become of the bytes of a probe.
type finding int

const (
	inPlace finding = iota
	cutOff
	overwritten
)

// examine stops at the first probe that is not in place.
func (f *Files) examine(ctx context.Context, probes ...probe) (finding, error) {
	buffer := probeBuffers.Get().(*[probeSize]byte)
	defer probeBuffers.Put(buffer)
	for _, p := range probes {
		now, err := f.readRange(ctx, p.Range, buffer)
		switch {
		case err != nil:
			return cutOff, err
		case crc32.ChecksumIEEE(now) == p.sum:
		case len(now) < p.Size:
			return cutOff, nil
		default:
			return overwritten, nil
		}
	}
	return inPlace, nil
}

// indexProbes returns what the index said of step n.
func indexProbes(r Reader, n int) []probe {
	var probes []probe
	for _, e := range r.Identity(n) {
		probes = append(probes, newProbe(inIndex, e.Position, e.Bytes[:min(len(e.Bytes), probeSize)]))
	}
	return probes
}

// witness is what a reader has seen of its last step.
type witness struct {
	step int
	// conclusive is set if metadata is one probe of a step that paso wrote, which no other run can match.
	conclusive bool
	// metadata has probes of the index and the extent. ADIOS2 can write the same in two runs, so data has some too.
	metadata, data []probe
}

// newWitness needs a step. It passes over those that are unreadable, empty, or still on their way.
func (g *guard) newWitness(ctx context.Context) (*witness, error) {
	last := g.reader.Len() - 1
	if !g.unfinished && g.reader.Sealed(ctx, last) { // which spares the reading of a step that may not be wanted
		end := endOf(g.reader, last)
		if p, err := g.sample(ctx, end); err == nil && p.Range == end {
			return &witness{step: last, conclusive: true, metadata: []probe{p}}, nil
		}
	}
	w := &witness{step: last, metadata: indexProbes(g.reader, last)}
	for n := last; n >= 0; n-- {
		step, extent, err := g.reader.Load(ctx, n)
		if errors.Is(err, errs.ErrRewound) || err != nil && g.isSnapshot() && !IsAboutBytes(err) {
			return nil, err
		}
		if err != nil || len(extent) == 0 {
			continue
		}
		end := endOf(g.reader, n)
		seen := extent[len(extent)-end.Size:]
		if n == last && g.reader.Sealed(ctx, n) {
			return &witness{step: n, conclusive: true, metadata: []probe{newProbe(inMetadata, end.Position, seen)}}, nil
		}
		w.metadata = append(w.metadata, g.settledProbe(end, seen))
		for _, r := range step.Samples() {
			// Data that cannot be read is reported to whoever asks for it.
			if p, err := g.sample(ctx, r); err == nil {
				w.data = append(w.data, p)
			}
		}
		break
	}
	return w, nil
}

// sample makes a probe of the middle of a range.
func (g *guard) sample(ctx context.Context, r Range) (probe, error) {
	if surplus := r.Size - probeSize; surplus > 0 {
		r = Range{r.File, r.Position + surplus/2, probeSize}
	}
	seen, err := g.files.readRange(ctx, r, new([probeSize]byte))
	return g.settledProbe(r, seen), err
}

// settledProbe leaves out the zeros that may stand for bytes of an unfinished dataset that are yet to come.
func (g *guard) settledProbe(r Range, seen []byte) probe {
	if !g.unfinished {
		return newProbe(r.File, r.Position, seen)
	}
	rest := bytes.TrimLeft(seen, "\x00")
	return newProbe(r.File, r.Position+len(seen)-len(rest), bytes.TrimRight(rest, "\x00"))
}

func (w *witness) encode(out *wire.Writer) {
	out.Int(w.step)
	out.Bool(w.conclusive)
	encodeProbes(out, w.metadata)
	encodeProbes(out, w.data)
}

func decodeWitness(in *wire.Reader) *witness {
	return &witness{
		step:       in.Int(),
		conclusive: in.Bool(),
		metadata:   decodeProbes(in),
		data:       decodeProbes(in),
	}
}

func encodeProbes(out *wire.Writer, probes []probe) {
	out.Int(len(probes))
	for _, p := range probes {
		out.Int(p.File)
		out.Int(p.Position)
		out.Int(p.Size)
		out.Int(int(p.sum))
	}
}

func decodeProbes(in *wire.Reader) []probe {
	probes := make([]probe, in.Int())
	for i := range probes {
		probes[i] = probe{Range{in.Int(), in.Int(), in.Int()}, uint32(in.Int())}
	}
	return probes
}
