package salvage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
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
	*salvager
	edges map[int]edge
	// blind is the last step whose data is in unknown places, or -1.
	blind int
	// run is the steps in a row that need infer, and hint the last place that was believed.
	run  []int
	hint *listing
}

func (s *salvager) placeData() error {
	if !slices.ContainsFunc(s.steps, func(f found) bool { return !f.sealed && f.lost == nil }) {
		return nil
	}
	p := placer{salvager: s, edges: map[int]edge{}, blind: -1}
	for n := range s.steps {
		if err := cmp.Or(s.ctx.Err(), p.place(n)); err != nil {
			return err
		}
	}
	return p.infer(nil)
}

func (p *placer) place(n int) error {
	f := &p.steps[n]
	r, step, err := p.open(f)
	if err != nil {
		if !disk.IsLoss(err) {
			return err
		}
		err = p.infer(map[int]int{})
		p.blind = n
		return err
	}
	if step.place == nil {
		p.run = append(p.run, n)
		return nil
	}
	stretches := stretchesOf(step, r.Writers)
	if !f.sealed {
		if f.doubt, err = p.checkRecord(n, stretches); f.doubt != nil || err != nil {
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
func stretchesOf(step *salvagedStep, writers int) (all []stretch) {
	ends := make([]int, writers)
	_ = eachBlock(step, func(_ *backend.Variable, b *backend.Block) { // a variable that is damaged only makes the edge less sharp
		ends[b.Writer] = max(ends[b.Writer], b.Location+b.Size)
	})
	for writer, end := range ends {
		for offset, size := 0, min(step.DataSize(writer), 1<<59); offset < size; {
			file, start, room := step.place.Locate(writer, offset)
			room = min(room, size-offset)
			all = append(all, stretch{file, start, edge{least: start + min(room, max(end-offset, 0)), most: start + room}})
			offset += room
		}
	}
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Or(a.file-b.file, a.start-b.start) })
	return all
}

// eachBlock visits the blocks that have data. It goes on after a variable that cannot be decoded.
func eachBlock(step *salvagedStep, visit func(*backend.Variable, *backend.Block)) (first error) {
	for _, name := range step.Names() {
		v := new(backend.Variable)
		_, err := step.Variable(name, v)
		for i := range v.Blocks {
			if b := &v.Blocks[i]; b.Location >= 0 && b.Size > 0 {
				visit(v, b)
			}
		}
		first = cmp.Or(first, err)
	}
	return first
}

// checkRecord returns a doubt if a step's data does not follow on that of the steps before.
func (p *placer) checkRecord(n int, stretches []stretch) (doubt, err error) {
	var before edge
	for i, s := range stretches {
		sharp := true
		if i == 0 || s.file != stretches[i-1].file {
			// A writer that appends starts behind whatever a killed one has left.
			before = p.edges[s.file]
			sharp = len(p.run) == 0 && before.step >= p.blind && (n == 0 || !p.steps[n].listed.opens) && (p.blind < 0 || before.most > 0)
		}
		follows := s.start >= before.least
		if follows && sharp && s.start != alignUp(before.most, defaultStripe) {
			if follows, err = p.allZero(s.file, before.most, s.start); err != nil {
				return nil, err
			}
		}
		if !follows {
			return disk.In(indexFile, errs.Damaged("it puts data at byte %d of %s, but the data before that ends at byte %d",
				s.start, disk.DataFile(s.file), before.most)), nil
		}
		before = s.edge
	}
	return nil, nil
}

// allZero reports whether as much of a range as the file has could be padding.
func (s *salvager) allZero(file, from, to int) (bool, error) {
	for buffer := make([]byte, min(max(to-from, 0), 4096)); from < to; from += len(buffer) {
		n, err := disk.Present(s.files.Data.ReadAt(file, buffer[:min(len(buffer), to-from)], int64(from)))
		switch {
		case disk.IsLoss(err): // what cannot be read speaks for neither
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
		case p.hint != nil && p.hint.entry.Writers() == writers:
			files[writer], _, _ = p.hint.entry.Locate(writer, 0)
		case p.dataFiles >= writers:
			files[writer] = writer
		default: // neighbours share a file, and the first files have one more
			each, larger := writers/max(p.dataFiles, 1), writers%max(p.dataFiles, 1)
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
	chains, places := map[int][]*link{}, make([]*inferred, 0, len(p.run))
	for _, n := range p.run {
		place, err := p.link(n, chains)
		if err != nil && !disk.IsLoss(err) {
			return err
		} else if err != nil {
			next = map[int]int{}
			break
		}
		places = append(places, place)
	}
	for _, file := range slices.Sorted(maps.Keys(chains)) {
		before := p.edges[file]
		if p.blind >= 0 && before.step <= p.blind {
			continue
		}
		t := tracer{salvager: p.salvager, file: file, start: before.most, chain: chains[file], last: next == nil}
		if t.next, t.hasNext = next[file]; t.trace() != nil {
			return t.err
		}
	}
	for i, n := range p.run {
		switch f := &p.steps[n]; {
		case i < len(places) && (places[i].settle() || f.place == nil):
			f.place, f.doubt = places[i], nil
		case f.place == nil:
			f.doubt = errUnplaced
		}
	}
	p.blind, p.run = p.run[len(p.run)-1], p.run[:0]
	return nil
}
