package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

func newConvert() *cobra.Command {
	return &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Copy a dataset to BP5 with checksums",
		Long: `Convert copies every step, variable, block and attribute of IN to a BP5 dataset
with checksums. Its memory does not grow with the arrays.

OUT appears, or takes the place of a dataset that is there, only when the copy is
whole. If IN is still being written, the steps that are finished now are copied.`,
		Example: `  paso convert run.bp archive/run.bp
  paso convert run.bp checked.bp && paso verify checked.bp`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error { return convert(cmd, args[0], args[1]) },
	}
}

func convert(cmd *cobra.Command, in, out string) (err error) {
	ctx := cmd.Context()
	// Steps that are shown as one are copied as they are stored, and OUT asks for the same view.
	r, err := engine.DeclareIO("in").Open(ctx, in, engine.ReadRandomAccess, engine.IgnoreFlattenSteps(true))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Abandon(ctx)) }()
	if err := checkApart(in, out); err != nil {
		return err
	}
	progress, wipe := showProgress(cmd)
	err = replace(ctx, out, r, progress)
	wipe()
	if err == nil && r.Dataset().Unfinished {
		say(cmd, "%s is unfinished: its writer is still at work, or died; copied %s", in, count(r.NumSteps(), "step"))
	}
	return err
}

// replace makes out a copy of r, or else leaves it as it was.
func replace(ctx context.Context, out string, r *engine.Engine, progress engine.TaskOption) (err error) {
	var order engine.Option
	if r.Dataset().ColumnMajor {
		order = engine.ColumnMajor()
	}
	w, err := engine.DeclareIO("out", order).Open(ctx, out, engine.Replace, engine.FlattenSteps(r.Dataset().Flatten))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Abandon(ctx)) }()
	if err := engine.Copy(ctx, w, r, progress); err != nil {
		return err
	}
	return w.Close(ctx)
}

// checkApart refuses an out whose writing would change in.
func checkApart(in, out string) error {
	if out == "" {
		return nil // Open says what is wrong with that
	}
	source, err := os.Stat(filepath.Clean(in))
	if err != nil {
		return err
	}
	target := filepath.Clean(out)
	if within(source, target) {
		return fmt.Errorf("%s is the input %s, or lies inside it: choose another name", out, in)
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	// Mode Replace empties this place first, and it is where a killed run leaves its steps.
	if within(source, target+".replacing") {
		return fmt.Errorf("%s is where %s is drafted: rename it, or choose another name", in, out)
	}
	return nil
}

// within reports whether path, which need not exist, is dir or lies below it.
func within(dir os.FileInfo, path string) bool {
	here, err := os.Stat(path)
	if err != nil {
		parent := filepath.Dir(path)
		return parent != path && within(dir, parent)
	}
	// The system resolves "..", so this climbs from where links lead.
	for !os.SameFile(here, dir) {
		path += string(filepath.Separator) + ".."
		above, err := os.Stat(path)
		if err != nil || os.SameFile(above, here) {
			return false
		}
		here = above
	}
	return true
}
