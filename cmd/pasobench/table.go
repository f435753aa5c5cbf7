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

func (r row) overBare() float64 { return r.seconds(pasoSide) / r.seconds(bareSide) }

func mebibytes(n int) float64 { return float64(n) / (1 << 20) }

func milliseconds(d time.Duration) float64 { return 1000 * d.Seconds() }

// tableRule returns the line under the heading of a table whose columns, but for the first, hold numbers.
func tableRule(columns int) string { return "| --- |" + strings.Repeat(" ---: |", columns-1) + "\n" }

// sectionTables returns the tables of the chosen sections, with an empty line behind each.
func sectionTables(chosen []string, tableOf map[string]func() (string, error)) (text string, _ error) {
	for _, section := range chosen {
		table, err := tableOf[section]()
		if err != nil {
			return "", err
		}
		text += table + "\n"
	}
	return text, nil
}

// tables returns the results as Markdown, a table for each group.
func tables(rows []row, o compareOptions) string {
	var text string
	for _, g := range groups {
		members := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.group != g })
		switch {
		case len(members) == 0:
		case g == fileGroup:
			text += fileTable(members)
		case g == blockGroup:
			text += plainTable(members) + fmt.Sprintf("Geometric mean of %d ratios: **%.2fx**.\n\n", len(members), geometricMean(members, row.ratio))
		default:
			text += plainTable(members)
		}
	}
	text += fmt.Sprintf("Seconds are the median of %d runs, and memory is the highest resident set of one process.\n", o.runs)
	if o.cold {
		text += "Before each run, its input was synced and dropped from the page cache.\n"
	}
	return text
}

func geometricMean(rows []row, of func(row) float64) float64 {
	var logs float64
	for _, r := range rows {
		logs += math.Log(of(r))
	}
	return math.Exp(logs / float64(len(rows)))
}

func fileTable(rows []row) string {
	text := "| Workload | ADIOS2, s | paso, s | Ratio | Bare system calls, s | paso / bare | ADIOS2, MiB | paso, MiB | paso beyond the arrays, MiB |\n" + tableRule(9)
	var counted []row
	for _, r := range rows {
		text += fmt.Sprintf("| %s | %.4f | %.4f | %.1fx | %.4f | %.2f | %.0f | %.0f | %.0f |\n",
			r.name, r.seconds(adios2Side), r.seconds(pasoSide), r.ratio(), r.seconds(bareSide), r.overBare(),
			mebibytes(r.memory(adios2Side)), mebibytes(r.memory(pasoSide)), mebibytes(r.memory(pasoSide)-r.arrays))
		if r.inMean() {
			counted = append(counted, r)
		}
	}
	if len(counted) == 0 {
		return text + "\n"
	}
	return text + fmt.Sprintf("\nGeometric mean of %d ratios, leaving out read-last: **%.2fx**. paso takes **%.2f** times as long as the bare calls.\n\n",
		len(counted), geometricMean(counted, row.ratio), geometricMean(counted, row.overBare))
}

// plainTable is for workloads that have no bare side.
func plainTable(rows []row) string {
	text := "| Workload | ADIOS2, s | paso, s | Ratio | ADIOS2, MiB | paso, MiB |\n" + tableRule(6)
	for _, r := range rows {
		if r.pasoOnly {
			text += fmt.Sprintf("| %s | | %.4f | | | %.0f |\n", r.name, r.seconds(pasoSide), mebibytes(r.memory(pasoSide)))
			continue
		}
		text += fmt.Sprintf("| %s | %.4f | %.4f | %.2fx | %.0f | %.0f |\n", r.name, r.seconds(adios2Side), r.seconds(pasoSide), r.ratio(),
			mebibytes(r.memory(adios2Side)), mebibytes(r.memory(pasoSide)))
	}
	return text + "\n"
}
