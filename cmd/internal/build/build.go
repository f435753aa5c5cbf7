// Package build says which release a command was built from.
package build

import "runtime/debug"

// Version returns the module's version, or "(devel)" if the build has none.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
