package engine

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paso/paso/internal/base/errs"
)

// preset is one of ADIOS2's virtual engines: another engine, with other defaults.
type preset struct {
	engine   string
	defaults []Option
}

var (
	inSituAnalysis = preset{"SST", []Option{RendezvousReaders(1), QueueLimit(1), DiscardWhenFull(false), FirstStepPrecious(false), LatestStepOnly(false)}}
	inSituViz      = preset{"SST", []Option{RendezvousReaders(0), QueueLimit(3), DiscardWhenFull(true), FirstStepPrecious(true), LatestStepOnly(false)}}

	presets = map[string]preset{
		"CodeCoupling": inSituAnalysis, "InSituAnalysis": inSituAnalysis,
		"InSituViz": inSituViz, "InSituVisualization": inSituViz,
		"FileStream": {"FileStream", []Option{OpenTimeout(time.Hour)}},
		"NullCore":   {engine: "Null"},
		"BP":         {engine: "BPFile"},
	}
)

// foreignEngines are those of ADIOS2, present and past, that paso lacks.
var foreignEngines = []string{
	"campaign", "daos", "dataman", "dataspaces", "effis", "hdf5", "insitumpi", "mhs", "plugin", "skeleton", "ssc", "timeseries",
}

// findEngine resolves a name from SetEngine or a config file. With an error, the result has that name.
func findEngine(name string) (preset, error) {
	if slices.Contains(foreignEngines, strings.ToLower(name)) {
		return preset{engine: name}, errs.Unsupported("paso has no engine %s; BP5 is for files, and SST for streams", name)
	}
	all := maps.Clone(presets)
	for engine := range backends {
		all[engine] = preset{engine, presets[engine].defaults}
	}
	known, err := lookUp("engine", name, all)
	if err != nil {
		return preset{engine: name}, err
	}
	return all[known], nil
}
