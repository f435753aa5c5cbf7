package export

import "strings"

// The names of openPMD's attributes.
const (
	openPMDVersion  = "/openPMD"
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
