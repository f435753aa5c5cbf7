// Package cores tells which processes compete for the same cores.
package cores

import "os"

// Name is the same in the processes that may run on the same cores of the same host.
func Name() string {
	host, _ := os.Hostname() // hosts that have none count as one, which only costs speed
	return host + " " + allowed()
}
