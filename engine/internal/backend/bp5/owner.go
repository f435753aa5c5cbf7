package bp5

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/vfs"
)

// owner is what rank 0 does for all ranks: it holds the dataset, shares out the data files, and publishes steps.
type owner struct {
	journal *journal
	opening *opening           // nil once Open has succeeded
	draft   *store.FolderDraft // nil unless the mode is Replace
	terms   terms
	regions regions
	writers []bpformat.Contribution
	closed  bool
}

const maxSpread = 256

// openOwner is the half of Open that changes nothing. start is the other.
func openOwner(ctx context.Context, request backend.Request) (*owner, error) {
	settings := settingsSection.In(request.Settings)
	ranks := request.Team.Size()
	o := &owner{terms: terms{
		ranks:     ranks,
		spread:    max(settings.spread, 1),
		files:     dataFiles(ranks, settings),
		replacing: request.Replace,
		seal:      bpformat.Seal{Checksums: !settings.noChecksums, Salt: rand.Uint32()},
	}}
	t := &o.terms
	if t.spread > maxSpread || t.spread > 1 && t.shared() {
		return nil, errs.Invalid("SpreadFiles can be %d at most, and needs a data file for each rank", maxSpread)
	}
	dir, err := locate(request)
	if err != nil {
		return nil, err
	}
	var replaced *store.Contents
	if request.Replace {
		if o.draft, err = store.BeginFolder(dir.fs, dir.path, folderLayout); err != nil {
			return nil, err
		}
		dir.path = o.draft.Path
		replaced = &o.draft.Old
	}
	if o.opening, err = prepare(ctx, dir, request, t.files*t.spread, replaced); err != nil {
		return nil, errors.Join(err, o.draft.Discard())
	}
	o.journal = o.opening.journal
	o.regions = regions{ends: make([]int, t.files), stripe: settings.stripeSize}
	o.writers = make([]bpformat.Contribution, ranks*t.spread)
	for writer := range o.writers {
		o.writers[writer].File = t.fileOf(writer)
	}
	kept := o.opening.kept
	t.path = dir.path
	t.dataSuffix = o.opening.dataSuffix
	t.dataCuts = kept.data
	t.firstStep = kept.log.Step
	t.columnMajor = kept.log.Header.ColumnMajor()
	return o, nil
}

// start takes the dataset over. Each rank has opened its data files, and sent the length of the first.
func (o *owner) start(sizes [][]byte, blockSize int) error {
	if err := o.opening.takeOver(o.writers); err != nil {
		return err
	}
	o.opening = nil
	if o.terms.shared() {
		o.regions.block = blockSize
		for rank, size := range sizes {
			end := &o.regions.ends[o.terms.fileOf(rank)]
			*end = max(*end, wire.NewReader(size).Int())
		}
	}
	return nil
}

// assignRegions returns a position for each rank's size.
func (o *owner) assignRegions(sizes [][]byte) [][]byte {
	positions := make([][]byte, len(sizes))
	for rank, size := range sizes {
		var position wire.Writer
		position.Int(o.regions.assign(o.terms.fileOf(rank), wire.NewReader(size).Int()))
		positions[rank] = position
	}
	return positions
}

// encodeContributions writes a rank's attributes and formats to common: ranks mostly have the same.
func encodeContributions(w, common *wire.Writer, lanes []bpformat.Contribution, formats []byte) {
	for i := range lanes {
		w.Ints(lanes[i].Pieces)
		w.Bytes(lanes[i].Variables)
	}
	common.Bytes(lanes[0].Attributes)
	common.Bytes(formats)
}

// commit publishes a step from each rank's encoded contribution.
func (o *owner) commit(seal bpformat.Seal, messages, common [][]byte) error {
	var formats, lastFormats, lastAttributes []byte
	for rank, message := range messages {
		r := wire.NewReader(message)
		for lane := range o.terms.spread {
			writer := &o.writers[o.terms.writerOf(rank, lane)]
			writer.Pieces = r.Ints()
			writer.Variables = r.Bytes()
		}
		r = wire.NewReader(common[rank])
		first := &o.writers[o.terms.writerOf(rank, 0)]
		first.Attributes = r.Bytes()
		// Ranks mostly define the same attributes and variables, and one copy is enough.
		if bytes.Equal(first.Attributes, lastAttributes) {
			first.Attributes = nil
		} else if len(first.Attributes) > 0 {
			lastAttributes = first.Attributes
		}
		if theirs := r.Bytes(); !bytes.Equal(theirs, lastFormats) {
			formats = append(formats, theirs...)
			lastFormats = theirs
		}
	}
	return o.journal.commit(seal, o.writers, formats)
}

// checkData makes sure that what each rank has written is in the draft as this rank sees it.
// A message has the number and the length of each of a rank's data files.
func (o *owner) checkData(messages [][]byte) error {
	for rank, message := range messages {
		for r := wire.NewReader(message); r.More(); {
			name := disk.DataFile(r.Int())
			written := r.Int()
			err := o.journal.dir.with(name, os.O_RDONLY, func(f vfs.File) error {
				size, err := f.Size()
				if err == nil && int(size) < written {
					err = fmt.Errorf("rank %d wrote %d bytes of %s, but rank 0 finds %d; all ranks need the same file system", rank, written, name, size)
				}
				return err
			})
			if err != nil {
				return fmt.Errorf("not replaced: %w", err)
			}
		}
	}
	return nil
}

// outcome is how a run ends.
type outcome int

const (
	abandoned outcome = iota
	completed
)

// close lets go of the dataset, unless it has already. A draft is published only if the run is completed.
func (o *owner) close(run outcome) error {
	if o == nil || o.closed {
		return nil
	}
	o.closed = true
	switch {
	case o.opening != nil:
		return errors.Join(o.opening.undo(), o.draft.Discard())
	case o.draft == nil:
		return errors.Join(o.journal.failure, o.journal.finish(run), o.journal.closeFiles())
	case run == completed:
		return o.publish()
	}
	return errors.Join(o.journal.closeFiles(), o.draft.Discard())
}

func (o *owner) publish() error {
	err := o.journal.finish(completed)
	if err == nil {
		err = o.journal.sync()
	}
	if err == nil && o.draft.NeedsClosedFiles() {
		err = o.journal.closeFiles()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("not replaced: %w", err), o.journal.closeFiles(), o.draft.Discard())
	}
	return errors.Join(o.draft.Publish(), o.journal.closeFiles())
}
