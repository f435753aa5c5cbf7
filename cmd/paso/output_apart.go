package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine"
)

// checkEnds refuses an output that would disturb the input.
func checkEnds(from, to end) error {
	switch {
	case from.stored() && to.stored():
		return engine.CheckOutput(from.path, to.path)
	case from.live() && to.live():
		if sameFile(from.path+".sst", to.path+".sst") {
			return fmt.Errorf("%s is the input stream: choose another name", to.path)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// resolved returns where a path's links lead, or the path if nothing is there.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
