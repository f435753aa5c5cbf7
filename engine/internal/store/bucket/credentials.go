package bucket

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/paso/paso/internal/base/errs"
)

// wantsAnonymous follows GDAL's variable, which is named after an option of the aws command.
func wantsAnonymous() bool {
	return !slices.Contains([]string{"", "0", "no", "false", "off"}, strings.ToLower(os.Getenv("AWS_NO_SIGN_REQUEST")))
}

// credentialsOf returns where the credentials come from, or nil for anonymous access.
func credentialsOf(loaded aws.Config) aws.CredentialsProvider {
	described, isDescribed := loaded.Credentials.(aws.CredentialProviderSource)
	if !isDescribed || wantsAnonymous() {
		return nil
	}
	sources := described.ProviderSources()
	// The library turns to the instance metadata service whenever it has found nothing else.
	wantsInstance := strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "false") ||
		slices.Contains(sources, aws.CredentialSourceProfileNamedProvider)
	if slices.Contains(sources, aws.CredentialSourceIMDS) && !wantsInstance {
		return nil
	}
	return &discreetProvider{provider: loaded.Credentials, sources: sources}
}

// discreetProvider drops the library's errors, which quote a server's answer or a program's output.
type discreetProvider struct {
	provider aws.CredentialsProvider
	sources  []aws.CredentialSource
}

func (p *discreetProvider) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := p.provider.Retrieve(ctx)
	switch {
	case err == nil && strings.ContainsFunc(credentials.AccessKeyID+credentials.SecretAccessKey+credentials.SessionToken, unicode.IsControl):
		return aws.Credentials{}, errMalformed
	case err == nil:
		return credentials, nil
	case ctx.Err() != nil:
		return aws.Credentials{}, ctx.Err()
	}
	var origins []string
	for _, source := range p.sources {
		if origin := sourceNames[source]; origin != "" && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	return aws.Credentials{}, &credentialsError{origins: origins}
}

var errMalformed = errs.New(fs.ErrPermission, "a key or the session token for S3 has a line break or another control character in it")

var sourceNames = map[aws.CredentialSource]string{
	aws.CredentialSourceEnvVarsSTSWebIDToken: "the web identity token",
	aws.CredentialSourceHTTP:                 "the container or environment",
	aws.CredentialSourceIMDS:                 "the instance metadata service",
	aws.CredentialSourceLogin:                "`aws login`, which may have expired",
	aws.CredentialSourceProcess:              "the profile's credential_process",
	aws.CredentialSourceProfileSTSWebIDToken: "the web identity token",
	aws.CredentialSourceSSO:                  "`aws sso login`, which may have expired",
	aws.CredentialSourceSSOLegacy:            "`aws sso login`, which may have expired",
	aws.CredentialSourceSTSAssumeRole:        "the profile's role_arn",
}

type credentialsError struct{ origins []string }

func (e *credentialsError) Error() string {
	from := ""
	if len(e.origins) > 0 {
		from = " from " + strings.Join(e.origins, " and ")
	}
	return "cannot get the credentials for S3" + from + "; `aws sts get-caller-identity` tells why, and a public bucket needs none: set AWS_NO_SIGN_REQUEST=yes"
}

func (*credentialsError) Unwrap() error { return fs.ErrPermission }
