package bp5

import (
	"bytes"
	"errors"
	"math/rand/v2"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/wire"
)

// owner is what rank 0 does for all ranks: it holds the dataset, shares out the data files, and publishes steps.
type owner struct {
	journal     *journal
	replacement *replacement // nil unless the mode is Replace
	terms       terms
	ends        []int // how much of each data file has been given out
	writers     []bpformat.Contribution
	closed      bool
}

const maxSpread = 256

func openOwner(request backend.Request) (*owner, terms, error) {
	dir, err := locate(request)
	ranks, spread := request.Team.Size(), max(request.Spread, 1)
	if spread > maxSpread || spread > 1 && dataFiles(ranks, &request.Settings) < ranks {
		err = errs.Invalid("SpreadFiles can be %d at most, and needs a data file for each rank", maxSpread)
	}
	o := new(owner)
	if err == nil && request.Replace {
		o.replacement, err = beginReplacement(dir)
		dir = o.replacement.draft
	}
	if err != nil {
		return nil, terms{}, err
	}
	t := terms{
		path: dir.path, ranks: ranks, spread: spread, files: dataFiles(ranks, &request.Settings), replacing: request.Replace,
		seal: bpformat.Seal{Checksums: !request.NoChecksums, Salt: rand.Uint32()},
	}
	o.terms, o.ends, o.writers = t, make([]int, t.files), make([]bpformat.Contribution, ranks*spread)
	for rank := range o.writers {
		o.writers[rank].File = t.fileOf(rank)
	}
	if o.journal, err = openJournal(dir, request, o.writers); err != nil {
		return nil, terms{}, errors.Join(err, o.replacement.unlock())
	}
	t.firstStep, t.columnMajor, t.inherited = o.journal.log.Step, o.journal.log.Header.ColumnMajor(), o.journal.inherited
	return o, t, nil
}

// noteSizes takes the length that each rank found its data file to have.
func (o *owner) noteSizes(sizes [][]byte) {
	for rank, size := range sizes {
		end := &o.ends[o.terms.fileOf(rank)]
		*end = max(*end, wire.NewReader(size).Int())
	}
}

// assignRegions returns a position for each rank's size. No two regions share a
// page, which network file systems could not keep apart.
func (o *owner) assignRegions(sizes [][]byte) [][]byte {
	positions := make([][]byte, len(sizes))
	for rank, size := range sizes {
		end := &o.ends[o.terms.fileOf(rank)]
		var position wire.Writer
		*end += -*end & (bpstep.Page - 1)
		position.Int(*end)
		positions[rank], *end = position, *end+wire.NewReader(size).Int()
	}
	return positions
}

func encodeContributions(w *wire.Writer, lanes []bpformat.Contribution, formats []byte) {
	for i := range lanes {
		w.Ints(lanes[i].Pieces)
		w.Bytes(lanes[i].Variables)
	}
	w.Bytes(lanes[0].Attributes)
	w.Bytes(formats)
}

// commit publishes a step from each rank's encoded contribution.
func (o *owner) commit(seal bpformat.Seal, messages [][]byte) error {
	var formats, lastFormats, lastAttributes []byte
	for rank, message := range messages {
		r, c := wire.NewReader(message), &o.writers[o.terms.writerOf(rank, 0)]
		for lane := range o.terms.spread {
			writer := o.terms.writerOf(rank, lane)
			o.writers[writer].Pieces, o.writers[writer].Variables = r.Ints(), r.Bytes()
		}
		c.Attributes = r.Bytes()
		// Ranks mostly define the same attributes and variables, and one copy is enough.
		if bytes.Equal(c.Attributes, lastAttributes) {
			c.Attributes = nil
		} else if len(c.Attributes) > 0 {
			lastAttributes = c.Attributes
		}
		if theirs := r.Bytes(); !bytes.Equal(theirs, lastFormats) {
			formats, lastFormats = append(formats, theirs...), theirs
		}
	}
	return o.journal.commit(seal, o.writers, formats)
}

// close lets go of the dataset, unless it has already. A replacement is published only if it is complete.
func (o *owner) close(complete bool) error {
	if o == nil || o.closed {
		return nil
	}
	o.closed = true
	err := o.journal.finish()
	publish := o.replacement != nil && complete && err == nil
	if publish {
		err = o.journal.sync()
	}
	// A draft stays locked or guarded until it has left its path, or another writer could empty it.
	if o.replacement != nil && o.replacement.guard != nil {
		err = errors.Join(err, o.journal.closeFiles())
	}
	switch {
	case publish && err == nil:
		err = o.replacement.publish()
	case o.replacement != nil:
		err = errors.Join(err, o.replacement.removeDraft())
	}
	return errors.Join(err, o.journal.closeFiles(), o.replacement.unlock())
}
