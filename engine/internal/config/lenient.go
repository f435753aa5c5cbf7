package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file takes engine parameters as ADIOS2 does: those of config files, and of lenient IOs.

var (
	bp5Engines    = []string{"File", "BP5", "BPFile", "FileStream"}
	olderEngines  = []string{"BP3", "BP4"}
	fileEngines   = slices.Concat(bp5Engines, olderEngines)
	streamEngines = []string{"SST"}
	bothEngines   = slices.Concat(fileEngines, streamEngines)
)

// adios2Parameter is how ADIOS2 reads a parameter that paso heeds.
type adios2Parameter struct {
	// engines are those that read it. The others do not notice a bad value.
	engines []string
	// number, if not nil, matches the start of a value as far as ADIOS2 reads it.
	number *regexp.Regexp
}

var (
	leadingInteger = regexp.MustCompile(`^[-+]?\d+`)
	leadingDecimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	// wholeNumber leaves no doubt. ADIOS2 would take 1e3 for 1, and drop the other 999 steps.
	wholeNumber = regexp.MustCompile(`^[-+]?\d+\.0*$`)
)

var adios2Parameters = map[string]adios2Parameter{
	"AggregatorRatio":             {fileEngines, leadingInteger},
	"AlwaysProvideLatestTimestep": {streamEngines, nil},
	"AppendAfterSteps":            {bp5Engines, wholeNumber},
	"AsyncWrite":                  {bp5Engines, nil},
	"FirstTimestepPrecious":       {streamEngines, nil},
	"FlattenSteps":                {bp5Engines, nil},
	"IgnoreFlattenSteps":          {bp5Engines, nil},
	"MaxOpenFilesAtOnce":          {bp5Engines, leadingInteger},
	"NumAggregators":              {fileEngines, leadingInteger},
	"NumSubFiles":                 {bp5Engines, leadingInteger},
	"OpenTimeoutSecs":             {bothEngines, leadingDecimal},
	"QueueFullPolicy":             {streamEngines, nil},
	"QueueLimit":                  {streamEngines, leadingInteger},
	"RegistrationMethod":          {streamEngines, nil},
	"RendezvousReaderCount":       {streamEngines, leadingInteger},
	"ReserveQueueLimit":           {streamEngines, leadingInteger},
	"SelectSteps":                 {bp5Engines, nil},
	"SpeculativePreloadMode":      {streamEngines, nil},
	"StatsLevel":                  {bothEngines, leadingInteger},
	"StepDistributionMode":        {streamEngines, nil},
	"StripeSize":                  {bp5Engines, leadingInteger},
	"SubStreams":                  {olderEngines, leadingInteger},
	"Threads":                     {fileEngines, leadingInteger},
}

// takeParameter sets a parameter. A value that ADIOS2 does not take either is left to judgeValues.
func (s *Setup) takeParameter(p Parameter, remarks *Remarks) {
	name, err := lookUp("parameter", p.Key, allParameters())
	if err != nil {
		remarks.unknown(p.Line, p.Key, name, err)
		return
	}
	err = s.setKnown(name, p.Value)
	if err == nil {
		return
	}
	delete(s.badValues, name)
	number := leadingNumber(adios2Parameters[name].number, p.Value)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		remarks.warnings.Add(p.Line, err)
	case name == "RegistrationMethod" && strings.EqualFold(p.Value, "Screen"):
		remarks.warn(p.Line, "parameter %s is %q, but paso's streams meet only through a file", name, p.Value)
	case number == "":
		s.badValues[name] = remarks.mistakes.file.At(p.Line, err)
	case name == "RendezvousReaderCount" && number[0] == '-':
		remarks.warn(p.Line, "parameter %s is %q, which is taken for 0", name, p.Value)
		_ = s.setKnown(name, "0") // which it takes
	case s.setKnown(name, number) == nil:
		remarks.warn(p.Line, "parameter %s is %q, which is taken for %s", name, p.Value, number)
	default:
		remarks.warn(p.Line, "ignored parameter %s, whose value %q is out of range", name, p.Value)
	}
}

// leadingNumber returns the number that pattern finds in a value, in its plainest form, or "".
func leadingNumber(pattern *regexp.Regexp, value string) string {
	if pattern == nil {
		return ""
	}
	number, err := strconv.ParseFloat(pattern.FindString(strings.TrimSpace(value)), 64)
	if err != nil {
		return ""
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// judgeValues returns the errors of the bad values that the IO's engine reads, and warns of the others.
func (s *Setup) judgeValues() error {
	var refused []error
	for _, name := range slices.Sorted(maps.Keys(s.badValues)) {
		if parameter, theirs := adios2Parameters[name]; theirs && !slices.Contains(parameter.engines, s.engine) {
			s.warn(fmt.Errorf("%w; engine %s ignores it", s.badValues[name], s.engine))
		} else {
			refused = append(refused, s.badValues[name])
		}
	}
	return errors.Join(refused...)
}
