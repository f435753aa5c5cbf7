package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"syscall"
)

func init() { slog.SetDefault(slog.New(newWarnings(standardError{}))) }

// standardError stands in for os.Stderr, which ends the process when it finds a broken pipe.
type standardError struct{}

func (standardError) Write(text []byte) (int, error) { return syscall.Write(syscall.Stderr, text) }

// warnings writes the engine's warnings, which start with "paso: ", as plain lines. It writes
// each only once, since a program may open thousands of datasets with the same settings.
type warnings struct {
	out     io.Writer
	writing sync.Mutex
	written map[string]bool
}

// rememberedWarnings bounds the memory of a program whose warnings all differ.
const rememberedWarnings = 1000

func newWarnings(out io.Writer) *warnings { return &warnings{out: out, written: map[string]bool{}} }

func (w *warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w *warnings) WithAttrs([]slog.Attr) slog.Handler               { return w }
func (w *warnings) WithGroup(string) slog.Handler                    { return w }

func (w *warnings) Handle(_ context.Context, record slog.Record) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	if w.written[record.Message] {
		return nil
	}
	if len(w.written) < rememberedWarnings {
		w.written[record.Message] = true
	}
	_, err := fmt.Fprintln(w.out, record.Message)
	return err
}
