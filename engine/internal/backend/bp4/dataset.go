package bp4

import (
	"errors"
	"fmt"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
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
	d.files, d.reader, d.kinds = files, reader, map[string]variable.Kind{}
}

// WriterDied cannot tell, as ADIOS2 takes no lock.
func (*dataset) WriterDied() bool { return false }

func (*dataset) Sealed(int) bool { return false }

func (d *dataset) Damage() error {
	if err := d.reader.LostSteps(); err != nil || d.reader.Len() == 0 {
		return err
	}
	last := d.reader.Len() - 1
	s, _, err := d.reader.Load(last)
	if err == nil {
		err = s.(*step).checkStored()
	}
	if err != nil {
		return fmt.Errorf("step %d: %w", last, err)
	}
	return nil
}

// checkStored returns nil if the step has sound metadata, and files that are long enough for its blocks.
func (s *step) checkStored() error {
	ends := map[int]int{}
	var v backend.Variable
	for _, name := range s.Names() {
		if _, err := s.Variable(name, &v); err != nil {
			return fmt.Errorf("variable %q: %w", name, err)
		}
		for i := 0; i < len(v.Blocks) && !v.Kind.IsValue(); i++ {
			if p, err := s.Payload(&v.Blocks[i]); !errors.Is(err, errors.ErrUnsupported) && v.Blocks[i].Size > 0 {
				ends[p.File] = max(ends[p.File], p.Position+v.Blocks[i].Size-len(p.Head))
			}
		}
	}
	for file, end := range ends {
		if err := s.dataset.files.Holds(file, end); err != nil {
			return err
		}
	}
	return nil
}

// arrayKind says whether an array is global or local, for a step in which it is
// empty and could be either. The first step that shows it decides, once and for all.
func (d *dataset) arrayKind(name string) variable.Kind {
	d.kindsMutex.Lock()
	defer d.kindsMutex.Unlock()
	var v backend.Variable
	for n := 0; d.kinds[name] == 0 && n < d.reader.Len(); n++ {
		if s, _, err := d.reader.Load(n); err == nil {
			if found, _ := s.(*step).Step.Variable(name, &v); found && (v.Kind == variable.GlobalArray || v.Kind == variable.LocalArray) {
				d.kinds[name] = v.Kind
			}
		}
	}
	if d.kinds[name] == 0 {
		d.kinds[name] = variable.GlobalArray
	}
	return d.kinds[name]
}
