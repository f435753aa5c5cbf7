package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/internal/engines"
	"github.com/paso/paso/engine"
)

// An end is an input or an output of a command.
type end struct {
	side         string // "from-" or "to-" as in the flags, or empty in a command that has one kind of end
	path, engine string
	parameters   []string
	options      []engine.Option
}

func (e *end) addFlags(cmd *cobra.Command, operand string) {
	cmd.Flags().StringVar(&e.engine, e.side+"engine", "File", "the `engine` of "+operand+": File is BP5 or a lattice file, and SST a live stream")
	cmd.Flags().StringArrayVar(&e.parameters, e.side+"param", nil, "a parameter of that engine, as `KEY=VALUE`; may be repeated")
}

func (e end) is(name string) bool { return engines.Resolve(e.engine) == name }
func (e end) live() bool          { return e.is("SST") }
func (e end) stored() bool        { return !e.live() && !e.is("Null") }

// lattice reports whether an output is a lattice file.
func (e end) lattice() bool {
	if e.is("File") {
		return engine.LatticeFormatOf(e.path) != ""
	}
	return isLattice(engines.Resolve(e.engine)) || e.is("Raw")
}

// isLattice relies on each format that paso writes having its name for an extension.
func isLattice(format string) bool {
	return engine.LatticeFormatOf("."+format) != "" || format == "DDalphaAMG"
}

// declare returns an IO with the defaults, and the flags on top of them.
func (e end) declare(defaults ...engine.Option) (*engine.IO, error) {
	if e.is("Inline") {
		return nil, fmt.Errorf("--%sengine: Inline does not reach outside one program", e.side)
	}
	io := engine.DeclareIO(e.side+"paso", slices.Concat(defaults, e.options)...)
	if err := io.SetEngine(e.engine); err != nil {
		return nil, fmt.Errorf("--%sengine: %w", e.side, err)
	}
	for _, parameter := range e.parameters {
		key, value, ok := strings.Cut(parameter, "=")
		if !ok {
			return nil, fmt.Errorf("--%sparam: %q is not KEY=VALUE", e.side, parameter)
		}
		if err := io.SetParameter(key, value); err != nil {
			return nil, fmt.Errorf("--%sparam: %w", e.side, err)
		}
	}
	return io, nil
}

// openReader opens a stream to follow it, and anything else for random access.
func (e end) openReader(ctx context.Context, defaults ...engine.Option) (*engine.Engine, error) {
	io, err := e.declare(defaults...)
	if err != nil {
		return nil, err
	}
	if e.live() {
		return io.Open(ctx, e.path, engine.Read)
	}
	return io.Open(ctx, e.path, engine.ReadRandomAccess)
}

// noteGaps says if r had fewer steps than its writer made, or may yet make, since the result does not show that.
func (e end) noteGaps(cmd *cobra.Command, r *engine.Engine) {
	if !e.live() && r.Dataset().Unfinished {
		say(cmd, "%s is unfinished: %s, after %s", e.path, writerFate(r.Dataset()), count(r.NumSteps(), "step"))
	}
	if missed := r.Counters().Dropped; missed > 0 {
		say(cmd, "%s of %s did not reach this reader", count(missed, "step"), e.path)
	}
}

// writerFate says what is known of the writer of an unfinished dataset.
func writerFate(d engine.Dataset) string {
	if d.WriterDied {
		return "its writer died or gave up"
	}
	return "its writer is still at work, or died"
}
