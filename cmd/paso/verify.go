package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

func newVerify() *cobra.Command {
	var asJSON bool
	from := endpoint{engine: "File"}
	cmd := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Check datasets for damage",
		Long: `Verify reads all of a dataset's metadata and data, and checks them against their
checksums. It names each damaged step and variable, and changes nothing.

Steps that ADIOS2 wrote carry no checksum. Verify lists them: it can tell that
their bytes are all there and fit their min and max, but not that they are
right.

Of a lattice file it checks the sums, the plaquette and the link trace that the
file states. It prints the last two of any gauge field, computed afresh.

Exit status: 0 good, 1 damaged, 2 the dataset could not be checked, 3 no damage,
but its writer died or gave up. A writer that is still at work gives 0.

Of several paths, each gets one line, and a bad one does not stop the rest. The
status is the first of 1, 2 and 3 that any has. A quoted pattern is one dataset.`,
		Example: `  paso verify run.bp
  paso verify out_*.bp
  paso verify --json run.bp | jq '.damage[].step'`,
		Args: operandsFrom(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			input, err := from.declare()
			if err != nil {
				return err
			}
			if len(args) > 1 {
				return verifyMany(cmd, input, args, asJSON)
			}
			v := verify(cmd, input, args[0])
			if asJSON {
				return errors.Join(v.err, printJSON(cmd.OutOrStdout(), v))
			}
			return errors.Join(v.err, v.printText(cmd.OutOrStdout()))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line with one JSON object for each path")
	from.addLayoutFlag(cmd)
	return cmd
}

func verify(cmd *cobra.Command, input *engine.IO, path string) verdict {
	progress, wipe := showProgress(cmd)
	defer wipe()
	report, err := input.Verify(cmd.Context(), path, engine.OnProgress(progress))
	return newVerdict(engine.Redact(path), report, err)
}

// verdict is what verify prints, and the form of its JSON.
type verdict struct {
	Path       string      `json:"path"`
	OK         bool        `json:"ok"`
	Steps      int         `json:"steps"`
	Bytes      int64       `json:"bytes"`
	Unfinished bool        `json:"unfinished"`
	WriterDied bool        `json:"writer_died,omitempty"`
	Unchecked  []stepRange `json:"unchecked"`
	Damage     []damage    `json:"damage"`
	Error      string      `json:"error,omitempty"` // why the check did not reach the end
	*gauge                 // the first gauge field, if there is one

	members []engine.Member
	err     error // decides the exit status
}

type gauge struct {
	Dims    [4]int `json:"dims"`
	Colours int    `json:"colours"`
	// These are nil if they are not finite, which JSON cannot say.
	Plaquette *float64 `json:"plaquette"`
	LinkTrace *float64 `json:"link_trace"`

	line string
}

func newGauge(f engine.GaugeField) *gauge {
	finite := func(x float64) *float64 {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	line := fmt.Sprintf("%s: dims %v, plaquette %.12g, link trace %.12g", f.Variable, f.Dims, f.Plaquette, f.LinkTrace)
	if f.Colours != 3 {
		line += fmt.Sprintf(", SU(%d)", f.Colours)
	}
	return &gauge{Dims: f.Dims, Colours: f.Colours, Plaquette: finite(f.Plaquette), LinkTrace: finite(f.LinkTrace), line: line}
}

type damage struct {
	Step     *int   `json:"step,omitempty"`
	Variable string `json:"variable,omitempty"`
	Message  string `json:"message"`
}

// damagedError sums up damage that has been listed already.
type damagedError string

func (path damagedError) Error() string { return string(path) + " is damaged" }
func (damagedError) Unwrap() error      { return engine.ErrDamaged }

// abandonedError is for a dataset that has no damage, and that its writer did not finish.
type abandonedError string

func (path abandonedError) Error() string {
	return string(path) + " is unfinished: its writer died or gave up"
}

func newVerdict(path string, report engine.Report, err error) verdict {
	if errors.Is(err, engine.ErrDamaged) {
		report.Damage = append(report.Damage, engine.Damage{Step: -1, Err: err})
		err = nil
	}
	v := verdict{
		Path: path, Steps: report.Steps, Bytes: report.Bytes, Unfinished: report.Dataset.Unfinished, WriterDied: report.Dataset.WriterDied,
		Unchecked: ranges(report.Unchecked), Damage: []damage{}, members: report.Members, err: err,
	}
	if err != nil {
		v.Error = err.Error()
	}
	if len(report.Gauge) > 0 {
		v.gauge = newGauge(report.Gauge[0])
	}
	for _, d := range report.Damage {
		entry := damage{Variable: d.Variable, Message: d.Err.Error()}
		if d.Step >= 0 {
			entry.Step = &d.Step
		}
		v.Damage = append(v.Damage, entry)
	}
	if len(v.Damage) > 0 {
		v.err = damagedError(path)
		switch {
		case !strings.HasPrefix(report.Dataset.Format, "BP"):
		case report.Members != nil:
			v.err = fmt.Errorf("%w; `paso repair` takes the damaged datasets one at a time", v.err)
		default:
			v.err = fmt.Errorf("%w; `paso repair` copies the intact steps to a new dataset", v.err)
		}
		if err != nil {
			v.err = fmt.Errorf("%w, and the check stopped: %w", v.err, err)
		}
	}
	if v.err == nil && v.WriterDied {
		v.err = abandonedError(path)
	}
	v.OK = v.err == nil
	return v
}

func (v verdict) printText(out io.Writer) error {
	var lines textReport
	for _, d := range v.Damage {
		lines.add("damaged: " + d.Message)
	}
	for _, remark := range v.remarks() {
		lines.add(remark)
	}
	if len(v.Damage) == 0 && v.Error == "" {
		lines.add(v.Path + ": " + v.extent())
	}
	return lines.print(out)
}

// extent says how much was found to be good.
func (v verdict) extent() string {
	return fmt.Sprintf("no damage found in %s, %s of arrays", counted(v.Steps, "step"), counted(v.Bytes, "byte"))
}

// remarks returns what is worth knowing besides damage.
func (v verdict) remarks() (remarks []string) {
	if len(v.Unchecked) > 0 && v.Error == "" {
		remarks = append(remarks, "steps with no checksum: "+listSteps(v.Unchecked))
	}
	switch {
	case v.members != nil:
		for _, m := range v.members {
			if m.Dataset.Unfinished {
				remarks = append(remarks, fmt.Sprintf("unfinished: %s: %s, after %s", m.Path, writerFate(m.Dataset), counted(m.Steps, "step")))
			}
		}
	case v.WriterDied:
		remarks = append(remarks, "unfinished: the writer died or gave up after "+counted(v.Steps, "step"))
	case v.Unfinished:
		remarks = append(remarks, "unfinished: the writer is still at work, or died")
	}
	if v.gauge != nil {
		remarks = append(remarks, v.line)
	}
	return remarks
}
