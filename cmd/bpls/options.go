package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/paso/paso/cmd/bpls/internal/cformat"
)

const usage = `Usage: bpls [options] DATASET [MASK...]

Lists the variables and attributes of a dataset, and prints their values.
A mask is a shell pattern for whole names, such as "fields/E?".
If a variable has several steps, the first axis of -s and -c is the step.

%s
Examples:
  bpls -la run.bp                            everything, with min and max
  bpls -d run.bp T -s -1,0,0 -c 1,1,-1       the first row of T in its last step
  bpls -t --timeout 60 run.bp                follow a running simulation
  bpls -l https://example.org/run.bp         a dataset on a web server, or s3://
  bpls -l -E SST run                         the next step of a live stream
`

// forever is a timeout that nobody outlives, and that can be added to the time.
const forever = 100 * 365 * 24 * time.Hour

// options is the command line.
type options struct {
	path  string
	masks masks

	long, attributes, attributesOnly, meshes, operators bool
	byStep, dump, blocks                                bool
	noIndex, asStrings, json, version, help             bool
	verbose, columns                                    int

	window window
	format *cformat.Format
	output string
	// timeout is the wait for each step, and openTimeout that for the dataset. Zero leaves them to the engine.
	timeout, openTimeout time.Duration

	engine     string
	parameters map[string]string
}

// unparsed holds the flags that need more work than pflag does.
type unparsed struct {
	start, count, format, parameters string
	regexps, ignoreFlatten           bool
	seconds                          float64
}

func newFlags(o *options, u *unparsed) *pflag.FlagSet {
	f := pflag.NewFlagSet("bpls", pflag.ContinueOnError)
	f.SortFlags = false
	f.SetOutput(io.Discard)
	f.BoolVarP(&o.long, "long", "l", false, "show single values, and the min and max of the rest")
	f.BoolVarP(&o.attributes, "attrs", "a", false, "list attributes too")
	f.BoolVarP(&o.attributesOnly, "attrsonly", "A", false, "list only attributes")
	f.BoolVarP(&o.byStep, "timestep", "t", false, "list one step after another")
	f.BoolVarP(&o.dump, "dump", "d", false, "print the values")
	f.BoolVarP(&o.blocks, "decompose", "D", false, "show the blocks as they were written")
	f.BoolVarP(&u.regexps, "regexp", "e", false, "take masks as regular expressions")
	f.StringVarP(&u.start, "start", "s", "", "dump from these `indices`; -1 is the last")
	f.StringVarP(&u.count, "count", "c", "", "dump these `counts` of elements; -1 is to the end")
	f.IntVarP(&o.columns, "columns", "n", 6, "print `n` elements on a line")
	f.StringVarP(&u.format, "format", "f", "", "print elements in this C `format`, such as %6.3f")
	f.BoolVarP(&o.noIndex, "noindex", "y", false, "print no indices")
	f.BoolVarP(&o.asStrings, "string", "S", false, "print arrays of 8-bit elements as strings")
	f.BoolVar(&o.json, "json", false, "print JSON")
	f.StringVarP(&o.output, "output", "o", "", "print to this `file`")
	f.Float64Var(&u.seconds, "timeout", 0, "with -t, wait this many `seconds` for each step; -1 is for ever")
	f.BoolVar(&u.ignoreFlatten, "ignore_flatten", false, "show the steps of a dataset written with FlattenSteps")
	f.StringVarP(&o.engine, "engine", "E", "", "read with the engine of this `name`")
	f.StringVarP(&u.parameters, "engine-params", "P", "", "set engine parameters, as a `list` of key=value")
	f.BoolVarP(&o.meshes, "meshes", "m", false, "say that the format has no meshes")
	f.CountVarP(&o.verbose, "verbose", "v", "begin with a summary")
	f.BoolVarP(&o.version, "version", "V", false, "print the version of the dataset, or of bpls")
	f.BoolVarP(&o.help, "help", "h", false, "print this help")

	// ADIOS2's help says --decomp, and its parser --decompose.
	f.BoolVar(&o.blocks, "decomp", false, "")
	f.BoolVar(&o.operators, "list_operators", false, "end with the operators that the dataset uses")
	// These have nothing to act on, and are accepted so that scripts keep working.
	f.Bool("hidden_attrs", false, "")
	f.Bool("show-derived", false, "")
	f.StringP("error", "X", "", "")
	f.StringP("transport-parameters", "T", "", "")
	f.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Usage == "" })
	return f
}

func helpText() string {
	return fmt.Sprintf(usage, newFlags(new(options), new(unparsed)).FlagUsages())
}

func parseOptions(args []string) (*options, error) {
	var u unparsed
	o := new(options)
	flags := newFlags(o, &u)
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w; see bpls --help", err)
	}
	o.path = flags.Arg(0)
	o.findStream()
	if o.help || o.version {
		return o, nil
	}
	if o.path == "" {
		return nil, errors.New("no dataset is named; see bpls --help")
	}
	o.byStep = o.byStep && !o.operators // ADIOS2, too, drops -t
	if o.operators && o.json {
		return nil, errors.New("--list_operators cannot go with --json")
	}
	o.attributes = o.attributes || o.attributesOnly
	if err := o.parseValues(u); err != nil {
		return nil, err
	}
	var err error
	if o.masks, err = parseMasks(flags.Args()[1:], u.regexps); err != nil {
		return nil, &failure{exitBadMask, err}
	}
	return o, nil
}

func (o *options) parseValues(u unparsed) (err error) {
	if o.window.start, err = parseIndices(u.start); err != nil {
		return fmt.Errorf("-s: %w", err)
	}
	if o.window.count, err = parseIndices(u.count); err != nil {
		return fmt.Errorf("-c: %w", err)
	}
	if u.format != "" {
		if o.format, err = cformat.Parse(u.format); err != nil {
			return fmt.Errorf("-f: %w", err)
		}
	}
	o.timeout = forever
	if 0 <= u.seconds && u.seconds < forever.Seconds() {
		o.timeout = time.Duration(u.seconds * float64(time.Second))
	}
	if o.timeout != 0 && !o.byStep && !o.live() {
		return errors.New("--timeout is the wait for each step, and needs -t")
	}
	o.openTimeout = cmp.Or(o.timeout, o.openTimeout)
	return o.parseParameters(u)
}

func (o *options) parseParameters(u unparsed) error {
	o.parameters = map[string]string{}
	for pair := range strings.FieldsFuncSeq(u.parameters, func(r rune) bool { return r == ',' }) {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("-P: %q is not key=value", pair)
		}
		o.parameters[key] = value
	}
	if u.ignoreFlatten {
		o.parameters["IgnoreFlattenSteps"] = "on"
	}
	return nil
}
