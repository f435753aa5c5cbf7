package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/suggest"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/variable/operator"
)

// AddOperation has add give an operator to a variable. After an error, Open fails too.
func (s *Setup) AddOperation(op operator.Operator, add func(operator.Operator) error) error {
	if !s.settings.Lenient {
		return s.Refuse(add(op))
	}
	choice := Choice{Type: op.Name}
	for _, key := range slices.Sorted(maps.Keys(op.Parameters)) {
		if choice.Index(key) < 0 { // of two spellings, ADIOS2's operators take the first
			choice.Parameters = append(choice.Parameters, Parameter{Key: key, Value: op.Parameters[key]})
		}
	}
	remarks := newRemarks(nil)
	op = mendOperator(choice, remarks)
	_ = s.heed(remarks) // which refuses nothing of a lenient IO
	if err := op.Check(); err != nil {
		return s.Refuse(err)
	}
	if err := add(op); err != nil {
		// Programs give one operator to all their variables, so only the first is named.
		text := fmt.Sprintf("%v; it and others like it are stored without operator %s", err, op.Name)
		s.warnings.add("unfit for "+op.Name, text, s.logged())
	}
	return nil
}

// mendOperator returns the operator that ADIOS2 makes of a choice. A value that ADIOS2 refuses too stays as it is.
func mendOperator(choice Choice, remarks *Remarks) operator.Operator {
	names, builtIn := compress.ParameterNames(choice.Type)
	if !builtIn {
		return choice.Operator()
	}
	op := operator.Operator{Name: strings.ToLower(strings.TrimSpace(choice.Type)), Parameters: map[string]string{}}
	for _, p := range choice.Parameters {
		name := suggest.Nearest(p.Key, names)
		switch {
		case name == "":
			remarks.warn(p.Line, "ignored parameter %q of operator %s, which takes none", p.Key, op.Name)
		case !strings.EqualFold(name, strings.TrimSpace(p.Key)):
			remarks.unknown(p.Line, p.Key, name, errs.Invalid("unknown parameter %q of operator %s; the nearest is %s", p.Key, op.Name, name))
		case compress.TakesValue(op.Name, name, p.Value):
			op.Parameters[name] = p.Value
		default:
			mendValue(op, name, p, remarks)
		}
	}
	if op.Name == "zfp" {
		mendZFPMode(op, choice.Line, remarks)
	}
	return op
}

// uncheckedByADIOS2 are the parameters for which it takes any number, and the library then its default.
var uncheckedByADIOS2 = []string{"accuracy", "blocksize", "blockSize100k", "nthreads", "precision", "threshold", "verbosity", "workFactor"}

// fortranExponent lets 1.0d-6 mean that. ADIOS2 takes it for 1, and so loses the data.
var fortranExponent = strings.NewReplacer("d", "e", "D", "e")

func mendValue(op operator.Operator, name string, p Parameter, remarks *Remarks) {
	decimal := leadingNumber(leadingDecimal, fortranExponent.Replace(p.Value))
	for _, number := range []string{decimal, leadingNumber(leadingInteger, decimal)} {
		if number != "" && compress.TakesValue(op.Name, name, number) {
			remarks.warn(p.Line, "parameter %s of operator %s is %q, which is taken for %s", name, op.Name, p.Value, number)
			op.Parameters[name] = number
			return
		}
	}
	if name == "backend" || decimal != "" && slices.Contains(uncheckedByADIOS2, name) {
		remarks.warn(p.Line, "ignored parameter %s of operator %s, whose value %q is out of range", name, op.Name, p.Value)
		return
	}
	op.Parameters[name] = p.Value
}

// mendZFPMode keeps all bit planes where libzfp does: with no mode, or a rate of more bits than a number has.
func mendZFPMode(op operator.Operator, line int, remarks *Remarks) {
	const allPlanes = 64
	if rate, err := strconv.ParseFloat(op.Parameters["rate"], 64); err == nil && rate > allPlanes {
		delete(op.Parameters, "rate")
	}
	for _, mode := range []string{"accuracy", "rate", "precision"} {
		if _, given := op.Parameters[mode]; given {
			return
		}
	}
	remarks.warn(line, "operator zfp has no accuracy, rate or precision that sets a limit, so it keeps all bit planes")
	op.Parameters["precision"] = strconv.Itoa(allPlanes)
}
