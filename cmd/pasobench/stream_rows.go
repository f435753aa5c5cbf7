package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A pair is a writer and a reader of one workload, each adios2Side or pasoSide.
type pair struct {
	workload       string
	writer, reader int
	// settings go to both ends, with spaces between them.
	settings string
}

func (p pair) setUp() string { return cmp.Or(p.settings, "defaults") }

func (p pair) ends() string {
	names := [sides]string{adios2Side: "ADIOS2", pasoSide: "paso"}
	return fmt.Sprintf("%s to %s, %s", names[p.writer], names[p.reader], p.setUp())
}

func (p pair) String() string { return p.workload + ", " + p.ends() }

const wan = "DataTransport=WAN"

// tunings returns the settings of a pair that are worth trying.
func (p pair) tunings() []pair {
	if p.settings != wan || p.reader != adios2Side {
		return []pair{p}
	}
	off, on := p, p
	off.settings += " SpeculativePreloadMode=Off"
	on.settings += " SpeculativePreloadMode=On"
	if p.workload == "tiny" {
		return []pair{off} // with preload, ADIOS2 takes some twenty times as long
	}
	return []pair{off, on}
}

// A route is a way to stream with paso, and the settings of the ADIOS2 pair that it is held against.
type route struct {
	name, adios2 string
	pair
}

var routes = []route{
	{"default", "", pair{writer: pasoSide, reader: pasoSide}},
	{"tcp", wan, pair{writer: pasoSide, reader: pasoSide, settings: "SharedMemory=Off"}},
	{"stock-writer", wan, pair{writer: adios2Side, reader: pasoSide, settings: wan}},
	{"stock-reader", wan, pair{writer: pasoSide, reader: adios2Side, settings: wan}},
}

func routeNames() (names []string) {
	for _, r := range routes {
		names = append(names, r.name)
	}
	return names
}

// A streamRow sets the best of ADIOS2's own pairs against the best of the others.
type streamRow struct {
	name          string
	adios2, other []pair
}

// chooseStreams returns the rows with any of the names, or all.
func chooseStreams(names []string) (rows []streamRow, err error) {
	var known []string
	for _, workload := range []string{"bulk", "tiny"} {
		for _, r := range routes {
			name := workload + "-" + r.name
			aliases := []string{name, workload, r.name}
			known = append(known, aliases...)
			if len(names) == 0 || slices.ContainsFunc(names, func(n string) bool { return slices.Contains(aliases, n) }) {
				r.workload = workload
				rows = append(rows, streamRow{name, pair{workload, adios2Side, adios2Side, r.adios2}.tunings(), r.tunings()})
			}
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no row %q: choose from %s", name, strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "))
		}
	}
	return rows, nil
}

// pairsOf returns each pair once, as rows share ADIOS2's.
func pairsOf(rows []streamRow) (pairs []pair) {
	for _, r := range rows {
		for _, p := range slices.Concat(r.adios2, r.other) {
			if !slices.Contains(pairs, p) {
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}
