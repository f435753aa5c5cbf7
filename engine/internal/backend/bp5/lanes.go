package bp5

import (
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// lane is a data file that a rank writes, and its record of what is in it.
//
// Writes to one file take turns, so a rank may spread its large blocks over
// several lanes. To a reader each lane is a writer. A rank's lanes are neighbours,
// so where ranks overlap, all the blocks of the higher one come later and count.
type lane struct {
	data   dataWriter
	packer *bpstep.Packer
	// pieces has the position and size of each flush in the open step.
	pieces []int
}

type lanes struct {
	all []*lane
	cut cutBlocks
}

func (s *lanes) each(do func(*lane) error) (err error) {
	for _, l := range s.all {
		err = errors.Join(err, do(l))
	}
	return err
}

// minSlab is the least of a block that is worth a lane.
const minSlab = 1 << 20

func isWorthCutting(put *backend.Put) bool {
	return put.Info.Kind == variable.GlobalArray && !put.Block.Operator && put.Block.Size >= 2*minSlab
}

// cutBlocks has the blocks of a step that are cut into slabs, by variable.
type cutBlocks map[string]selection.Boxes

func (c cutBlocks) reset() { clear(c) }

// admit returns nil if a step that has several lanes can take a block.
func (c cutBlocks) admit(put *backend.Put) error {
	if put.Info.Kind == variable.LocalValue || put.Block.Writer > 0 {
		return errs.Invalid("SpreadFiles adds writers to the dataset, so it cannot be used with local values, or to copy a dataset of several writers")
	}
	// Readers let the later writer's block count, which would be the earlier Put's.
	earlier := c[put.Info.Name]
	if len(earlier.Overlapping(nil, put.Block.Box)) > 0 {
		return errs.Invalid("with SpreadFiles, a block cannot overlap a large one of the same step")
	}
	if isWorthCutting(put) {
		earlier.Append(put.Block.Box)
		c[put.Info.Name] = earlier
	}
	return nil
}

// put cuts a large block of a global array into slabs, and writes them side by side.
func (s *lanes) put(put *backend.Put) error {
	if len(s.all) == 1 {
		return s.all[0].packer.Put(put)
	}
	if err := s.cut.admit(put); err != nil {
		return err
	}
	if !isWorthCutting(put) {
		return s.all[0].packer.Put(put)
	}
	return s.putSlabs(slabsOf(put, min(len(s.all), put.Block.Size/minSlab)))
}

// slabsOf returns at most so many slabs of a block, along its slowest axis that has more than one cell.
func slabsOf(put *backend.Put, most int) []backend.Put {
	box := put.Block.Box
	axis := 0
	for box.Count[axis] == 1 && axis < len(box.Count)-1 {
		axis++
	}
	rows := box.Count[axis]
	rowSize := put.Block.Size / rows
	slabs := make([]backend.Put, min(most, rows))
	for i := range slabs {
		from, to := rows*i/len(slabs), rows*(i+1)/len(slabs)
		block := model.Block{Box: box.Clone(), Place: model.Place{Size: (to - from) * rowSize}}
		block.Box.Start[axis] += from
		block.Box.Count[axis] = to - from
		slabs[i] = backend.Put{Info: put.Info, Block: block, Payload: put.Payload.Part(from*rowSize, block.Size)}
	}
	return slabs
}

// putSlabs records all slabs or none. The first lane has seen every variable
// that another has, so it is the one to refuse a block, and goes first.
func (s *lanes) putSlabs(slabs []backend.Put) error {
	err := parallel.Do(len(slabs), len(slabs), func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if err := s.all[i].packer.PutData(&slabs[i]); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(slabs); i++ {
		err = s.all[i].packer.Record(&slabs[i])
	}
	return err
}
