package main

import (
	"errors"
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

// checkNotAnInput refuses to replace what may be the last of the inputs. In paso convert *.bp, with no quotes
// and no output, the shell makes that the output. An earlier result of the same command is no loss.
//
// If the result may differ from the input, write must put it at a path, and is otherwise nil.
func checkNotAnInput(cmd *cobra.Command, from, to endpoint, write func(path string) error) error {
	if isVacant(to.path) || len(from.later) == 0 && !mayBeOneWildcard(from.path, to.path) {
		return nil
	}
	isNoLoss, err := hasAllOf(cmd, from, to)
	if !isNoLoss && write != nil && cmd.Context().Err() == nil {
		isNoLoss, err = resultHasAllOf(cmd, to, write)
	}
	const advice = "may be one more input: name the output last, or give --overwrite to replace it"
	switch {
	case cmd.Context().Err() != nil:
		return cmd.Context().Err()
	case err != nil:
		return fmt.Errorf("%s exists, and %s; it could not be compared with the result: %w", to.path, advice, err)
	case !isNoLoss:
		return fmt.Errorf("%s has data that the result would lack, and %s", to.path, advice)
	}
	return nil
}

// hasAllOf reports whether a dataset has every step, variable, attribute and value of an output.
func hasAllOf(cmd *cobra.Command, dataset, out endpoint) (bool, error) {
	asStored := engine.IgnoreFlattenSteps(true)
	d := differ{quiet: true, bMayLack: true, ignoreAttributes: out.writesLattice()} // whose header is made afresh
	d.a.endpoint = dataset
	d.a.options = append(slices.Clip(dataset.options), asStored)
	d.b.endpoint = endpoint{path: out.path, engine: "File", options: []engine.Option{asStored}}
	err := d.compare(cmd)
	return err == nil && !d.settled(), err
}

// resultHasAllOf writes a trial beside the output, where a draft must find room too.
func resultHasAllOf(cmd *cobra.Command, out endpoint, write func(path string) error) (_ bool, err error) {
	place := filepath.Clean(out.path)
	folder, err := os.MkdirTemp(filepath.Dir(place), ".paso-trial-")
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	trial := endpoint{path: filepath.Join(folder, filepath.Base(place)), engine: "File"}
	if err := write(trial.path); err != nil {
		return false, err
	}
	return hasAllOf(cmd, trial, out)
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

// mayBeOneWildcard reports whether a shell could have made two paths, in this order, of a word such as *.bp, */*.bp or **/*.bp.
func mayBeOneWildcard(first, second string) bool {
	if differOnlyInNumbers(first, second) {
		return true
	}
	if engine.IsURL(first) || filepath.IsAbs(first) != filepath.IsAbs(second) || extensionOf(first) != extensionOf(second) {
		return false
	}
	inFirst, inSecond := namesIn(first), namesIn(second)
	// A dataset that goes up or down the folders under its own name is being put away or fetched.
	if len(inFirst) != len(inSecond) && filepath.Base(first) == filepath.Base(second) {
		return false
	}
	if slices.Contains(inFirst, "..") != slices.Contains(inSecond, "..") { // which no wildcard matches
		return false
	}
	// Some shells sort whole paths, and some the names in each folder.
	for i := range min(len(inFirst), len(inSecond)) {
		if inFirst[i] != inSecond[i] {
			return maySortBefore(first, second) || maySortBefore(inFirst[i], inSecond[i])
		}
	}
	return false
}

func namesIn(path string) []string {
	return strings.Split(filepath.Clean(path), string(filepath.Separator))
}

func maySortBefore(first, second string) bool {
	// Shells sort by bytes, or by the locale, where case and punctuation count last and accents have their own places.
	folded := func(path string) string { return strings.ToLower(punctuation.ReplaceAllString(path, "")) }
	return first < second || strings.ToLower(first) <= strings.ToLower(second) || folded(first) <= folded(second) ||
		strings.ContainsFunc(folded(first+second), func(r rune) bool { return r > unicode.MaxASCII })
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
	if !slices.IsSorted(inputs) || slices.ContainsFunc(inputs, engine.IsURL) {
		return
	}
	for i, later := range inputs[1:] {
		if earlier := inputs[i]; len(earlier) > len(later) && differOnlyInNumbers(earlier, later) {
			say(cmd, "%s is joined before %s, as given; a pattern in quotes would order them by their numbers", earlier, later)
			return
		}
	}
}
