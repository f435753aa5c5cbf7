package config

import (
	"maps"
	"strings"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
)

// commonParameters are those that no one back end owns.
var commonParameters = map[string]backend.Parameter{
	"AsyncWrite":         {Wanted: asyncOnOff.Wanted, Parse: parseAsyncWrite},
	"FlattenSteps":       backend.OnOff(FlattenSteps),
	"IgnoreFlattenSteps": backend.OnOff(IgnoreFlattenSteps),
	"MaxOpenFilesAtOnce": backend.Integer(MaxOpenFiles),
	"OpenTimeoutSecs":    backend.Seconds(backend.OpenTimeout),
	"QueueLimit":         backend.Integer(backend.QueueLimit),
	"SelectSteps":        backend.Text(SelectSteps),
	"StatsLevel":         backend.Integer(func(level int) backend.Option { return Statistics(level > 0) }),
	"Threads":            backend.Integer(Threads),

	// Of older ADIOS2, and still in its sample config files:
	"MaxStreamsPerApp": unused,
	"ReaderID":         unused,
	"WriterID":         unused,
}

var (
	unused     = backend.Text(func(string) backend.Option { return nil })
	asyncOnOff = backend.OnOff(AsyncWrite)
)

// parseAsyncWrite also takes the names of ADIOS2's strategies.
func parseAsyncWrite(text string) (backend.Option, bool) {
	switch strings.ToLower(text) {
	case "naive", "guided", "auto":
		return AsyncWrite(true), true
	case "sync":
		return AsyncWrite(false), true
	}
	return asyncOnOff.Parse(text)
}

// allParameters is made at first use, when every back end has registered.
var allParameters = sync.OnceValue(func() map[string]backend.Parameter {
	all := maps.Clone(commonParameters)
	for _, b := range backend.Registered() {
		maps.Copy(all, b.Parameters)
		for _, name := range b.UnusedParameters {
			all[name] = unused
		}
	}
	return all
})

// parseParameter returns the option that a parameter stands for.
func parseParameter(name, value string) (backend.Option, error) {
	known, err := lookUp("parameter", name, allParameters())
	if err != nil {
		return nil, err
	}
	parameter := allParameters()[known]
	option, ok := parameter.Parse(strings.TrimSpace(value))
	if !ok {
		return nil, errs.Invalid("parameter %s is %q, but must be %s", known, value, parameter.Wanted)
	}
	return option, nil
}

// lookUp returns the key of a table that name spells, or an error with the nearest.
func lookUp[V any](what, name string, table map[string]V) (string, error) {
	wanted := strings.TrimSpace(name)
	key := nearest(wanted, maps.Keys(table))
	if !strings.EqualFold(key, wanted) {
		return "", errs.Invalid("unknown %s %q; the nearest is %s", what, name, key)
	}
	return key, nil
}
