package core

import (
	"fmt"
	"log/slog"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// shapeLog has the shapes that global arrays were put with in the open step.
// Nearly always none changes within a step, and then nothing is looked up.
type shapeLog struct {
	puts []namedShape
	// byName has the latest shapes of the Puts that are no longer in the list.
	byName map[string][]int
	// reshapes is how often SetShape had been called in the IO when the step had its first Put.
	reshapes int
	started  bool
}

type namedShape struct {
	name  string
	shape []int
}

func (l *shapeLog) add(info *variable.Info, reshapes int) {
	if info.Kind != variable.GlobalArray {
		return
	}
	if !l.started {
		l.started = true
		l.reshapes = reshapes
	}
	if last := len(l.puts) - 1; last >= 0 && l.puts[last].name == info.Name {
		l.puts[last].shape = info.Shape // so the log does not grow with an array's blocks
		return
	}
	l.puts = append(l.puts, namedShape{info.Name, info.Shape})
}

// earlier returns the shape of an array's latest Put, if that may differ from its shape now.
func (l *shapeLog) earlier(name string, reshapes int) []int {
	if !l.started || reshapes == l.reshapes {
		return nil
	}
	if l.byName == nil {
		l.byName = map[string][]int{}
	}
	for _, put := range l.puts {
		l.byName[put.name] = put.shape
	}
	l.puts = l.puts[:0]
	return l.byName[name]
}

func (l *shapeLog) reset() {
	clear(l.byName)
	l.puts = l.puts[:0]
	l.started = false
}

// admitsPastShape reports whether a lenient writer stores a box that is sound but reaches past the shape, as ADIOS2 does.
func (w *Writer) admitsPastShape(a *Array, c *choice) bool {
	box := c.box
	if !w.request.Lenient || a.info.Kind != variable.GlobalArray || !c.is(byBox) || c.isForGet() {
		return false
	}
	if len(box.Start) != len(a.info.Shape) || len(box.Count) != len(a.info.Shape) {
		return false
	}
	ends := make([]int, len(box.Count))
	for axis := range ends {
		ends[axis] = box.Start[axis] + box.Count[axis]
	}
	if _, ok := selection.Size(ends...); !ok || a.order.Check(box, ends) != nil {
		return false
	}
	w.warnOfShape(a.info.Name, fmt.Sprintf("a block (%v) reaches past the shape %v; "+
		"unless SetShape follows, the cells out there are read only by block", a.order.Box(box), a.order.Dims(a.info.Shape)))
	return true
}

// warnOfShape logs the first problem with a shape that a lenient writer lets pass.
func (w *Writer) warnOfShape(name, problem string) {
	if !w.warnedOfShape {
		w.warnedOfShape = true
		slog.Warn(fmt.Sprintf("paso: %s: step %d, variable %q: %s", w.Name(), w.sink.Step(), name, problem))
	}
}
