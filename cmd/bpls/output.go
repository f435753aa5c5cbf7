package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/paso/paso/cmd/internal/text"
	"github.com/paso/paso/engine"
)

// sink is a buffered writer whose first error stays until Flush reports it.
type sink struct {
	*bufio.Writer
	terminal bool
}

func newSink(w io.Writer) sink {
	file, isFile := w.(*os.File)
	return sink{bufio.NewWriterSize(w, 64<<10), isFile && term.IsTerminal(int(file.Fd()))}
}

func (s sink) write(p []byte)                    { _, _ = s.Write(p) }
func (s sink) printf(format string, args ...any) { _, _ = fmt.Fprintf(s, format, args...) }

// escape makes text from a dataset harmless on a terminal. Programs get it as it is.
func (s sink) escape(raw string) string {
	if s.terminal {
		return text.Safe(raw)
	}
	return raw
}

// maxComplaints keeps a ruined dataset from flooding the screen.
const maxComplaints = 100

// console is where everything goes.
type console struct {
	out    sink // stdout, or the file of -o
	stdout sink
	stderr io.Writer
	args   []string // the command line

	complaints map[string]bool // several calls can meet the same damage
	status     int             // the exit status so far

	// isFatal tells an error that each further read would meet too. After one, isCutOff is set.
	isFatal  func(error) bool
	isCutOff bool
}

// complain reports an error, after all that was printed before it.
func (c *console) complain(err error) {
	if err == nil {
		return
	}
	c.isCutOff = c.isCutOff || c.isFatal != nil && c.isFatal(err)
	_ = c.flush() // an error stays, and run reports it
	if c.status == 0 {
		c.status = exitFailed
		if f, ok := errors.AsType[*failure](err); ok {
			c.status = f.status
		}
	}
	message := text.WithoutCredentials(err.Error(), c.args)
	if c.complaints[message] || len(c.complaints) > maxComplaints {
		return
	}
	c.complaints[message] = true
	if len(c.complaints) > maxComplaints {
		message = "there are more errors; paso verify names all damage"
	}
	_, _ = fmt.Fprintln(c.stderr, "bpls:", text.Safe(message))
}

func (c *console) flush() error {
	if err := c.stdout.Flush(); err != nil {
		return err
	}
	return c.out.Flush()
}

// createOutput creates the file of -o, unless that would overwrite the dataset.
func createOutput(path, dataset string) (*os.File, error) {
	// CheckOutput would take "link/.." for ".".
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	if err := cmp.Or(engine.CheckOutput(dataset, target), engine.CheckOutput(dataset+contactSuffix, target)); err != nil {
		return nil, fmt.Errorf("-o: %w", err)
	}
	return os.Create(path)
}
