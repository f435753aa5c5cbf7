package main

import (
	"fmt"
	"io"

	"github.com/paso/paso/engine"
)

// outcome is what repair prints, and the form of its JSON. Steps have their old numbers, except in Kept.
type outcome struct {
	In             string      `json:"in"`
	Out            string      `json:"out"`
	Written        bool        `json:"written"`
	Steps          int         `json:"steps"`
	Kept           []keptRange `json:"kept"`
	Dropped        []stepRange `json:"dropped"`
	Partial        []stepRange `json:"partial"`
	Unchecked      []stepRange `json:"unchecked"`
	Inferred       []stepRange `json:"inferred"`
	LostAttributes []stepRange `json:"lost_attributes"`
	Damage         []damage    `json:"damage"`
	Suspect        []damage    `json:"suspect"`
	Notes          []string    `json:"notes"`
	Error          string      `json:"error,omitempty"`

	kept int
	err  error // decides the exit status
}

type keptRange struct {
	Old stepRange `json:"old"`
	New stepRange `json:"new"`
}

// lossError sums up loss that has been listed already.
type lossError struct{ in, out string }

func (e lossError) Error() string { return e.out + " has what could be saved of " + e.in }
func (lossError) Unwrap() error   { return engine.ErrDamaged }

func newOutcome(in, out string, report engine.RepairReport, err error) outcome {
	where := func(is func(engine.RepairedStep) bool) []stepRange {
		var steps []int
		for n, step := range report.Steps {
			if is(step) {
				steps = append(steps, n)
			}
		}
		return ranges(steps)
	}
	o := outcome{
		In: in, Out: out, Written: err == nil, Steps: len(report.Steps), err: err,
		Kept: []keptRange{}, Damage: []damage{}, Suspect: []damage{}, Notes: append([]string{}, report.Notes...),
		Dropped:        where(func(s engine.RepairedStep) bool { return s.New < 0 && len(s.Damage) > 0 }),
		Partial:        where(func(s engine.RepairedStep) bool { return s.New >= 0 && len(s.Damage) > 0 }),
		Unchecked:      where(func(s engine.RepairedStep) bool { return s.Unchecked }),
		Inferred:       where(func(s engine.RepairedStep) bool { return s.Inferred }),
		LostAttributes: where(func(s engine.RepairedStep) bool { return s.LostAttributes }),
	}
	for _, old := range where(func(s engine.RepairedStep) bool { return s.New >= 0 && o.Written }) {
		o.Kept = append(o.Kept, keptRange{old, stepRange{report.Steps[old.First].New, report.Steps[old.Last].New}})
		o.kept += old.Last - old.First + 1
	}
	for _, step := range report.Steps {
		o.Damage = appendDamage(o.Damage, step.Damage)
		o.Suspect = appendDamage(o.Suspect, step.Suspect)
	}
	if err != nil {
		o.Error = err.Error()
	} else if len(o.Damage)+len(o.Suspect) > 0 {
		o.err = lossError{in, out}
	}
	return o
}

func appendDamage(list []damage, found []engine.Damage) []damage {
	for _, d := range found {
		list = append(list, damage{&d.Step, d.Variable, d.Err.Error()})
	}
	return list
}

func (o outcome) printText(out io.Writer) error {
	var lines textReport
	steps := func(what string, runs []stepRange) {
		if len(runs) > 0 && o.Written {
			lines.add(what + ": " + listSteps(runs))
		}
	}
	for _, note := range o.Notes {
		lines.add("note: " + note)
	}
	for _, d := range o.Damage {
		lines.add("lost: " + d.Message)
	}
	for _, d := range o.Suspect {
		lines.add("suspect: " + d.Message)
	}
	steps("old steps dropped", o.Dropped)
	steps("old steps kept in part", o.Partial)
	steps("old steps whose attributes, if they set any, are lost to the steps after them", o.LostAttributes)
	steps("old steps that had no checksums (the new ones prove only that the copy has not changed since the repair)", o.Unchecked)
	steps("old steps whose place in the data files was inferred", o.Inferred)
	for _, k := range o.Kept {
		lines.add(fmt.Sprintf("kept: old %s as new %s", joinRanges([]stepRange{k.Old}), joinRanges([]stepRange{k.New})))
	}
	if o.Written {
		lines.add(fmt.Sprintf("%s: kept %d of %s", o.Out, o.kept, counted(o.Steps, "step")))
	}
	return lines.print(out)
}
