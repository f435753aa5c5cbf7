package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
)

// checkNotAnInput refuses to replace what may be the last of the inputs. In paso convert out_*.bp, with
// no quotes and no output, the shell makes that the output. With two files, only their names can show it.
func checkNotAnInput(inputs []string, out string) error {
	if _, err := os.Stat(out); err != nil { //nolint:nilerr // what is not there cannot be lost
		return nil
	}
	if len(inputs) == 1 && !differOnlyInNumbers(inputs[0], out) {
		return nil
	}
	return fmt.Errorf("%s exists, and looks like one more input: name the output last, or give --overwrite to replace it", out)
}

var digitRun = regexp.MustCompile(`[0-9]+`)

func differOnlyInNumbers(a, b string) bool {
	return digitRun.ReplaceAllString(filepath.Clean(a), "0") == digitRun.ReplaceAllString(filepath.Clean(b), "0")
}

// noteShellOrder says if numbered inputs come as a shell sorts them, with out_10.bp before out_2.bp.
func noteShellOrder(cmd *cobra.Command, inputs []string) {
	if !slices.IsSorted(inputs) {
		return
	}
	for i, later := range inputs[1:] {
		if earlier := inputs[i]; len(earlier) > len(later) && differOnlyInNumbers(earlier, later) {
			say(cmd, "%s is joined before %s, as given; a pattern in quotes would order them by their numbers", earlier, later)
			return
		}
	}
}
