package series

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io/fs"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/backend/flatten"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

// opener opens members, each for this rank alone.
type opener struct {
	open    backend.Opener
	request backend.Request
	// mostOpen is how many members may be open at once.
	mostOpen int
}

func newOpener(open backend.Opener, request backend.Request) opener {
	const (
		mostMembers    = 8
		filesPerMember = 8 // at least
		metadataFiles  = 3
	)
	// The members share the descriptors that one dataset may take.
	files := cmp.Or(request.MaxOpenFiles, disk.DefaultOpenFiles())
	members := min(max(files/filesPerMember, 1), mostMembers)
	request.MaxOpenFiles = max(files/members-metadataFiles, 1)
	request.Random = true
	request.OpenTimeout = 0
	request.Comm = nil
	return opener{open: open, request: request, mostOpen: members}
}

// mark tells a member from whatever takes its place. It is its backend.Marker's, or else that of a plain file.
type mark struct {
	isOfPlainFile bool
	bytes         []byte
}

var errReplaced = errs.New(errs.ErrRewound, "the dataset was replaced or removed after its steps were counted")

func (o *opener) openAt(ctx context.Context, place string, isPeek bool) (_ backend.Archive, err error) {
	request := o.request
	request.Path = place
	request.Peek = isPeek
	if request.Team, err = collective.Join(ctx, nil); err != nil {
		return nil, err
	}
	source, err := o.open(ctx, request)
	if err != nil {
		return nil, err
	}
	traits := source.Traits()
	wantsFlat := source.Dataset().Flatten || request.Flatten && traits.NoFlattenMark
	if wantsFlat && !request.IgnoreFlatten {
		return flatten.New(traits.Archive), nil
	}
	return traits.Archive, nil
}

func (o *opener) peek(ctx context.Context, place string) (found count, err error) {
	archive, err := o.openAt(ctx, place, true)
	if err != nil {
		return found, err
	}
	found = count{steps: archive.Len(), about: archive.Dataset(), isSuspect: archive.Damage(ctx) != nil}
	found.mark, err = o.markOf(ctx, place, archive)
	return found, errors.Join(err, archive.Close(ctx))
}

// reopen opens a member that must still have what was marked. It returns a new mark,
// which knows more of the member than a peek can.
func (o *opener) reopen(ctx context.Context, place string, before mark) (backend.Archive, mark, error) {
	archive, err := o.openAt(ctx, place, false)
	if errors.Is(err, errs.ErrNotFound) {
		err = errReplaced
	}
	if err != nil {
		return nil, before, err
	}
	now, err := o.markOf(ctx, place, archive)
	switch {
	case err != nil, before.bytes == nil: // a member that had no header has no mark
	case now.isOfPlainFile != before.isOfPlainFile, now.isOfPlainFile && !bytes.Equal(now.bytes, before.bytes):
		err = errReplaced
	case !now.isOfPlainFile:
		err = archive.Traits().Marker.CheckMark(ctx, before.bytes)
	}
	if err != nil {
		return nil, before, errors.Join(err, archive.Close(ctx))
	}
	return archive, now, nil
}

func (o *opener) markOf(ctx context.Context, place string, archive backend.Archive) (found mark, err error) {
	if marker := archive.Traits().Marker; marker != nil {
		found.bytes, err = marker.Mark(ctx)
		return found, err
	}
	found.isOfPlainFile = true
	found.bytes, err = o.markPlainFile(ctx, place)
	if errors.Is(err, fs.ErrNotExist) {
		err = errReplaced
	}
	return found, err
}

// markPlainFile takes the size, the time and both ends, where the formats have their checksums.
func (o *opener) markPlainFile(ctx context.Context, place string) (_ []byte, err error) {
	const endSize = 4 << 10
	location, err := store.Locate(ctx, o.request.FS, place)
	if err != nil {
		return nil, err
	}
	file, err := location.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, sizeErr := file.Size(ctx)
	stamp, stampErr := store.Stamp(file)
	if err := cmp.Or(sizeErr, stampErr); err != nil {
		return nil, err
	}
	var w wire.Writer
	w.Int(size)
	w.String(stamp)
	end := make([]byte, min(size, endSize))
	for _, offset := range []int{0, size - len(end)} {
		if _, err := disk.Present(file.ReadAt(ctx, end, offset)); err != nil {
			return nil, err
		}
		w.Int(int(crc32.ChecksumIEEE(end)))
	}
	return w, nil
}
