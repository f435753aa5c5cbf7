package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable/operator"
)

// lack is something that a config file asks for and paso cannot do. It fails only an Open that needs it.
type lack struct {
	err     error
	engine  string // if set, it is no obstacle once the program has chosen another
	writing bool   // it is no obstacle to a reader
}

// obstacle returns the first lack that stands in the way of an Open.
func (io *IO) obstacle(mode Mode) error {
	for _, l := range io.lacks {
		if (l.engine == "" || l.engine == io.engine) && (!l.writing || mode < Read) {
			return l.err
		}
	}
	return nil
}

func (io *IO) addLack(file *config.File, line int, l lack) {
	l.err = file.At(line, fmt.Errorf("IO %q: %w", io.name, l.err))
	io.lacks = append(io.lacks, l)
}

// configure applies a config file's entry, and reports its mistakes.
func (io *IO) configure(entry *config.IO, report *config.Report) {
	runs := io.configureEngine(entry.Engine, report.File)
	for _, p := range entry.Engine.Parameters {
		// Those of an engine that paso lacks cannot be judged, but count if the program chooses another.
		if err := io.setParameter(p.Key, p.Value); runs {
			report.Add(p.Line, err)
		}
	}
	for _, transport := range entry.Transports {
		if runs {
			io.configureTransport(transport, report)
		}
	}
	operated := map[string]int{}
	for _, v := range entry.Variables {
		for _, operation := range v.Operations {
			if line, again := operated[v.Name]; again {
				err := errs.Unsupported("variable %q has an operation on line %d, and BP5 allows only one", v.Name, line)
				io.addLack(report.File, operation.Line, lack{err: err, writing: true})
				continue
			}
			operated[v.Name] = operation.Line
			io.configureOperation(v.Name, operation, report)
		}
	}
}

// configureEngine reports whether paso has the engine.
func (io *IO) configureEngine(choice config.Choice, file *config.File) bool {
	chosen, err := findEngine(cmp.Or(choice.Type, io.engine))
	io.engine = chosen.engine
	for _, option := range chosen.defaults {
		_ = io.refuse(io.apply(option))
	}
	if io.engine == "BP3" || io.engine == "BP4" {
		old := errs.Unsupported("paso reads %s but does not write it; choose BP5", io.engine)
		io.addLack(file, choice.Line, lack{err: old, engine: io.engine, writing: true})
	}
	if err != nil {
		io.addLack(file, choice.Line, lack{err: err, engine: io.engine})
	}
	return err == nil
}

// transportParameters says which parameters of transport File change neither what is stored nor where.
var transportParameters = map[string]bool{
	"AsyncOpen": true, "Buffered": true, "DirectIO": true, "FailOnEOF": true, "Library": true, "Profile": true, "ProfileUnits": true,
	"Name": false,
}

// configureTransport accepts the ways to reach a plain file, of which paso needs only its own.
func (io *IO) configureTransport(choice config.Choice, report *config.Report) {
	refuse := func(line int, what, name string) {
		err := errs.Unsupported("paso has no %s %q, only transport File with library POSIX, stdio or fstream", what, name)
		io.addLack(report.File, line, lack{err: err})
	}
	if !strings.EqualFold(choice.Type, "File") {
		refuse(choice.Line, "transport", choice.Type)
		return
	}
	if i := choice.Index("Library"); i >= 0 {
		if p := choice.Parameters[i]; !slices.Contains([]string{"posix", "stdio", "fstream"}, strings.ToLower(p.Value)) {
			refuse(p.Line, "library", p.Value)
			return
		}
	}
	for _, p := range choice.Parameters {
		known, err := lookUp("transport parameter", p.Key, transportParameters)
		if report.Add(p.Line, err); err == nil && !transportParameters[known] {
			refuse(p.Line, "transport parameter", known)
		}
	}
}

func (io *IO) configureOperation(variable string, choice config.Choice, report *config.Report) {
	op := operator.Operator{Name: choice.Type, Parameters: map[string]string{}}
	for _, p := range choice.Parameters {
		op.Parameters[p.Key] = p.Value
	}
	switch err := op.Check(); {
	case err == nil:
		report.Add(choice.Line, io.AddOperation(variable, op))
	case errors.Is(err, errors.ErrUnsupported):
		io.addLack(report.File, choice.Line, lack{err: ofVariable(variable, err), writing: true})
	default:
		report.Add(choice.Line, ofVariable(variable, err))
	}
}
