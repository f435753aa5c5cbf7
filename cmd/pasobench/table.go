package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A row is every timed run of one workload.
type row struct {
	workload
	samples [sides][]sample
}

// seconds returns a side's median.
func (r row) seconds(side int) float64 {
	var all []float64
	for _, s := range r.samples[side] {
		all = append(all, s.seconds)
	}
	return median(all)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// memory returns a side's highest peak.
func (r row) memory(side int) (most int) {
	for _, s := range r.samples[side] {
		most = max(most, s.memory)
	}
	return most
}

func (r row) ratio() float64 { return r.seconds(adios2Side) / r.seconds(pasoSide) }

func mebibytes(n int) float64 { return float64(n) / (1 << 20) }

func milliseconds(d time.Duration) float64 { return 1000 * d.Seconds() }

// tableRule returns the line under the heading of a table whose columns, but for the first, hold numbers.
func tableRule(columns int) string { return "| --- |" + strings.Repeat(" ---: |", columns-1) + "\n" }

// table returns the results as Markdown.
func table(rows []row, runs int) string {
	var text strings.Builder
	text.WriteString("| Workload | ADIOS2, s | paso, s | Ratio | Bare system calls, s | ADIOS2, MiB | paso, MiB | paso beyond the arrays, MiB |\n")
	text.WriteString(tableRule(8))
	logs, counted := 0.0, 0
	for _, r := range rows {
		fmt.Fprintf(&text, "| %s | %.4f | %.4f | %.1fx | %.4f | %.0f | %.0f | %.0f |\n",
			r.name, r.seconds(adios2Side), r.seconds(pasoSide), r.ratio(), r.seconds(bareSide),
			mebibytes(r.memory(adios2Side)), mebibytes(r.memory(pasoSide)), mebibytes(r.memory(pasoSide)-r.arrays))
		if r.inMean() {
			logs += math.Log(r.ratio())
			counted++
		}
	}
	fmt.Fprintf(&text, "\nSeconds are the median of %d runs, and memory is the highest resident set of one process.\n", runs)
	if counted > 0 {
		fmt.Fprintf(&text, "Geometric mean of %d ratios, leaving out read-last: **%.2fx**.\n", counted, math.Exp(logs/float64(counted)))
	}
	return text.String()
}
