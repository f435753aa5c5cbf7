// Package cxx builds C++ programs against an installation of ADIOS2.
package cxx

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// Build compiles a program with g++ and returns its path. The sources are the
// named file and those beside it, and prefix holds ADIOS2 and its MPI.
//
// The program is kept in the user's cache folder and built again only when an
// argument or a source changes. Several processes may build it at once.
func Build(ctx context.Context, prefix string, sources fs.FS, main string, flags ...string) (string, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return "", err
	}
	args := arguments(prefix, main, flags)
	program, err := cachePath(sources, args)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}

	work, err := os.MkdirTemp(filepath.Dir(program), "build")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work) //nolint:errcheck // a leftover in the cache does no harm
	if err := os.CopyFS(work, sources); err != nil {
		return "", err
	}
	compiler := exec.CommandContext(ctx, "g++", args...)
	compiler.Dir = work
	if output, err := compiler.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling %s against the ADIOS2 in %s: %w\n%s", main, prefix, err, output)
	}
	// The rename is atomic, so nobody runs half a program.
	return program, os.Rename(filepath.Join(work, "program"), program)
}

func arguments(prefix, main string, flags []string) []string {
	lib := filepath.Join(prefix, "lib")
	return append([]string{
		"-std=c++17", "-DADIOS2_USE_MPI", "-I" + filepath.Join(prefix, "include"), main, "-o", "program",
		"-L" + lib, "-Wl,-rpath," + lib, "-ladios2_cxx_mpi", "-ladios2_cxx", "-lmpi",
	}, flags...)
}

// cachePath returns where the program belongs, in a folder that exists.
func cachePath(sources fs.FS, args []string) (string, error) {
	key := fmt.Appendf(nil, "%q", args)
	err := fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sources, name)
		key = fmt.Appendf(key, "%q%q", name, text)
		return err
	})
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "paso", "programs")
	return filepath.Join(folder, fmt.Sprintf("%.12x", sha256.Sum256(key))), os.MkdirAll(folder, 0o755)
}

// Loopback returns the environment for such a program or its launcher, in which
// MPICH keeps to this machine. The process's own settings come last, and win.
func Loopback() []string {
	return append([]string{
		"HYDRA_LAUNCHER=fork", "HYDRA_IFACE=lo",
		"UCX_TLS=self,sm", "UCX_NET_DEVICES=lo",
		"FI_PROVIDER=tcp", "FI_TCP_IFACE=lo",
	}, os.Environ()...)
}
