// Package cores shares out a node's cores among the ranks that run on it.
package cores

import (
	"math"
	"os"
	"runtime"
	"strconv"
	"sync"

	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/launcher"
)

// Own returns how many cores this process should keep busy, as far as it can tell without asking other ranks.
// GOMAXPROCS heeds its affinity and its cgroup's quota.
func Own() int { return min(runtime.GOMAXPROCS(0), launcherShare()) }

// launcherShare is the process's part of the node, if a launcher has left it and its other ranks unbound.
var launcherShare = sync.OnceValue(func() int {
	started, _ := launcher.Find()
	ranks := started.LocalRanks()
	if ranks == 1 || runtime.NumCPU() != online() {
		return math.MaxInt
	}
	return max(runtime.NumCPU()/ranks, 1)
})

// pool is cores, or their worth in time, that the ranks which name it have between them.
type pool struct {
	name  string
	cores int
}

// claim is what one rank may run on.
type claim struct {
	host    string
	allowed []byte // a bit for each core
	pools   []pool
}

// Claim describes what this process may run on, for Share.
func Claim() []byte {
	host, _ := os.Hostname() // hosts that have none count as one, which only costs speed
	c := claim{host: host, allowed: allowed(), pools: quotas()}
	if own := Own(); own < runtime.NumCPU() { // goroutine ranks have that between them
		c.pools = append(c.pools, pool{strconv.Itoa(os.Getpid()), own})
	}
	return c.encode()
}

func (c claim) encode() []byte {
	var w wire.Writer
	w.String(c.host)
	w.Bytes(c.allowed)
	w.Int(len(c.pools))
	for _, p := range c.pools {
		w.String(p.name)
		w.Int(p.cores)
	}
	return w
}

func decodeClaim(encoded []byte) claim {
	r := wire.NewReader(encoded)
	c := claim{host: r.Text(), allowed: r.Bytes()}
	for range r.Count() {
		c.pools = append(c.pools, pool{r.Text(), r.Int()})
	}
	return c
}

// addCore sets a core's bit.
func addCore(mask []byte, core int) []byte {
	for len(mask) <= core/8 {
		mask = append(mask, 0)
	}
	mask[core/8] |= 1 << (core % 8)
	return mask
}

// firstCores stands in for the affinity where that is not known.
func firstCores(n int) (mask []byte) {
	for core := range n {
		mask = addCore(mask, core)
	}
	return mask
}
