package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/paso/paso/cmd/internal/text"
)

// counted returns "1 step" or "3 steps".
func counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// stepRange is the steps from First to Last, both included.
type stepRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// ranges gathers ascending steps into runs. The result is never nil, which JSON would show as null.
func ranges(steps []int) []stepRange {
	runs := []stepRange{}
	for _, n := range steps {
		if last := len(runs) - 1; last >= 0 && runs[last].Last == n-1 {
			runs[last].Last = n
		} else {
			runs = append(runs, stepRange{n, n})
		}
	}
	return runs
}

// A textReport gathers lines, which may hold text from a dataset.
type textReport struct{ lines strings.Builder }

func (r *textReport) add(line string) { r.lines.WriteString(text.Safe(line) + "\n") }

func (r *textReport) print(out io.Writer) error {
	_, err := io.WriteString(out, r.lines.String())
	return err
}

// joinRanges returns text such as "0-4, 7".
func joinRanges(runs []stepRange) string {
	parts := make([]string, len(runs))
	for i, run := range runs {
		parts[i] = strconv.Itoa(run.First)
		if run.Last > run.First {
			parts[i] += "-" + strconv.Itoa(run.Last)
		}
	}
	return strings.Join(parts, ", ")
}

// listSteps is joinRanges for what follows a colon, where a lone number would pass for a count.
func listSteps(runs []stepRange) string {
	if len(runs) == 1 && runs[0].First == runs[0].Last {
		return "step " + joinRanges(runs)
	}
	return joinRanges(runs)
}
