package main

import (
	"fmt"
	"iter"
	"strconv"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// printEach counts and prints what a search finds, up to the limit.
func printEach[F any](f *finder, search iter.Seq2[F, error], show func(F) error) error {
	for found, err := range search {
		if err == nil && !f.count {
			err = show(found)
		}
		if err != nil {
			return err
		}
		f.found++
		if f.found == f.limit {
			return errLimit
		}
	}
	return nil
}

// printHeader prints it for the first variable, and checks that the others fit it.
func (f *finder) printHeader(name string, axes int) error {
	switch {
	case f.count || f.json || f.hasHeader && axes == f.axes:
		return nil
	case f.hasHeader:
		return fmt.Errorf("variable %q has another number of axes than %q, so they cannot share columns; use --json, or search them apart",
			name, f.targets[0].Name())
	}
	f.hasHeader = true
	f.axes = axes
	columns := func(name string) (names string) {
		for axis := range axes {
			names += "," + name + strconv.Itoa(axis)
		}
		return names
	}
	rest := columns("i") + ",value"
	if f.blocks {
		rest = ",writer" + columns("start") + columns("count")
	}
	first := "step,block"
	if f.several {
		first = "variable," + first
	}
	_, err := fmt.Fprintln(f.out, first+rest)
	return err
}

// nameInLine returns the name of the variable being searched, if the lines are to have it.
func (f *finder) nameInLine() string {
	if !f.several {
		return ""
	}
	return f.target.Name()
}

// startLine returns the memory for a line of CSV, with the variable's column if there is one.
func (f *finder) startLine() []byte {
	line := f.out.AvailableBuffer()
	if !f.several {
		return line
	}
	return append(append(line, f.target.csvName...), ',')
}

func (f *finder) printBlock(b engine.FoundBlock) error {
	if f.json {
		return printJSON(f.out, struct {
			Variable string `json:"variable,omitempty"`
			Step     int    `json:"step"`
			Block    int    `json:"block"`
			Writer   int    `json:"writer"`
			Start    []int  `json:"start"`
			Count    []int  `json:"count"`
		}{f.nameInLine(), b.Step, b.BlockID, b.Writer, append([]int{}, b.Box.Start...), append([]int{}, b.Box.Count...)})
	}
	line := appendFields(f.startLine(), []int{b.Step, b.BlockID, b.Writer}, b.Box.Start, b.Box.Count)
	_, err := f.out.Write(append(line[:len(line)-1], '\n'))
	return err
}

func (f *finder) printCell(c engine.FoundCell[variable.Value]) error {
	if f.json {
		return printJSON(f.out, struct {
			Variable string    `json:"variable,omitempty"`
			Step     int       `json:"step"`
			Block    int       `json:"block"`
			Position []int     `json:"position"`
			Value    jsonValue `json:"value"`
		}{f.nameInLine(), c.Step, c.BlockID, append([]int{}, c.Position...), jsonValue{c.Value}})
	}
	line := appendFields(f.startLine(), []int{c.Step, c.BlockID}, c.Position)
	line = append(line, c.Value.String()...)
	_, err := f.out.Write(append(line, '\n'))
	return err
}

// appendFields appends numbers, each with a comma after it.
func appendFields(line []byte, lists ...[]int) []byte {
	for _, list := range lists {
		for _, n := range list {
			line = append(strconv.AppendInt(line, int64(n), 10), ',')
		}
	}
	return line
}
