package export

import (
	"context"
	"fmt"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/engine"
)

// mostNotes keeps a dataset of thousands of odd names from flooding the terminal.
const mostNotes = 10

// A zarrPlan lays a dataset out as the Python package's backend for xarray does.
// Its rules stand in bindings/python/src/paso/_xarray, and a test holds the two together.
type zarrPlan struct {
	*exporter
	// steps has the numbers of the chosen steps. A position is an index into it.
	steps      []int
	numbering  stepNumbering
	timelines  map[*source]*timeline
	attributes zarrAttributes

	coordinate stepCoordinate
	stepAxis   *axis
	nodes      []zarr.Node
	notes      []string
}

// writeZarr goes through the metadata first, so that what Zarr cannot hold is refused before any cell is read.
func (e *exporter) writeZarr(ctx context.Context) error {
	p := &zarrPlan{exporter: e, timelines: map[*source]*timeline{}}
	if err := p.survey(ctx); err != nil {
		return err
	}
	if err := p.gatherAttributes(); err != nil {
		return err
	}
	for _, t := range p.inOrder() {
		if t.refusal == nil {
			t.refusal = p.chooseFill(t)
		}
	}
	if err := e.checkSources(); err != nil {
		return err
	}
	root, err := p.layOut(ctx)
	if err != nil {
		return err
	}
	p.noteCaseClashes()
	p.sayNotes()
	return zarr.Write(ctx, e.Folder, root, p.nodes, func(done, total int64) {
		// The arrays are written one after the other, not step by step, so the bar counts hundredths of the bytes.
		percent := int(100 * float64(done) / float64(total))
		e.Progress(engine.Progress{Steps: percent, TotalSteps: 100, Bytes: done})
	})
}

func (p *zarrPlan) inOrder() []*timeline {
	timelines := make([]*timeline, len(p.sources))
	for i, s := range p.sources {
		timelines[i] = p.timelines[s]
	}
	return timelines
}

// note keeps what the store does not have as the dataset does.
func (p *zarrPlan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// noteCaseClashes warns of names such as T and t. They are too common to change.
func (p *zarrPlan) noteCaseClashes() {
	byLowerCase := map[string]string{}
	for _, node := range p.nodes {
		lower := strings.ToLower(node.Path)
		if other, found := byLowerCase[lower]; found {
			p.note("%q and %q differ only in letter case: do not copy the store to a disk that ignores it, as those of macOS and Windows do", other, node.Path)
		}
		byLowerCase[lower] = node.Path
	}
}

func (p *zarrPlan) sayNotes() {
	for _, note := range p.notes[:min(len(p.notes), mostNotes)] {
		p.Note("%s", note)
	}
	if more := len(p.notes) - mostNotes; more > 0 {
		p.Note("and %d more such notes", more)
	}
}
