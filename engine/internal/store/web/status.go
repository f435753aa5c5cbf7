package web

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// describeStatus does not use the server's own phrase, which could be anything.
func describeStatus(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

func isTemporaryStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return status >= 500
}

// refusals has the error codes of S3 that tell why it has refused.
var refusals = map[string]string{
	"AuthorizationHeaderMalformed": "the signature is not for the bucket's region; set AWS_REGION",
	"ExpiredToken":                 "the session token has expired",
	"InvalidAccessKeyId":           "it does not know the access key; for a public bucket, set AWS_NO_SIGN_REQUEST=yes",
	"InvalidObjectState":           "the object is archived, and must be restored first",
	"InvalidToken":                 "the session token is not valid",
	"RequestTimeTooSkewed":         "this machine's clock is too far from the server's",
	"SignatureDoesNotMatch":        "the signature is wrong; check the secret key",
}

// errorCode returns the code in an error document of S3, or "".
func errorCode(notice []byte) string {
	var document struct{ Code string }
	_ = xml.Unmarshal(notice, &document) // other servers send other things
	return document.Code
}

// explainStatus returns the error for an answer that does not have the file.
func (s *Store) explainStatus(response *http.Response) error {
	status := describeStatus(response.StatusCode)
	code := errorCode(readNotice(response))
	switch {
	case isTemporaryStatus(response.StatusCode) || code == "RequestTimeout":
		return &temporary{error: errors.New("the server answers " + status), wait: retryAfter(response.Header)}
	case refusals[code] != "":
		return errs.New(fs.ErrPermission, "the server refuses access (%s, %s): %s", status, code, refusals[code])
	case code == "NoSuchBucket":
		return errs.New(fs.ErrNotExist, "the server has no such bucket (%s)", status)
	}
	switch response.StatusCode {
	case http.StatusNotFound, http.StatusGone:
		return errs.New(fs.ErrNotExist, "the server has no such file (%s)", status)
	case http.StatusUnauthorized, http.StatusForbidden:
		if code == "AccessDenied" {
			return errs.New(errDeniedOrMissing, "the server refuses access (%s, which S3 also says of a missing object unless the bucket may be listed): %s",
				status, s.Site.RefusalAdvice())
		}
		return errs.New(fs.ErrPermission, "the server refuses access (%s): %s", status, s.Site.RefusalAdvice())
	case http.StatusProxyAuthRequired:
		return errs.New(fs.ErrPermission, "the proxy refuses access (%s)", status)
	case http.StatusPreconditionFailed:
		return errChanged
	}
	return errors.New("the server answers " + status)
}

// blameServer makes an error match errs.ErrServer, unless it tells something of the file or the caller.
func blameServer(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, errs.ErrRewound) || errors.Is(err, errs.ErrInvalid) {
		return err
	}
	return errs.New(errs.ErrServer, "%w", err)
}

var errDeniedOrMissing = errs.New(fs.ErrPermission, "denied or missing")

var (
	errChanged = errs.New(errs.ErrRewound, "the file was replaced or removed on the server while it was being read")
	errNoRange = errs.Unsupported("the server ignores range requests, so no part of a file can be read by itself; download the dataset, or use another server")
	errEncoded = errs.Unsupported("the server sends the file compressed (Content-Encoding), so no part of it can be read by itself; have it served as it is")
	errFolder  = errs.New(fs.ErrNotExist, "the server has a folder of this name, with no dataset in it")
)
