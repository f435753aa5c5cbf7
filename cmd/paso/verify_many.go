package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

// verifyMany prints a line for each path as soon as it is checked, whatever became of those before.
func verifyMany(cmd *cobra.Command, input *engine.IO, paths []string, asJSON bool) error {
	var found tally
	for _, path := range paths {
		v := verify(cmd, input, path)
		if err := cmd.Context().Err(); errors.Is(err, context.Canceled) {
			return err
		}
		var err error
		if asJSON {
			err = printJSON(cmd.OutOrStdout(), v)
		} else {
			var line textReport
			line.add(v.summary())
			err = line.print(cmd.OutOrStdout())
		}
		if err != nil {
			return err
		}
		found.add(v)
	}
	if found.worst() == nil {
		return nil
	}
	return found
}

// summary is the verdict in one line.
func (v verdict) summary() string {
	var parts []string
	switch {
	case len(v.Damage) > 1:
		parts = append(parts, fmt.Sprintf("damaged in %d places, first: %s", len(v.Damage), v.withoutPath(v.Damage[0].Message)))
	case len(v.Damage) == 1:
		parts = append(parts, "damaged: "+v.withoutPath(v.Damage[0].Message))
	case v.Error == "":
		parts = append(parts, v.extent())
	}
	if v.Error != "" {
		parts = append(parts, "not checked: "+v.withoutPath(v.Error))
	}
	return v.Path + ": " + strings.Join(append(parts, v.remarks()...), "; ")
}

func (v verdict) withoutPath(message string) string { return strings.TrimPrefix(message, v.Path+": ") }

// A tally counts verdicts. As an error, it gives the exit status of the worst.
type tally struct{ all, damaged, unchecked, abandoned int }

func (t *tally) add(v verdict) {
	t.all++
	switch {
	case len(v.Damage) > 0:
		t.damaged++
	case v.Error != "":
		t.unchecked++
	case v.WriterDied:
		t.abandoned++
	}
}

func (t tally) worst() error {
	switch {
	case t.damaged > 0:
		return engine.ErrDamaged
	case t.unchecked > 0:
		return errors.New("not checked")
	case t.abandoned > 0:
		return abandonedError("a dataset")
	}
	return nil
}

func (t tally) Unwrap() error { return t.worst() }

func (t tally) Error() string {
	return fmt.Sprintf("of %s, %d damaged, %d not checked, %d left unfinished by a writer that died or gave up",
		counted(t.all, "dataset"), t.damaged, t.unchecked, t.abandoned)
}
