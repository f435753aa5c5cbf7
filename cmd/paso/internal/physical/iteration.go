package physical

import "strings"

// IterationsGroup starts the names of all that belongs to openPMD's iterations.
const IterationsGroup = "/data/"

// SplitIteration takes the number out of a name of the file- or group-based encoding. That leaves the name
// that the variable-based one has: /data/100/time becomes /data/time. Of other names, the iteration is "".
func SplitIteration(name string) (iteration, rest string) {
	below, isData := strings.CutPrefix(name, IterationsGroup)
	iteration, below, hasSlash := strings.Cut(below, "/")
	if !isData || !hasSlash || iteration == "" || strings.Trim(iteration, "0123456789") != "" {
		return "", name
	}
	return iteration, IterationsGroup + below
}

// InIteration undoes SplitIteration.
func InIteration(iteration, name string) string {
	below, isData := strings.CutPrefix(name, IterationsGroup)
	if !isData || iteration == "" {
		return name
	}
	return IterationsGroup + iteration + "/" + below
}
