package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
)

func (j *plotJob) chooseMedium(cmd *cobra.Command) error {
	if j.output == "" {
		size := image.Pt(80, 24)
		if fd, ok := terminalOf(cmd.OutOrStdout()); ok {
			j.terminal.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
			if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 && rows > 0 {
				size = image.Pt(columns, rows)
			}
		}
		size, err := parseSize(j.size, size, image.Pt(30, 10), 1000)
		j.terminal.Columns, j.terminal.Rows = size.X, size.Y
		return err
	}
	if err := checkNotURL(j.output); err != nil {
		return err
	}
	j.format = strings.ToLower(filepath.Ext(j.output))
	if !slices.Contains([]string{".png", ".svg", ".gif"}, j.format) {
		return fmt.Errorf("--output: %s does not end in .png, .svg or .gif", j.output)
	}
	size := image.Pt(1200, 900)
	if j.format == ".gif" {
		size = image.Pt(800, 600)
	}
	size, err := parseSize(j.size, size, image.Pt(320, 240), 4096)
	j.page = picture.Page(size)
	return err
}

func parseSize(text string, byDefault, least image.Point, most int) (image.Point, error) {
	if text == "" {
		return byDefault, nil
	}
	width, height, _ := strings.Cut(text, "x")
	x, errX := strconv.Atoi(width)
	y, errY := strconv.Atoi(height)
	if errX != nil || errY != nil || x < least.X || y < least.Y || max(x, y) > most {
		return byDefault, fmt.Errorf("--size: %q is not from %dx%d to %dx%d", text, least.X, least.Y, most, most)
	}
	return image.Pt(x, y), nil
}

// cells returns how many a map can show, given its width over its height.
func (j *plotJob) cells(ratio float64) image.Point {
	if j.format == "" {
		return j.terminal.Cells(ratio)
	}
	return j.page.Cells(ratio)
}

func (j *plotJob) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	if j.format == "" {
		return promptly(ctx, func() error { return j.draw(cmd, cmd.OutOrStdout()) })
	}
	// The output is opened first, since a stream cannot be read again if that fails.
	return writeOutput(j.output, j.from, func(out io.WriteSeeker) error {
		var file bytes.Buffer // drawing that is left behind must not touch the draft
		if err := promptly(ctx, func() error { return j.draw(cmd, &file) }); err != nil {
			return err
		}
		_, err := file.WriteTo(out)
		return cmp.Or(err, ctx.Err())
	})
}

// promptly returns soon after ctx ends, even if work is inside an encoder or a write that knows no context.
func promptly(ctx context.Context, work func() error) error {
	const timeToLeaveAStream = 200 * time.Millisecond
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(timeToLeaveAStream):
	}
	return ctx.Err()
}

func (j *plotJob) draw(cmd *cobra.Command, out io.Writer) error {
	frames, err := j.read(cmd)
	if err != nil {
		return err
	}
	plot := picture.New(frames, j.scalesFor(frames))
	switch j.format {
	case "":
		return plot.Show(cmd.Context(), out, j.terminal)
	case ".png":
		return plot.PNG(out, j.page)
	case ".svg":
		return plot.SVG(out, j.page)
	}
	progress, wipe := showProgress(cmd)
	defer wipe()
	return plot.GIF(cmd.Context(), out, j.page, func(n int) { progress(engine.Progress{Steps: n, TotalSteps: len(frames)}) })
}

// scalesFor gives the limits their places. Where values are counted, the bins have taken them already.
func (j *plotJob) scalesFor(frames []picture.Frame) picture.Scales {
	// On a linear scale, a beam's core would leave its halo all in one colour.
	const crowded = 100
	isCrowded := func(f picture.Frame) bool {
		return slices.ContainsFunc(f.Values, func(count float64) bool { return count >= crowded })
	}
	switch {
	case j.histogram:
		return picture.Scales{Values: picture.Automatic(j.logCount), Across: picture.Automatic(j.limits.Log)}
	case slices.ContainsFunc(frames, func(f picture.Frame) bool { return f.Kind == picture.Density }):
		return picture.Scales{Values: picture.Automatic(j.logCount || slices.ContainsFunc(frames, isCrowded))}
	}
	return picture.Scales{Values: j.limits, Across: j.acrossLimits, Colours: j.colours}
}
