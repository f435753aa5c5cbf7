package disk

import (
	"bytes"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

// A writer that restarts cuts the files and writes other steps in the same
// places, often of the same sizes. Whichever steps it drops, the last is among
// them. So as long as a reader finds its last step in place, all are.

// probeSize is the most that a probe covers.
const probeSize = 256

// probeBuffers saves a follower an allocation in every step.
var probeBuffers = sync.Pool{New: func() any { return new([probeSize]byte) }}

// The files that a probe can be in, beside the data files, which go by their numbers.
const (
	inIndex = -1 - iota
	inMetadata
)

// A Range is a part of a data file.
type Range struct{ File, Position, Size int }

// An Excerpt is a part of the index.
type Excerpt struct {
	Position int
	Bytes    []byte
}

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
func fingerprintOf(metadata []byte, size int) uint32 {
	return crc32.ChecksumIEEE(metadata[min(max(size-probeSize, 0), len(metadata)):])
}

// readRange returns as much of a range as its file has.
func (f *Files) readRange(r Range, buffer *[probeSize]byte) ([]byte, error) {
	var n int
	var err error
	switch r.File {
	case inIndex:
		n, err = f.Index.ReadAt(buffer[:r.Size], int64(r.Position))
	case inMetadata:
		n, err = f.Meta.ReadAt(MetadataNumber, buffer[:r.Size], int64(r.Position))
	default:
		n, err = f.Data.ReadAt(r.File, buffer[:r.Size], int64(r.Position))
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
func (f *Files) examine(probes ...probe) (finding, error) {
	buffer := probeBuffers.Get().(*[probeSize]byte)
	defer probeBuffers.Put(buffer)
	for _, p := range probes {
		now, err := f.readRange(p.Range, buffer)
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

// A Sampler is a step that knows some ranges that hold its data.
type Sampler interface{ Samples() []Range }

// newWitness needs a step. It passes over those that are unreadable, empty, or still on their way.
func (d *dataset) newWitness(unfinished bool) (*witness, error) {
	last := d.Len() - 1
	if !unfinished && d.Sealed(last) { // which spares the reading of a step that may not be wanted
		end := endOf(d, last)
		if p, err := d.files.sample(end, false); err == nil && p.Range == end {
			return &witness{step: last, conclusive: true, metadata: []probe{p}}, nil
		}
	}
	w := &witness{step: last, metadata: indexProbes(d, last)}
	for n := last; n >= 0; n-- {
		step, extent, err := d.Load(n)
		if errors.Is(err, errs.ErrRewound) {
			return nil, err
		}
		if err != nil || len(extent) == 0 {
			continue
		}
		end := endOf(d, n)
		seen := extent[len(extent)-end.Size:]
		if n == last && d.Sealed(n) {
			return &witness{step: n, conclusive: true, metadata: []probe{newProbe(inMetadata, end.Position, seen)}}, nil
		}
		w.metadata = append(w.metadata, settledProbe(end, seen, unfinished))
		for _, r := range step.(Sampler).Samples() {
			// Data that cannot be read is reported to whoever asks for it.
			if p, err := d.files.sample(r, unfinished); err == nil {
				w.data = append(w.data, p)
			}
		}
		break
	}
	return w, nil
}

// sample makes a probe of the middle of a range.
func (f *Files) sample(r Range, unfinished bool) (probe, error) {
	if surplus := r.Size - probeSize; surplus > 0 {
		r = Range{r.File, r.Position + surplus/2, probeSize}
	}
	seen, err := f.readRange(r, new([probeSize]byte))
	return settledProbe(r, seen, unfinished), err
}

// settledProbe leaves out the zeros that may stand for bytes of an unfinished dataset that are yet to come.
func settledProbe(r Range, seen []byte, unfinished bool) probe {
	if !unfinished {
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
