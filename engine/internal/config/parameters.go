package config

import (
	"fmt"
	"maps"
	"slices"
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

// placements say where ADIOS2 puts data. paso has it at the dataset's path all the same, and warns with these words.
var placements = map[string]string{
	"BurstBufferPath": "paso writes straight to the dataset's path",
	"NodeLocal":       sharedFileSystem,
	"Node-Local":      sharedFileSystem,
}

const sharedFileSystem = "all ranks must see the dataset's folder on one file system"

// remoteParameters send ADIOS2 to a server, an object store or an archive. They may hold secrets, so no message quotes them.
var remoteParameters = []string{
	"DataFileTransport", "RemoteDataPath", "RemoteHost", "S3AccessKeyID", "S3Bucket", "S3DirectUploadThreshold",
	"S3Endpoint", "S3ObjectMode", "S3SecretKey", "S3SessionToken", "TarInfo", "UUID",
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
	for _, name := range slices.AppendSeq(slices.Clone(remoteParameters), maps.Keys(placements)) {
		all[name] = unused
	}
	return all
})

// setKnown sets a parameter whose name is spelt as in allParameters. An error leaves the settings as they were.
func (s *Setup) setKnown(name, value string) error {
	parameter := allParameters()[name]
	text := strings.TrimSpace(value)
	option, ok := parameter.Parse(text)
	if !ok {
		return errs.Invalid("parameter %s is %q, but must be %s", name, value, parameter.Wanted)
	}
	trial := s.settings
	if err := option.ApplyTo(&trial); err != nil {
		return err
	}
	if text != "" && slices.Contains(remoteParameters, name) {
		return errs.Unsupported("paso has no use for parameter %s: it keeps all of a dataset's files at its path", name)
	}
	if instead := placements[name]; instead != "" && !isOff(text) {
		s.warn(fmt.Errorf("parameter %s has no effect: %s", name, instead))
	}
	delete(s.badValues, name)
	return s.apply(option)
}

func isOff(text string) bool {
	return slices.Contains([]string{"", "off", "false", "no", "0"}, strings.ToLower(text))
}

// lookUp returns the key of a table that name spells, or else the nearest with an error.
func lookUp[V any](what, name string, table map[string]V) (string, error) {
	wanted := strings.TrimSpace(name)
	for key := range table {
		if strings.EqualFold(key, wanted) {
			return key, nil
		}
	}
	key := nearest(wanted, maps.Keys(table))
	return key, errs.Invalid("unknown %s %q; the nearest is %s", what, name, key)
}
