package export

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// The names of openPMD's attributes.
const (
	openPMDVersion  = "/openPMD"
	openPMDEncoding = "/iterationEncoding"
	openPMDData     = "/data/"
	openPMDTime     = openPMDData + "time"
	openPMDSnapshot = openPMDData + "snapshot" // the iteration's number
	// openPMDBookkeeping starts the names of openPMD-api's own tables, which count steps and mean nothing to a user.
	openPMDBookkeeping = "__openPMD_"
)

// splitIteration takes the number out of a name of the file- or group-based encoding. That leaves the name
// that the variable-based one has: /data/100/time becomes /data/time. Of other names, the iteration is "".
func splitIteration(name string) (iteration, rest string) {
	below, isData := strings.CutPrefix(name, openPMDData)
	iteration, below, hasSlash := strings.Cut(below, "/")
	if !isData || !hasSlash || iteration == "" || strings.Trim(iteration, "0123456789") != "" {
		return "", name
	}
	return iteration, openPMDData + below
}

// hasFilePerIteration reports whether a reader has many files of openPMD's file-based encoding, or a dataset that joins them.
func hasFilePerIteration(r *engine.Engine, step int) bool {
	encoding, _ := engine.InquireAttribute[string](r, openPMDEncoding, engine.AtStep(step)) // most datasets have none
	return encoding == "fileBased" && (r.Members() != nil || r.NumSteps() > 1)
}

// columnName gives the variables of all such files one name. Otherwise each iteration would add columns that are empty in all others.
func (e *exporter) columnName(stored string) string {
	if !e.hasFilePerIteration {
		return stored
	}
	_, name := splitIteration(stored)
	return name
}

// withColumnNames renames the attributes of the last chosen step as columnName does, and leaves out those of earlier iterations.
// The cursor must be at that step.
func (e *exporter) withColumnNames(attributes []variable.Attribute) []variable.Attribute {
	if !e.hasFilePerIteration {
		return attributes
	}
	byName := map[string]variable.Attribute{}
	for _, a := range attributes {
		if iteration, _ := splitIteration(a.Name); iteration == "" {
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
