package main

import (
	"context"
	"strings"

	"github.com/paso/paso/cmd/internal/build"
)

// printVersion describes the dataset in ADIOS2's words or, if none is named, bpls itself.
func printVersion(ctx context.Context, o *options, out sink) error {
	if o.path == "" {
		out.printf("paso bpls %s\n", build.Version())
		return nil
	}
	d, err := openDataset(ctx, o)
	if err != nil {
		return err
	}
	about := d.reader.Dataset()
	version, isBP := strings.CutPrefix(about.Format, "BP")
	if !isBP {
		out.printf("%s\n", out.escape(about.Format))
		return d.reader.Close(ctx)
	}
	// ADIOS2 reads no other minor version of BP5, and paso no other byte order.
	if version == "5" {
		version = "5.2"
	}
	out.printf("ADIOS-BP Version %s Little Endian - ADIOS v%s", version, out.escape(about.Release))
	if version != "3" {
		out.printf(" ")
	}
	if about.Unfinished {
		out.printf("- active")
	}
	if about.Flatten {
		out.printf("- flatten_steps ")
	}
	out.printf("\n")
	return d.reader.Close(ctx)
}
