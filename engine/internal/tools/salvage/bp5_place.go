package salvage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
)

// ADIOS2 only adds to a data file, and leaves zeros between what it writes. A record of
// md.idx is believed if it agrees with that. The data of the other steps is looked for by infer.

// edge is how far the steps so far have filled a data file. The metadata says that twice, by
// DataBlockSize and by the blocks, so damage to one does not put the blame on the next step.
type edge struct {
	least, most int
	// step is the last one that wrote to the file.
	step int
}

// stretch is one piece of a writer's data.
type stretch struct {
	file, start int
	edge
}

// placer goes through the steps in order.
type placer struct {
	*bp5Search
	ctx   context.Context
	edges map[int]edge
	// lastUnplaced is the last step whose data is in unknown places, or -1.
	lastUnplaced int
	// run is the steps in a row that need infer, and hint the last place that was believed.
	run  []int
	hint *bpformat.Listing
}

func (s *bp5Search) placeData(ctx context.Context) error {
	if !slices.ContainsFunc(s.found, func(f foundStep) bool { return !f.sealed && f.lost == nil }) {
		return nil
	}
	p := placer{bp5Search: s, ctx: ctx, edges: map[int]edge{}, lastUnplaced: -1}
	for n := range s.found {
		if err := cmp.Or(ctx.Err(), p.place(n)); err != nil {
			return err
		}
	}
	return p.infer(nil)
}

func (p *placer) place(n int) error {
	f := &p.found[n]
	step, err := p.openStep(p.ctx, f)
	if err != nil {
		if !IsLoss(err) {
			return err
		}
		err = p.infer(map[int]int{})
		p.lastUnplaced = n
		return err
	}
	if step.locator == nil {
		p.run = append(p.run, n)
		return nil
	}
	stretches := stretchesOf(step)
	if !f.sealed {
		f.doubt, err = p.checkRecord(n, stretches)
		if f.doubt != nil || err != nil {
			p.run = append(p.run, n)
			return err
		}
		p.hint = f.listed
	}
	starts := map[int]int{}
	for _, s := range slices.Backward(stretches) {
		starts[s.file] = s.start
	}
	err = p.infer(starts)
	for _, s := range stretches {
		p.edges[s.file] = edge{s.least, s.most, n}
	}
	return err
}

// stretchesOf returns a step's pieces of data, in the order of the files.
func stretchesOf(step *bp5Step) (all []stretch) {
	ends := make([]int, step.writers)
	_ = step.eachBlock(func(v *model.Variable, i int) { // a variable that is damaged only makes the edge less sharp
		b := v.Place(i)
		ends[b.Writer] = max(ends[b.Writer], b.Location+b.Size)
	})
	for writer, end := range ends {
		size := min(step.DataSize(writer), 1<<59)
		for offset := 0; offset < size; {
			file, start, room := step.locator.Locate(writer, offset)
			room = min(room, size-offset)
			all = append(all, stretch{file, start, edge{least: start + min(room, max(end-offset, 0)), most: start + room}})
			offset += room
		}
	}
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Or(a.file-b.file, a.start-b.start) })
	return all
}

// checkRecord returns a doubt if a step's data does not follow on that of the steps before.
func (p *placer) checkRecord(n int, stretches []stretch) (doubt, err error) {
	var before edge
	for i, s := range stretches {
		sharp := true
		if i == 0 || s.file != stretches[i-1].file {
			// A writer that appends starts behind whatever a killed one has left.
			before = p.edges[s.file]
			sharp = len(p.run) == 0 && before.step >= p.lastUnplaced && (n == 0 || !p.found[n].listed.FollowsWriters) && (p.lastUnplaced < 0 || before.most > 0)
		}
		follows := s.start >= before.least
		if follows && sharp && s.start != alignUp(before.most, defaultStripe) {
			if follows, err = p.allZero(s.file, before.most, s.start); err != nil {
				return nil, err
			}
		}
		if !follows {
			return errs.In(disk.IndexFile, errs.Damaged("it puts data at byte %d of %s, but the data before that ends at byte %d",
				s.start, disk.DataFile(s.file), before.most)), nil
		}
		before = s.edge
	}
	return nil, nil
}

// allZero reports whether as much of a range as the file has could be padding.
func (p *placer) allZero(file, from, to int) (bool, error) {
	buffer := make([]byte, min(max(to-from, 0), page))
	for ; from < to; from += len(buffer) {
		n, err := disk.Present(p.files.Data.ReadAt(p.ctx, file, buffer[:min(len(buffer), to-from)], from))
		switch {
		case IsLoss(err): // what cannot be read speaks for neither
		case err != nil || n == 0:
			return err == nil, err
		case slices.Max(buffer[:n]) != 0:
			return false, nil
		}
	}
	return true, nil
}

// filesOf returns the data file that each writer presumably has.
func (p *placer) filesOf(writers int) []int {
	files := make([]int, writers)
	for writer := range files {
		switch {
		case p.hint != nil && p.hint.Entry.Writers() == writers:
			files[writer], _, _ = p.hint.Entry.Locate(writer, 0)
		case p.dataFiles >= writers:
			files[writer] = writer
		default: // neighbours share a file, and the first files have one more
			each := writers / max(p.dataFiles, 1)
			larger := writers % max(p.dataFiles, 1)
			files[writer] = max(writer/(each+1), (writer-larger)/each)
		}
	}
	return files
}

// infer works out where the data of the run is. next has where the step after it starts in each file, and is nil at the end.
func (p *placer) infer(next map[int]int) error {
	if len(p.run) == 0 {
		return nil
	}
	chains := map[int][]*link{}
	places := make([]*inferred, 0, len(p.run))
	for _, n := range p.run {
		place, err := p.link(n, chains)
		if err != nil && !IsLoss(err) {
			return err
		}
		if err != nil {
			next = map[int]int{}
			break
		}
		places = append(places, place)
	}
	for _, file := range slices.Sorted(maps.Keys(chains)) {
		before := p.edges[file]
		if p.lastUnplaced >= 0 && before.step <= p.lastUnplaced {
			continue
		}
		t := tracer{placer: p, file: file, start: before.most, chain: chains[file], last: next == nil}
		t.next, t.hasNext = next[file]
		if err := t.trace(); err != nil {
			return err
		}
	}
	for i, n := range p.run {
		f := &p.found[n]
		switch {
		case i < len(places) && (places[i].settle() || f.locator == nil):
			f.locator = places[i]
			f.inferred = places[i]
			f.doubt = nil
		case f.locator == nil:
			f.doubt = errUnplaced
		}
	}
	p.lastUnplaced = p.run[len(p.run)-1]
	p.run = p.run[:0]
	return nil
}
