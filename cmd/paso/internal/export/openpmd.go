package export

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// The names of openPMD's attributes.
const (
	openPMDVersion  = "/openPMD"
	openPMDEncoding = "/iterationEncoding"
	openPMDData     = physical.IterationsGroup
	openPMDTime     = openPMDData + "time"
	openPMDSnapshot = openPMDData + "snapshot" // the iteration's number
	// openPMDBookkeeping starts the names of openPMD-api's own tables, which count steps and mean nothing to a user.
	openPMDBookkeeping = "__openPMD_"
)

// hasFilePerIteration reports whether a reader has many files of openPMD's file-based encoding, or a dataset that joins them.
func hasFilePerIteration(r *engine.Engine, step int) bool {
	return isFileBased(r, step) && (r.Members() != nil || r.NumSteps() > 1)
}

func isFileBased(r *engine.Engine, step int) bool {
	encoding, _ := engine.InquireAttribute[string](r, openPMDEncoding, engine.AtStep(step)) // most datasets have none
	return encoding == "fileBased"
}

// columnName gives the variables of all such files one name. Otherwise each iteration would add columns that are empty in all others.
func (e *exporter) columnName(stored string) string {
	if !e.hasFilePerIteration {
		return stored
	}
	_, name := physical.SplitIteration(stored)
	return name
}

// withExportedNames returns stored names, and those that columnName makes of them.
func (e *exporter) withExportedNames(stored iter.Seq[string]) []string {
	names := map[string]bool{}
	for name := range stored {
		names[name] = true
		names[e.columnName(name)] = true
	}
	return slices.Collect(maps.Keys(names))
}

// withColumnNames renames the attributes of the last chosen step as columnName does, and leaves out those of earlier iterations.
// The cursor must be at that step.
func (e *exporter) withColumnNames(attributes []variable.Attribute) []variable.Attribute {
	if !e.hasFilePerIteration {
		return attributes
	}
	byName := map[string]variable.Attribute{}
	for _, a := range attributes {
		if iteration, _ := physical.SplitIteration(a.Name); iteration == "" {
			byName[a.Name] = a
		}
	}
	cursor := e.attributeColumns.cursor
	for _, name := range cursor.ofIteration {
		a := cursor.current[name]
		a.Name = name
		byName[name] = a
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b variable.Attribute) int { return cmp.Compare(a.Name, b.Name) })
}
