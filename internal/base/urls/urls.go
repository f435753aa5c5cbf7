// Package urls tells a URL from a path, and says what of one may be shown.
package urls

import (
	"regexp"
	"strings"
)

// start takes two letters at least, since one is a drive of Windows.
var start = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+)://`)

// Scheme returns the scheme of a URL in lower case, or "" for a path of the file system.
func Scheme(path string) string {
	if match := start.FindStringSubmatch(path); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// beforeHost also finds a URL that has text before it, or that a library for paths has left with one slash.
var beforeHost = regexp.MustCompile(`(?i)://+|\b(?:https?|s3):/+`)

// Redact returns a URL without its user, password, query and fragment, which may all be
// credentials, and a path as it is. It does not parse, since a mistyped URL has them too.
func Redact(name string) string {
	if !strings.Contains(name, ":/") {
		return name
	}
	found := beforeHost.FindStringIndex(name)
	if found == nil {
		return name
	}
	scheme, rest := name[:found[1]], name[found[1]:]
	authority := before(rest, "/?#")
	lastAt := strings.LastIndex(rest, "@")
	switch {
	case lastAt < len(authority):
		rest = rest[lastAt+1:]
	case !strings.ContainsAny(authority, ":@"): // the @ is in the path or the query
	case strings.ContainsAny(rest[:lastAt], "?#"):
		// Either a password has a ? that is not escaped, or the query has an @.
		return scheme + "..."
	default:
		// Either a password has a / that is not escaped, as keys of S3 do, or the path has an @.
		rest = "..." + rest[lastAt+1:]
	}
	return scheme + before(rest, "?#")
}

// before returns the text up to the first of some characters.
func before(text, characters string) string {
	if end := strings.IndexAny(text, characters); end >= 0 {
		return text[:end]
	}
	return text
}
