// Package engines tells the commands which engine a name on the command line stands for.
package engines

import "github.com/paso/paso/engine"

// Resolve returns the engine's own name, such as "SST" for "insituviz", or "" if there is none.
func Resolve(name string) string {
	io := engine.DeclareIO("name")
	if io.SetEngine(name) != nil {
		return ""
	}
	return io.EngineType()
}
