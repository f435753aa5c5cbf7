// Package doctor tells what paso finds on a machine. It asks the packages that have the rules,
// and looks at libraries without loading them.
package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/paso/paso/cmd/paso/internal/launch"
	"github.com/paso/paso/internal/system/cores"
	"github.com/paso/paso/internal/system/vfs"
)

// Finding is one line of the report.
type Finding struct {
	Subject string `json:"subject"`
	Text    string `json:"finding"`
}

// Examine reports on this machine, and on the file system that a path is on.
func Examine(ctx context.Context, path string) ([]Finding, error) {
	folder, err := folderOf(path)
	if err != nil {
		return nil, err
	}
	libraries := newLoader(ctx)
	findings := examineMPI(ctx, libraries)
	findings = append(findings, examineGPUs(ctx, os.DirFS("/"), libraries)...)
	findings = append(findings,
		Finding{"File system", describeFileSystem(folder)},
		Finding{"Locks", describeLocks(folder)},
		Finding{"Cores", fmt.Sprintf("%d, of the %d that this process may run on", cores.Own(), runtime.NumCPU())},
		Finding{"Drop-in", describeDropIn()})
	return findings, ctx.Err()
}

// folderOf returns a folder itself, or the one that a file is in.
func folderOf(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return path, err
	}
	resolved, err := filepath.EvalSymlinks(path)
	return filepath.Dir(resolved), err
}

func describeFileSystem(folder string) string {
	kind := vfs.Kind(folder)
	if kind == "" {
		kind = "unknown"
	}
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return kind + ", at " + folder
}

func describeLocks(folder string) string {
	scope, err := vfs.TryLocks(folder)
	switch {
	case err != nil:
		return fmt.Sprintf("not known: %v", err)
	case scope == vfs.GlobalLocks:
		return "yes: a second writer is refused, and readers see a writer die"
	case scope == vfs.NodeLocks:
		return "perhaps only within a node: a second writer elsewhere may go unnoticed, and a writer's death shows only as a timeout"
	}
	return "none: a second writer goes unnoticed, and a writer's death shows only as a timeout"
}

func describeDropIn() string {
	folder, err := launch.DropIn()
	if err != nil {
		return "not installed: paso run needs the CMake build in bindings/"
	}
	return folder
}
