package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/picture"
)

const maxBins = 1000

// A pointCount counts the values that a picture cannot show, so that its notes can.
type pointCount struct{ shown, infinite, notPositive, beyond int }

// admits counts a point, and reports whether it is shown. A histogram's has no x.
func (t *pointCount) admits(j *plotJob, x, y float64) bool {
	switch {
	case j.limits.Admit(y) && j.acrossLimits.Admit(x):
		t.shown++
		return true
	case math.IsNaN(x) || math.IsNaN(y):
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		t.infinite++
	case j.limits.Log && y <= 0 || j.acrossLimits.Log && x <= 0:
		t.notPositive++
	default:
		t.beyond++
	}
	return false
}

func (t *pointCount) notes(noun string, curves []samples) []string {
	missing := -t.shown - t.infinite - t.notPositive - t.beyond
	for _, curve := range curves {
		missing += curve.cells
	}
	var leftOut []string
	add := func(n int, why string) {
		if n > 0 {
			leftOut = append(leftOut, fmt.Sprintf("%d %s", n, why))
		}
	}
	add(missing, "NaN or unwritten")
	add(t.infinite, "infinite")
	add(t.notPositive, "zero or less")
	add(t.beyond, "beyond the limits")
	notes := []string{counted(t.shown, noun)}
	if len(leftOut) > 0 {
		notes = append(notes, "left out: "+strings.Join(leftOut, ", "))
	}
	return notes
}

// addHistograms gives a frame one for each curve, all with the same bins.
func (j *plotJob) addHistograms(f *picture.Frame, names []string, curves []samples, found survey) error {
	whole := !slices.ContainsFunc(curves, func(c samples) bool { return !c.wholeY })
	bins := picture.NewBins(found.y, j.limits, j.histogramBins(found.y, whole, len(curves)), whole)
	var t pointCount
	for i, curve := range curves {
		counts := make([]float64, bins.Len())
		err := curve.each(func(b batch) {
			for _, y := range b.y {
				if t.admits(j, 0, y) {
					counts[bins.Within(y)]++
				}
			}
		})
		if err != nil {
			return err
		}
		f.Curves = append(f.Curves, picture.Curve{Name: names[i], X: bins.Edges(), Y: counts})
	}
	f.Kind = picture.Bars
	f.X = picture.Axis{Label: f.Quantity, Whole: whole}
	f.Quantity = "count"
	f.Notes = append(f.Notes, t.notes("value", curves)...)
	return nil
}

func (j *plotJob) histogramBins(values picture.Extent, whole bool, curves int) int {
	if j.bins > 0 {
		return j.bins
	}
	const fewest = 10
	most := min(200, j.cells(math.Inf(1)).X)
	if whole && !j.limits.Log && values.Max-values.Min < float64(most) {
		return most // which gives each integer its own
	}
	rice := 2 * math.Cbrt(float64(values.Count/curves))
	return min(max(int(rice), fewest), most)
}

// maxDots is about where they merge into a blot on a page, and maxTerminalDots in a terminal.
const maxDots, maxTerminalDots = 10_000, 400

// addPoints gives a frame dots, or their density if they are too many to be told apart.
func (j *plotJob) addPoints(f *picture.Frame, names []string, curves []samples, found survey) error {
	count := found.y.Count
	several := len(curves) > 1
	isCrowd := count > maxDots || j.format == "" && count > maxTerminalDots
	switch {
	case several && (j.density || count > len(curves)*maxDots):
		return errors.New("a density shows one variable against another; draw them one at a time, or choose fewer points with --box")
	case !several && (j.density || isCrowd):
		return j.addDensity(f, curves[0], found)
	}
	var t pointCount
	for i, curve := range curves {
		dots := picture.Curve{Name: names[i]}
		err := curve.each(func(b batch) {
			for i, y := range b.y {
				if t.admits(j, b.x[i], y) {
					dots.Add(b.x[i], y)
				}
			}
		})
		if err != nil {
			return err
		}
		f.Curves = append(f.Curves, dots)
	}
	f.Kind = picture.Dots
	f.Notes = append(f.Notes, t.notes("point", curves)...)
	return nil
}

func (j *plotJob) addDensity(f *picture.Frame, points samples, found survey) error {
	const ratio = 4.0 / 3 // of the picture's width to its height
	const fewest, most = 40, 400
	// Some nine points to a bin, so that noise does not drown the picture.
	wanted := min(max(int(math.Sqrt(float64(found.y.Count))/3), fewest), most)
	room := j.cells(ratio)
	columns := picture.NewBins(found.x, j.acrossLimits, min(cmp.Or(j.bins, int(float64(wanted)*ratio)), room.X), points.wholeX)
	rows := picture.NewBins(found.y, j.limits, min(cmp.Or(j.bins, wanted), room.Y), points.wholeY)
	counts := make([]float64, rows.Len()*columns.Len())
	var t pointCount
	err := points.each(func(b batch) {
		for i, y := range b.y {
			if t.admits(j, b.x[i], y) {
				counts[rows.Within(y)*columns.Len()+columns.Within(b.x[i])]++
			}
		}
	})
	for i, count := range counts {
		if count == 0 {
			counts[i] = math.NaN()
		}
	}
	f.Kind = picture.Density
	f.X = columns.Axis(f.X.Label)
	f.X.Whole = points.wholeX
	f.Y = rows.Axis(f.Quantity)
	f.Y.Whole = points.wholeY
	f.Quantity = "points per bin"
	f.Values = counts
	f.CellAspect = ratio * float64(rows.Len()) / float64(columns.Len())
	f.Notes = append(f.Notes, t.notes("point", []samples{points})...)
	return err
}
