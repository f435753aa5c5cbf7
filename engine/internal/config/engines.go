package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

// foreignEngines are those of ADIOS2, present and past, that paso lacks.
var foreignEngines = []string{
	"campaign", "daos", "dataman", "dataspaces", "effis", "hdf5", "insitumpi", "mhs", "plugin", "skeleton", "ssc", "timeseries",
}

// findEngine resolves a name from SetEngine or a config file. With an error, the result has that name.
func findEngine(name string) (backend.Preset, error) {
	if slices.Contains(foreignEngines, strings.ToLower(name)) {
		return backend.Preset{Engine: name}, errs.Unsupported("paso has no engine %s; BP5 is for files, and SST for streams", name)
	}
	all := map[string]backend.Preset{}
	for _, b := range backend.Registered() {
		for _, engine := range b.Engines {
			all[engine.Name] = backend.Preset{Engine: engine.Name}
		}
		maps.Copy(all, b.Presets)
	}
	known, err := lookUp("engine", name, all)
	if err != nil {
		return backend.Preset{Engine: name}, err
	}
	return all[known], nil
}

// checkOutput returns nil if the engine can write what a request names.
func checkOutput(engine backend.Engine, request *backend.Request) error {
	if err := store.CheckWritable(request.Path); err != nil && !engine.MakesNoFile {
		return err
	}
	switch {
	case engine.HasDatasets() && hidesDatasets(request.Path):
		return errs.Invalid("the name is a pattern that matches other datasets, and only a reader takes one; name a single dataset")
	case engine.CheckOutputName != nil:
		return engine.CheckOutputName(request)
	}
	return nil
}

// hidesDatasets reports whether a dataset at path would take the place of those that readers now get by it.
// Brackets alone do not count: run[1].bp is a fair name, also beside run1.bp.
func hidesDatasets(path string) bool {
	if !strings.ContainsAny(path, "*?") || !store.IsPattern(path) {
		return false
	}
	matches, _ := store.Expand(path) // the writer says what is wrong with the folder
	return len(matches) > 0
}
