package web

import (
	"fmt"
	"net/http"
	"strings"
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

// mayChangeUnseen reports whether a file is known only by its time of change, and
// that second has not passed. Another change within it would leave the validators as they are.
func mayChangeUnseen(header http.Header) bool {
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if err != nil || header.Get("Last-Modified") != header.Get("Date") {
		return false
	}
	v := validatorsOf(header)
	isMadeOfTime := strings.HasPrefix(v.etag, fmt.Sprintf(`"%x-`, modified.Unix())) // as nginx makes it
	return !v.isStrong() || isMadeOfTime
}
