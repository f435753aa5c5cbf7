package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/paso/paso/engine"
	_ "github.com/paso/paso/engine/remote" // for URLs
	"github.com/paso/paso/variable"
)

// dataset is what bpls has open.
type dataset struct {
	*options
	reader *engine.Engine
	about  engine.Dataset
	// following is set if steps are taken as they come, which may mean waiting.
	following bool
	buffer    []byte
}

// listing is what one step holds, or all of them.
type listing struct {
	step       int // the last that it covers
	variables  []engine.Summary
	attributes []variable.Attribute
}

func openDataset(ctx context.Context, o *options) (*dataset, error) {
	io := engine.DeclareIO("bpls", engine.OpenTimeout(o.openTimeout))
	if o.engine != "" {
		if err := io.SetEngine(o.engine); err != nil {
			return nil, fmt.Errorf("-E: %w", err)
		}
	}
	if err := io.SetParameters(o.parameters); err != nil {
		return nil, fmt.Errorf("-P: %w", err)
	}
	d := &dataset{options: o, following: o.timeout != 0 || o.live()}
	mode := engine.ReadRandomAccess
	if d.following {
		mode = engine.Read
	}
	var err error
	if d.reader, err = io.Open(ctx, o.path, mode); err != nil {
		return nil, &failure{exitNotFound, err}
	}
	d.reader = d.reader.WithContext(ctx)
	d.about = d.reader.Dataset()
	// What is intact in a BP dataset is listed, but a lattice file is sound or damaged as a whole.
	if d.isLattice() && d.looksForDamage() {
		if err := d.reader.Damage(); err != nil {
			return nil, &failure{exitNotFound, errors.Join(err, d.reader.Abandon(ctx))}
		}
	}
	return d, nil
}

func (d *dataset) isLattice() bool { return !strings.HasPrefix(d.about.Format, "BP") }

// looksForDamage is false where that would be a download of the whole file. A dump checks it, and so do its attributes.
func (d *dataset) looksForDamage() bool {
	return !d.isLattice() || !engine.IsURL(d.path) || d.attributes
}

// isFatal reports whether to read on would only meet an error again, each time perhaps after a minute of retries.
func (d *dataset) isFatal(err error) bool {
	return errors.Is(err, engine.ErrServer) || errors.Is(err, engine.ErrRewound) && engine.IsURL(d.path) && !d.following
}

// listings yields one listing of the whole dataset, or with -t one for each
// step. Of a live stream, the one listing is of the first step that comes. It
// complains of errors, and goes on wherever it can.
func (d *dataset) listings(ctx context.Context, c *console) iter.Seq[*listing] {
	return func(yield func(*listing) bool) {
		switch {
		case d.following:
			d.follow(ctx, c.complain, yield)
		case d.byStep:
			for step := range d.reader.NumSteps() {
				l, ok := d.survey(step, engine.AtStep(step), c.complain)
				if c.isCutOff || ok && !yield(l) {
					break
				}
			}
		default:
			l, _ := d.survey(d.reader.NumSteps()-1, engine.Selector{}, c.complain)
			yield(l)
		}
		if !d.following && !c.isCutOff && d.looksForDamage() {
			c.complain(d.reader.Damage())
		}
	}
}

func (d *dataset) follow(ctx context.Context, complain func(error), yield func(*listing) bool) {
	for {
		err := d.reader.BeginStepWithin(ctx, cmp.Or(d.timeout, forever))
		switch {
		case errors.Is(err, engine.ErrEndOfStream):
			if !d.byStep {
				complain(&failure{exitNotFound, fmt.Errorf("%s: the stream ended before a step came", d.path)})
			}
			return
		case errors.Is(err, engine.ErrNotReady):
			complain(fmt.Errorf("%s: no further step came in %v", d.path, d.timeout))
			return
		case errors.Is(err, engine.ErrDamaged), errors.Is(err, engine.ErrRewound):
			complain(err)
			continue
		case err != nil:
			complain(err)
			return
		}
		if l, ok := d.survey(d.reader.CurrentStep(), engine.Selector{}, complain); ok && (!yield(l) || !d.byStep) {
			return
		}
		complain(d.reader.EndStep(ctx))
	}
}

// survey lists the chosen steps, and reports false if none of them could be read.
func (d *dataset) survey(last int, steps engine.Selector, complain func(error)) (*listing, bool) {
	l := &listing{step: last}
	var err error
	l.variables, err = d.reader.Summaries(steps)
	readable := err == nil || len(l.variables) > 0
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			complain(each)
		}
	} else {
		complain(err)
	}
	if !d.isFatal(err) && (d.attributes || d.verbose > 0) {
		l.attributes, err = d.reader.Attributes(steps)
		complain(err)
	}
	return l, readable
}

// matches reports whether a mask chooses something that is to be shown.
func (l *listing) matches(o *options) bool {
	return !o.attributesOnly && slices.ContainsFunc(l.variables, func(s engine.Summary) bool { return o.masks.match(s.Name) }) ||
		o.attributes && slices.ContainsFunc(l.attributes, func(a variable.Attribute) bool { return o.masks.match(a.Name) })
}
