// Package bucket reads the objects of S3, and of servers that speak its protocol.
//
// Amazon's library finds the settings and credentials, and addresses and signs each
// request. Package web sends it and judges the answer, as it does for any server.
package bucket

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/store/web"
	"github.com/paso/paso/internal/base/errs"
)

// bucket is the web.Site of an s3:// URL. Its names are a slash and a key.
type bucket struct {
	name    string
	session *session
	api     *s3.Client
}

// Locate is the store.Locator of s3://. It gets the credentials, but sends nothing to S3.
func (a *Access) Locate(ctx context.Context, address *url.URL) (store.Location, error) {
	switch {
	case address.User != nil:
		return store.Location{}, errs.Invalid("an s3:// URL takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	case address.Host == "":
		return store.Location{}, errs.Invalid("the URL names no bucket; write s3://bucket/key")
	case address.Port() != "":
		return store.Location{}, errs.Invalid("an s3:// URL names a bucket, not a server; give the server in AWS_ENDPOINT_URL")
	}
	config, session, err := a.load(ctx)
	if err != nil {
		return store.Location{}, err
	}
	api := s3.NewFromConfig(config, func(o *s3.Options) {
		// A server of one's own seldom has a host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Retryer = aws.NopRetryer{}
		o.RetryMaxAttempts = 0
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired // S3 has none for a range
	})
	site := &bucket{name: address.Host, session: session, api: api}
	return store.Location{Store: &web.Store{Site: site, Client: session.client}, Name: nameOf(address)}, nil
}

// nameOf takes ? and # as parts of the key, as other tools for S3 do.
func nameOf(address *url.URL) string {
	name := address.Path
	if address.RawQuery != "" || address.ForceQuery {
		name += "?" + address.RawQuery
	}
	if address.Fragment != "" {
		name += "#" + address.Fragment
	}
	return strings.TrimRight(name, "/")
}

func (b *bucket) RefusalAdvice() string {
	if b.session.credentials == nil {
		return "the request was anonymous; check the name, or set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or AWS_EC2_METADATA_DISABLED=false for the credentials of an EC2 instance"
	}
	return "check the name, and that the credentials may read it; for a public bucket, set AWS_NO_SIGN_REQUEST=yes"
}

var regionName = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)

// Get asks a second time if S3 says that the bucket is in another region.
func (b *bucket) Get(ctx context.Context, name string, header http.Header) (*http.Response, error) {
	key := strings.TrimPrefix(name, "/")
	if key == "" {
		return nil, errs.New(fs.ErrNotExist, "the URL names a bucket, and no object in it")
	}
	region := b.session.regionOf(b.name)
	response, err := b.getIn(ctx, region, key, header)
	if err != nil {
		return nil, err
	}
	actual := response.Header.Get("X-Amz-Bucket-Region")
	if response.StatusCode < 300 || actual == region || !regionName.MatchString(actual) {
		return response, nil
	}
	web.Discard(response)
	b.session.regions.Store(b.name, actual)
	return b.getIn(ctx, actual, key, header)
}

func (b *bucket) getIn(ctx context.Context, region, key string, header http.Header) (*http.Response, error) {
	request, err := b.sign(ctx, region, key)
	if err != nil {
		return nil, err
	}
	// These fields need no signature, and some proxies would break one by changing them.
	for field, values := range header {
		request.Header[field] = values
	}
	return b.session.client.Do(request)
}

// sign returns the request that the library would send for an object.
func (b *bucket) sign(ctx context.Context, region, key string) (*http.Request, error) {
	var request *http.Request
	keep := func(_ context.Context, in middleware.DeserializeInput, _ middleware.DeserializeHandler) (
		middleware.DeserializeOutput, middleware.Metadata, error,
	) {
		request = in.Request.(*smithyhttp.Request).Build(ctx)
		return middleware.DeserializeOutput{Result: &s3.GetObjectOutput{}}, middleware.Metadata{}, nil
	}
	keepUnsent := func(stack *middleware.Stack) error {
		stack.Deserialize.Clear()
		_, err := stack.Finalize.Remove("DisableAcceptEncodingGzip") // which would have that field signed
		return errors.Join(err, stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("KeepUnsent", keep), middleware.After))
	}
	_, err := b.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key}, func(o *s3.Options) {
		o.Region = region
		o.APIOptions = append(o.APIOptions, keepUnsent)
	})
	if failure, is := errors.AsType[*credentialsError](err); is {
		return nil, failure
	}
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		// The library's text quotes the endpoint, which may have a password in it.
		return nil, errs.Invalid("no request can be made of the bucket's name, the region and the endpoint; " +
			"check AWS_REGION, and that AWS_ENDPOINT_URL is like https://host:port")
	}
	return request, nil
}
