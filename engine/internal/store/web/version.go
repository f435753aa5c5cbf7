package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/paso/paso/engine/internal/store"
)

// validators is what a server says of a file's version (RFC 9110, section 8.8). Either may be empty.
type validators struct {
	etag string
	// modified is left out if the ETag is strong, since mirrors of one file differ in it.
	modified string
}

func validatorsOf(header http.Header) validators {
	v := validators{etag: header.Get("ETag")}
	if !v.isStrong() {
		v.modified = header.Get("Last-Modified")
	}
	return v
}

// isStrong reports whether the ETag can be given in If-Match, which a weak or unquoted one never matches.
func (v validators) isStrong() bool { return strings.HasPrefix(v.etag, `"`) }

func (v validators) areAbsent() bool { return v == validators{} }

// datesOf has a zero time for a field that is missing or malformed.
func datesOf(header http.Header) store.Dates {
	modified, _ := http.ParseTime(header.Get("Last-Modified"))
	opened, _ := http.ParseTime(header.Get("Date"))
	return store.Dates{Modified: modified, Opened: opened}
}

// mayChangeUnseen reports whether a file is known only by its time of change, and
// that second has not passed. Another change within it would leave the validators as they are.
func mayChangeUnseen(header http.Header) bool {
	dates := datesOf(header)
	if dates.Modified.IsZero() || !dates.Modified.Equal(dates.Opened) {
		return false
	}
	v := validatorsOf(header)
	isMadeOfTime := strings.HasPrefix(v.etag, fmt.Sprintf(`"%x-`, dates.Modified.Unix())) // as nginx makes it
	return !v.isStrong() || isMadeOfTime
}
