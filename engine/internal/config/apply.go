package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable/operator"
)

// AddOperation gives an operator to an IO's variable of that name.
type AddOperation func(variable string, op operator.Operator) error

// UseFile applies what a config file says about the IO. Open reports a mistake in that.
func (s *Setup) UseFile(file *File, addOperation AddOperation) {
	s.file = file
	file.Declare(s.io)
	if entry := file.Entry(s.io); entry != nil {
		report := Report{File: file}
		s.configure(entry, addOperation, &report)
		_ = s.Refuse(report.Err())
	}
}

// Check returns the mistakes that IOs would find in their entries. declare returns
// the setup of a new IO, and its AddOperation.
func (f *File) Check(declare func(io string) (*Setup, AddOperation)) error {
	report := Report{File: f}
	for _, entry := range f.IOs {
		setup, addOperation := declare(entry.Name)
		setup.file = f
		setup.configure(entry, addOperation, &report)
	}
	return report.Err()
}

// Warn logs what check finds about the IO in its config file. One rank speaks for all.
func (s *Setup) Warn(rank int, check func(file *File, io string) error) {
	if s.file == nil || rank != 0 {
		return
	}
	if err := check(s.file, s.io); err != nil {
		slog.Warn("paso: " + err.Error())
	}
}

// lack is something that a config file asks for and paso cannot do. It fails only an Open that needs it.
type lack struct {
	err     error
	engine  string // if set, it is no obstacle once the program has chosen another
	writing bool   // it is no obstacle to a reader
}

// obstacle returns the first lack that stands in the way of an Open.
func (s *Setup) obstacle(direction Direction) error {
	for _, l := range s.lacks {
		if (l.engine == "" || l.engine == s.engine) && (!l.writing || direction == Writing) {
			return l.err
		}
	}
	return nil
}

func (s *Setup) addLack(line int, l lack) {
	l.err = s.file.At(line, fmt.Errorf("IO %q: %w", s.io, l.err))
	s.lacks = append(s.lacks, l)
}

// configure applies a config file's entry, and reports its mistakes.
func (s *Setup) configure(entry *IO, addOperation AddOperation, report *Report) {
	hasEngine := s.configureEngine(entry.Engine)
	for _, p := range entry.Engine.Parameters {
		err := s.setParameter(p.Key, p.Value)
		// Those of an engine that paso lacks cannot be judged, but count if the program chooses another.
		if hasEngine {
			report.Add(p.Line, err)
		}
	}
	if hasEngine {
		for _, transport := range entry.Transports {
			s.configureTransport(transport, report)
		}
	}
	operated := map[string]int{}
	for _, v := range entry.Variables {
		for _, operation := range v.Operations {
			if line, again := operated[v.Name]; again {
				err := errs.Unsupported("variable %q has an operation on line %d, and BP5 allows only one", v.Name, line)
				s.addLack(operation.Line, lack{err: err, writing: true})
				continue
			}
			operated[v.Name] = operation.Line
			s.configureOperation(v.Name, operation, addOperation, report)
		}
	}
}

// configureEngine reports whether paso has the engine.
func (s *Setup) configureEngine(choice Choice) bool {
	chosen, err := findEngine(cmp.Or(choice.Type, s.engine))
	s.engine = chosen.Engine
	if err != nil {
		s.addLack(choice.Line, lack{err: err, engine: s.engine})
		return false
	}
	for _, option := range chosen.Defaults {
		s.Apply(option)
	}
	engine, _ := backend.EngineNamed(s.engine)
	if err := checkWrites(engine); err != nil {
		s.addLack(choice.Line, lack{err: err, engine: s.engine, writing: true})
	}
	return true
}

// transportParameters says which parameters of transport File change neither what is stored nor where.
var transportParameters = map[string]bool{
	"AsyncOpen": true, "Buffered": true, "DirectIO": true, "FailOnEOF": true, "Library": true, "Profile": true, "ProfileUnits": true,
	"Name": false,
}

// configureTransport accepts the ways to reach a plain file, of which paso needs only its own.
func (s *Setup) configureTransport(choice Choice, report *Report) {
	refuse := func(line int, what, name string) {
		err := errs.Unsupported("paso has no %s %q, only transport File with library POSIX, stdio or fstream", what, name)
		s.addLack(line, lack{err: err})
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
		report.Add(p.Line, err)
		if err == nil && !transportParameters[known] {
			refuse(p.Line, "transport parameter", known)
		}
	}
}

func (s *Setup) configureOperation(variable string, choice Choice, addOperation AddOperation, report *Report) {
	op := operator.Operator{Name: choice.Type, Parameters: map[string]string{}}
	for _, p := range choice.Parameters {
		op.Parameters[p.Key] = p.Value
	}
	err := op.Check()
	switch {
	case err == nil:
		report.Add(choice.Line, addOperation(variable, op))
	case errors.Is(err, errors.ErrUnsupported):
		s.addLack(choice.Line, lack{err: errs.OfVariable(variable, err), writing: true})
	default:
		report.Add(choice.Line, errs.OfVariable(variable, err))
	}
}
