package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

// checkNotAnInput refuses to replace what may be the last of the inputs. In paso convert *.bp, with
// no quotes and no output, the shell makes that the output. An earlier copy of the inputs is no loss.
func checkNotAnInput(cmd *cobra.Command, r *engine.Engine, from, to endpoint) error {
	switch {
	case !from.isStored(), !to.isStored(), isVacant(to.path):
		return nil
	case len(from.later) == 0 && (r.Members() != nil || !mayBeOneWildcard(from.path, to.path)):
		return nil
	}
	d := differ{quiet: true, bMayLack: true, ignoreAttributes: to.writesLattice()} // whose header is made afresh
	d.a.endpoint = from
	d.a.options = append(slices.Clip(from.options), engine.IgnoreFlattenSteps(true))
	d.b.endpoint = endpoint{path: to.path, engine: "File", options: []engine.Option{engine.IgnoreFlattenSteps(true)}}
	err := d.compare(cmd)
	switch {
	case cmd.Context().Err() != nil:
		return cmd.Context().Err()
	case err != nil:
		return fmt.Errorf("%s exists, and may be one more input: name the output last, or give --overwrite to replace it; "+
			"a comparison with the input failed: %w", to.path, err)
	case d.settled():
		return fmt.Errorf("%s has data that the input lacks, and may be one more input: name the output last, or give --overwrite to replace it", to.path)
	}
	return nil
}

// isVacant reports whether a path has nothing to lose. A script may have made an empty file or folder for its output.
func isVacant(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return true
	}
	if !info.IsDir() {
		return info.Size() == 0
	}
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

// mayBeOneWildcard reports whether a shell could have made two paths, in this order, of a word such as *.bp or run*/out.bp.
func mayBeOneWildcard(first, second string) bool {
	if differOnlyInNumbers(first, second) {
		return true
	}
	if !differInOneName(first, second) || extensionOf(first) != extensionOf(second) {
		return false
	}
	// Shells sort by bytes, or by the locale, where case and punctuation count last and accents have their own places.
	folded := func(path string) string { return strings.ToLower(punctuation.ReplaceAllString(path, "")) }
	return first < second || strings.ToLower(first) <= strings.ToLower(second) || folded(first) <= folded(second) ||
		strings.ContainsFunc(folded(first+second), func(r rune) bool { return r > unicode.MaxASCII })
}

// differInOneName reports whether two paths are the same but for the name of one folder, or of the file.
func differInOneName(a, b string) bool {
	inA := strings.Split(filepath.Clean(a), string(filepath.Separator))
	inB := strings.Split(filepath.Clean(b), string(filepath.Separator))
	if len(inA) != len(inB) {
		return false
	}
	different := 0
	for i := range inA {
		if inA[i] != inB[i] {
			different++
		}
	}
	return different == 1
}

func extensionOf(path string) string { return withoutNumbers(filepath.Ext(filepath.Clean(path))) }

var (
	digitRun    = regexp.MustCompile(`[0-9]+`)
	punctuation = regexp.MustCompile(`[[:punct:] ]`)
)

func withoutNumbers(name string) string { return digitRun.ReplaceAllString(name, "0") }

func differOnlyInNumbers(a, b string) bool {
	return withoutNumbers(filepath.Clean(a)) == withoutNumbers(filepath.Clean(b))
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
