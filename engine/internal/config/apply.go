package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable/operator"
)

// Operations takes what a config file says about the operators of an IO's variables.
type Operations interface {
	AddOperation(variable string, op operator.Operator) error
	// RefuseOperation makes the writing of a variable fail, since paso cannot do what the file asks for it.
	RefuseOperation(variable string, why error)
}

// UseFile applies what a config file says about the IO. Open reports a mistake in that.
func (s *Setup) UseFile(file *File, operations Operations) {
	s.file = file
	for _, warning := range file.general.warnings.found {
		s.warnings.add(warning.Error(), warning.Error(), s.logged())
	}
	remarks := newRemarks(file)
	remarks.include(file.remarks[s.io])
	if entry := file.Entry(s.io); entry != nil {
		s.configure(entry, operations, remarks)
	}
	file.declare(s.io, remarks.warnings.found)
	_ = s.heed(remarks)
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
	l.err = s.inFile(line, l.err)
	s.lacks = append(s.lacks, l)
}

// inFile puts the file, the line and the IO before an error.
func (s *Setup) inFile(line int, err error) error {
	return s.file.At(line, fmt.Errorf("IO %q: %w", s.io, err))
}

// configure applies a config file's entry.
func (s *Setup) configure(entry *IO, operations Operations, remarks *Remarks) {
	if s.configureEngine(entry.Engine) {
		for _, p := range entry.Engine.Parameters {
			s.takeParameter(p, remarks)
		}
		for _, transport := range entry.Transports {
			s.configureTransport(transport, remarks)
		}
	} else {
		// Those of an engine that paso lacks cannot be judged, but count if the program chooses another.
		for _, p := range entry.Engine.Parameters {
			s.takeParameter(p, newRemarks(s.file))
		}
	}
	operated := map[string]int{}
	for _, v := range entry.Variables {
		for _, operation := range v.Operations {
			if line, again := operated[v.Name]; again {
				err := errs.Unsupported("variable %q has an operation on line %d, and BP5 allows only one", v.Name, line)
				operations.RefuseOperation(v.Name, s.inFile(operation.Line, err))
				continue
			}
			operated[v.Name] = operation.Line
			s.configureOperation(v.Name, operation, operations, remarks)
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
	return true
}

// transportParameters says which parameters of transport File change neither what is stored nor where.
var transportParameters = map[string]bool{
	"AsyncOpen": true, "Buffered": true, "DirectIO": true, "FailOnEOF": true, "Library": true, "Profile": true, "ProfileUnits": true,
	"Name": false,
}

// configureTransport accepts the ways to reach a plain file, of which paso needs only its own.
func (s *Setup) configureTransport(choice Choice, remarks *Remarks) {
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
		switch {
		case err != nil:
			remarks.unknown(p.Line, p.Key, known, err)
		case !transportParameters[known]:
			refuse(p.Line, "transport parameter", known)
		}
	}
}

func (s *Setup) configureOperation(variable string, choice Choice, operations Operations, remarks *Remarks) {
	op := mendOperator(choice, remarks)
	err := errs.OfVariable(variable, op.Check())
	if err == nil {
		err = operations.AddOperation(variable, op)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported): // the program may never write the variable
		operations.RefuseOperation(variable, s.inFile(choice.Line, err))
	case err != nil:
		s.addLack(choice.Line, lack{err: err, writing: true})
	}
}
