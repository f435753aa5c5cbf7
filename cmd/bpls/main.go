// Bpls lists the variables and attributes of a dataset, and prints their values.
//
// It takes the options of ADIOS2's bpls and prints the same bytes, so scripts
// written for that keep working. It adds --json and --timeout. Run bpls --help
// for the options, and see docs/bpls.md for the rest.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
)

// The exit statuses are ADIOS2's.
const (
	exitFailed   = 1
	exitBadMask  = 2
	exitNotFound = 4 // no dataset, or no name that matches
	exitNoOutput = 30
)

// failure is an error with its own exit status.
type failure struct {
	status int
	error
}

// view prints listings, as text or as JSON.
type view interface {
	// begin is called once, with the only listing, or with nil if there is one for each step.
	begin(whole *listing)
	show(context.Context, *listing)
}

func main() {
	// Little stays alive while metadata streams through, so by default the collector
	// would run all the time.
	debug.SetGCPercent(400)
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c := &console{stdout: newSink(stdout), stderr: stderr, args: args, complaints: map[string]bool{}}
	c.out = c.stdout
	o, err := parseOptions(args)
	switch {
	case err != nil:
	case o.help:
		c.out.printf("%s", helpText())
	case o.version:
		err = printVersion(ctx, o, c.out)
	default:
		err = list(ctx, o, c)
	}
	c.complain(err)
	c.complain(c.stdout.Flush())
	return c.status
}

func list(ctx context.Context, o *options, c *console) (err error) {
	d, err := openDataset(ctx, o)
	if err != nil {
		return err
	}
	defer func() { c.complain(d.reader.Close(ctx)) }()
	c.isFatal = d.isFatal
	if o.output != "" {
		file, createErr := createOutput(o.output, o.path)
		if createErr != nil {
			return &failure{exitNoOutput, createErr}
		}
		c.out = newSink(file)
		defer func() { c.complain(errors.Join(c.out.Flush(), file.Close())) }()
	}

	var v view = newTextView(o, c, d)
	if o.json {
		v = &jsonView{o, c, d}
	}
	if o.byStep {
		v.begin(nil)
	}
	matched := len(o.masks) == 0
	for l := range d.listings(ctx, c) {
		if c.isCutOff {
			break
		}
		if !o.byStep {
			v.begin(l)
		}
		v.show(ctx, l)
		if o.operators && !c.isCutOff {
			listOperators(ctx, d, l, c)
		}
		matched = matched || l.matches(o)
		// Whoever follows a running simulation should see each step as it comes.
		if c.isCutOff || d.following && c.flush() != nil {
			break
		}
	}
	if !d.following && d.reader.Dataset().WriterDied {
		_, _ = fmt.Fprintln(c.stderr, "bpls: the dataset is unfinished: its writer died or gave up")
	}
	if !matched && !c.isCutOff {
		return &failure{exitNotFound, errors.New("no variable or attribute matches the masks")}
	}
	return nil
}
