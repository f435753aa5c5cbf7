package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// A flow is what goes through a stream: a workload at each end, and the Count of those that take one.
type flow struct {
	name, write, read string
	count, steps      int
}

var (
	bulkFlow   = flow{name: "bulk", write: "write-bulk", read: "read-bulk", steps: bulkSteps}
	blocksFlow = flow{name: "blocks", write: "write-blocks", read: "read-blocks-steps", count: 32, steps: blockSteps}
)

func tinyFlow(steps int) flow {
	return flow{name: "tiny", write: "write-tiny", read: "read-tiny", count: steps, steps: steps}
}

func attributesFlow(steps int) flow {
	return flow{name: "attributes", write: "write-new-attributes", read: "read-new-attributes", count: steps, steps: steps}
}

// runEnd runs the workload of one end in a new process.
func (f flow) runEnd(ctx context.Context, program []string, name, path string, settings []string) (sample, error) {
	w, err := findWorkload(name)
	if err != nil {
		return sample{}, err
	}
	if w.count != 0 {
		settings = append([]string{fmt.Sprint("Count=", f.count)}, settings...)
	}
	return runOnce(ctx, program, name, path, settings...)
}

// A pair is a writer and a reader of one flow, each adios2Side or pasoSide.
type pair struct {
	flow           flow
	writer, reader int
	// settings go to both ends, with spaces between them.
	settings string
	// delayed puts the two at the ends of a link.
	delayed bool
}

func (p pair) setUp() string { return cmp.Or(p.settings, "defaults") }

func (p pair) ends() string {
	return fmt.Sprintf("%s to %s, %s", sideNames[p.writer], sideNames[p.reader], p.setUp())
}

func (p pair) String() string {
	text := fmt.Sprintf("%s, %d steps, %s", p.flow.name, p.flow.steps, p.ends())
	if p.delayed {
		text += ", delayed"
	}
	return text
}

const wan = "DataTransport=WAN"

// tunings returns the settings of a pair that are worth trying.
func (p pair) tunings() []pair {
	if p.settings != wan || p.reader != adios2Side {
		return []pair{p}
	}
	off, on := p, p
	off.settings += " SpeculativePreloadMode=Off"
	on.settings += " SpeculativePreloadMode=On"
	switch p.flow {
	case bulkFlow:
		return []pair{off, on}
	case blocksFlow:
		return []pair{on} // without preload, ADIOS2 asks for each block by itself, and takes minutes
	}
	return []pair{off} // with preload, ADIOS2 takes some twenty times as long over small steps
}

// A route is a way to stream with paso, and the settings of the ADIOS2 pair that it is held against.
type route struct {
	name, adios2 string
	pair
}

var (
	defaultRoute     = route{"default", "", pair{writer: pasoSide, reader: pasoSide}}
	tcpRoute         = route{"tcp", wan, pair{writer: pasoSide, reader: pasoSide, settings: "SharedMemory=Off"}}
	stockWriterRoute = route{"stock-writer", wan, pair{writer: adios2Side, reader: pasoSide, settings: wan}}
	stockReaderRoute = route{"stock-reader", wan, pair{writer: pasoSide, reader: adios2Side, settings: wan}}
	delayedRoute     = route{"delayed", wan, pair{writer: pasoSide, reader: pasoSide, settings: "SharedMemory=Off", delayed: true}}
	// tenfoldRoute shows growth with the steps, and is run without ADIOS2.
	tenfoldRoute = route{name: "tenfold", pair: defaultRoute.pair}
)

// A streamRow sets the best of ADIOS2's own pairs, if it has any, against the best of the others.
type streamRow struct {
	name string
	// aliases are the names that choose the row.
	aliases       []string
	adios2, other []pair
}

func rowsOf(f flow, routes ...route) (rows []streamRow) {
	for _, r := range routes {
		name := f.name + "-" + r.name
		r.flow = f
		row := streamRow{name: name, aliases: []string{name, f.name, r.name}, other: r.tunings()}
		if r.name != tenfoldRoute.name {
			row.adios2 = pair{flow: f, writer: adios2Side, reader: adios2Side, settings: r.adios2, delayed: r.delayed}.tunings()
		}
		rows = append(rows, row)
	}
	return rows
}

var streamRows = slices.Concat(
	rowsOf(bulkFlow, defaultRoute, tcpRoute, stockWriterRoute, stockReaderRoute, delayedRoute),
	rowsOf(tinyFlow(tinySteps), defaultRoute, tcpRoute, stockWriterRoute, stockReaderRoute),
	rowsOf(tinyFlow(1000), delayedRoute),
	rowsOf(blocksFlow, defaultRoute, tcpRoute),
	rowsOf(attributesFlow(3000), defaultRoute, tcpRoute),
	rowsOf(attributesFlow(30000), tenfoldRoute),
)

func streamRowNames() (names []string) {
	for _, r := range streamRows {
		names = append(names, r.name)
	}
	return names
}

// chooseStreams returns the rows with any of the names, or all.
func chooseStreams(names []string) (rows []streamRow, err error) {
	var known []string
	for _, r := range streamRows {
		known = append(known, r.aliases...)
		if len(names) == 0 || slices.ContainsFunc(names, func(n string) bool { return slices.Contains(r.aliases, n) }) {
			rows = append(rows, r)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no row %q: choose from %s, or either half of such a name", name, strings.Join(streamRowNames(), ", "))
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
