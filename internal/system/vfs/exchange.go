package vfs

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

func (osFS) Exchange(a, b string) error {
	err := exchange(a, b)
	if lacksOperation(err) {
		return exchangeByRenames(rename, a, b)
	}
	if err != nil {
		return &os.LinkError{Op: "exchange", Old: a, New: b, Err: err}
	}
	return nil
}

// exchangeByRenames swaps a and b through a spare name, and undoes its moves
// if one fails.
func exchangeByRenames(rename func(from, to string) error, a, b string) error {
	spare := filepath.Clean(b) + ".swap-" + rand.Text()[:8]
	moves := [][2]string{{b, spare}, {a, b}, {spare, a}}
	for i, move := range moves {
		err := rename(move[0], move[1])
		if err == nil {
			continue
		}
		for i--; i >= 0; i-- {
			if undo := rename(moves[i][1], moves[i][0]); undo != nil {
				return fmt.Errorf("%w; what was %s is now %s: %w", err, b, spare, undo)
			}
		}
		return err
	}
	return nil
}

var spareName = regexp.MustCompile(`^(?s:(.+))\.swap-[A-Z2-7]{8}$`)

// SetAsideFrom returns the name that something had before an Exchange moved it to a spare one, or "" if name is not such a one.
func SetAsideFrom(name string) string {
	if match := spareName.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// FindSetAside returns where an Exchange that was cut short has left what an absolute path led to, or "".
func FindSetAside(files Lister, path string) string {
	parent, base := filepath.Split(endOfLinks(path))
	names, _ := files.ReadDir(parent) // what cannot be listed cannot be found
	for _, name := range names {
		if base != "" && SetAsideFrom(name) == base {
			return parent + name
		}
	}
	return ""
}

// endOfLinks follows a symbolic link, and any that it leads to. Unlike filepath.EvalSymlinks, it needs nothing at the end.
func endOfLinks(path string) string {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			parent, _ := filepath.Split(path)
			target = parent + target // Join would take ".." after a link for a step back
		}
		path = strings.TrimRight(target, string(filepath.Separator))
	}
	return path
}
