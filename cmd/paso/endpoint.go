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

// An endpoint is an input or an output of a command.
type endpoint struct {
	side         string // "from-" or "to-" as in the flags, or empty in a command that has one endpoint
	path, engine string
	later        []string // the paths of further inputs, whose steps follow
	parameters   []string
	options      []engine.Option
	layout       string // of a lattice file that does not describe itself
}

func (e *endpoint) addFlags(cmd *cobra.Command, operand string) {
	cmd.Flags().StringVar(&e.engine, e.side+"engine", "File", "the `engine` of "+operand+": File is BP5 or a lattice file, and SST a live stream")
	cmd.Flags().StringArrayVar(&e.parameters, e.side+"param", nil, "a parameter of that engine, as `KEY=VALUE`; may be repeated")
	if e.side != "to-" {
		e.addLayoutFlag(cmd)
	}
}

func (e endpoint) is(name string) bool { return engines.Resolve(e.engine) == name }
func (e endpoint) isLive() bool        { return e.is("SST") }
func (e endpoint) isStored() bool      { return !e.isLive() && !e.is("Null") }

// name is the path as it may be shown.
func (e endpoint) name() string { return engine.Redact(e.path) }

func (e endpoint) paths() []string { return append([]string{e.path}, e.later...) }

// writesLattice reports whether an output is a lattice file.
func (e endpoint) writesLattice() bool {
	if e.is("File") {
		return engine.LatticeFormatOf(e.path) != ""
	}
	return isLattice(engines.Resolve(e.engine))
}

// declare returns an IO with the defaults, and the flags on top of them.
func (e endpoint) declare(defaults ...engine.Option) (*engine.IO, error) {
	if e.is("Inline") {
		return nil, fmt.Errorf("--%sengine: Inline does not reach outside one program", e.side)
	}
	io := engine.DeclareIO(e.side+"paso", slices.Concat(defaults, e.options)...)
	if err := io.SetEngine(e.engine); err != nil {
		return nil, fmt.Errorf("--%sengine: %w", e.side, err)
	}
	if e.layout != "" {
		if err := io.SetParameter("LatticeLayout", e.layout); err != nil {
			return nil, fmt.Errorf("--layout: %w", err)
		}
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
func (e endpoint) openReader(ctx context.Context, defaults ...engine.Option) (*engine.Engine, error) {
	io, err := e.declare(defaults...)
	if err != nil {
		return nil, err
	}
	mode := engine.ReadRandomAccess
	if e.isLive() {
		mode = engine.Read
	}
	r, err := io.OpenAll(ctx, e.paths(), mode)
	if err != nil {
		return nil, err
	}
	return r.WithContext(ctx), nil
}

// checkNotURL refuses an output at a URL. It comes first, so that no input is fetched or joined in vain.
func checkNotURL(out string) error {
	if engine.IsURL(out) {
		return engine.CheckOutputOfAll(nil, out)
	}
	return nil
}

// checkApart refuses an output that would disturb the input.
func checkApart(from, to endpoint) error {
	switch {
	case from.isStored() && to.isStored():
		return engine.CheckOutputOfAll(from.paths(), to.path)
	case from.isLive() && to.isLive():
		return engine.CheckOutput(from.path+".sst", to.path+".sst") // their contact files
	}
	return nil
}

// noteGaps says if r had fewer steps than its writer made, or may yet make, since the result does not show that.
func (e endpoint) noteGaps(cmd *cobra.Command, r *engine.Engine) {
	if r.Members() == nil && !e.isLive() && r.Dataset().Unfinished {
		say(cmd, "%s is unfinished: %s, after %s", r.Name(), writerFate(r.Dataset()), counted(r.NumSteps(), "step"))
	}
	noteUnfinishedMembers(cmd, r)
	if missed := r.Counters().Dropped; missed > 0 {
		say(cmd, "%s of %s did not reach this reader", counted(missed, "step"), r.Name())
	}
}

func noteUnfinishedMembers(cmd *cobra.Command, r *engine.Engine) {
	for _, m := range r.Members() {
		if m.Dataset.Unfinished {
			say(cmd, "%s is unfinished: %s, after %s", m.Path, writerFate(m.Dataset), counted(m.Steps, "step"))
		}
	}
}

// writerFate says what is known of the writer of an unfinished dataset.
func writerFate(d engine.Dataset) string {
	if d.WriterDied {
		return "its writer died or gave up"
	}
	return "its writer is still at work, or died"
}
