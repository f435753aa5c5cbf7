package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// Exec replaces this process with a command. If it returns, it is with an *Error.
func Exec(command []string) error {
	err := replaceProcess(command)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &Error{StatusNotFound, err}
	}
	return &Error{StatusCannotRun, err}
}

func replaceProcess(command []string) error {
	library, err := auditLibrary()
	if err != nil {
		return err
	}
	program, err := exec.LookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // a shell too follows a PATH that has "." in it
		return fmt.Errorf("%s: %w", command[0], cause(err))
	}
	if err := checkUnaudited(program); err != nil {
		return err
	}
	if err := setEnvironment(library); err != nil {
		return err
	}
	err = syscall.Exec(program, command, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) && isText(program) {
		err = syscall.Exec("/bin/sh", slices.Concat([]string{"sh", program}, command[1:]), os.Environ())
	}
	return fmt.Errorf("%s: %w", program, err)
}

// cause returns the innermost error. Those around it only repeat the program's name.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// isText reports whether a shell would take a file without #! for a script.
func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // it was only read
	start := make([]byte, 80)
	n, _ := file.Read(start)
	return !bytes.Contains(start[:n], []byte{0})
}

// DropIn returns the folder of the libraries that replace ADIOS2's, if they were installed with this command.
func DropIn() (string, error) {
	library, err := auditLibrary()
	return filepath.Dir(library), err
}

// auditLibrary returns the path of the library that was installed with this command.
func auditLibrary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	library := filepath.Join(filepath.Dir(self), "..", "lib", "paso", "adios2", "lib", "libpaso_run.so")
	if _, err := os.Stat(library); err != nil {
		return "", fmt.Errorf("this paso came without the libraries that replace ADIOS2's: there is no %s. "+
			"In paso's source, run `cmake -S bindings -B build -DCMAKE_INSTALL_PREFIX=P` and "+
			"`cmake --build build --target install`, then use P/bin/paso", library)
	}
	return library, nil
}
