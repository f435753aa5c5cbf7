package bp4

import (
	"context"
	"errors"
	"sync"

	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// framing is as much as usually lies between two blocks in a data file: their
// descriptions once more, and those of the values and the group between them.
const framing = 4 << 10

// dataset is what the readers of both formats share.
type dataset struct {
	files  *disk.Files
	reader disk.Reader

	kindsMutex sync.Mutex
	kinds      map[string]variable.Kind
}

func (d *dataset) init(files *disk.Files, reader disk.Reader) {
	files.Slack = framing
	d.files = files
	d.reader = reader
	d.kinds = map[string]variable.Kind{}
}

// WriterDied cannot tell, as ADIOS2 takes no lock.
func (*dataset) WriterDied() bool { return false }

func (*dataset) Sealed(context.Context, int) bool { return false }
func (*dataset) OtherDamage() error               { return nil }

// arrayKind says whether an array is global or local, for a step in which it is
// empty and could be either. The first step that shows it decides, once and for all.
func (d *dataset) arrayKind(ctx context.Context, name string) (variable.Kind, error) {
	d.kindsMutex.Lock()
	defer d.kindsMutex.Unlock()
	var v model.Variable
	for n := 0; d.kinds[name] == 0 && n < d.reader.Len(); n++ {
		s, _, err := d.reader.Load(ctx, n)
		if disk.IsAboutBytes(err) || errors.Is(err, errs.ErrRewound) {
			continue
		}
		if err != nil {
			return 0, err
		}
		if found, _ := s.(*step).decode(name, &v); found && (v.Kind == variable.GlobalArray || v.Kind == variable.LocalArray) {
			d.kinds[name] = v.Kind
		}
	}
	if d.kinds[name] == 0 {
		d.kinds[name] = variable.GlobalArray
	}
	return d.kinds[name], nil
}
