package bucket

import (
	"context"
	"crypto/tls"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/paso/paso/engine/internal/store/web"
	"github.com/paso/paso/internal/base/errs"
)

// Access reaches buckets with the settings that the process has at the time. Goroutines may share it.
type Access struct {
	Policy web.Policy

	mutex sync.Mutex
	last  *session
}

// session is what is kept while the settings stay the same. Without it, each
// Open would run a credential_process again, or ask for a role, a region and a connection.
type session struct {
	settings settings
	// credentials is nil for anonymous access.
	credentials aws.CredentialsProvider
	client      *web.Client
	// regions has, by name, the regions of buckets that are not in region.
	regions sync.Map
	region  string
}

// settings is what a session is made from.
type settings struct {
	variables []string
	profile   config.SharedConfig
}

func (s *session) regionOf(bucket string) string {
	if region, isKnown := s.regions.Load(bucket); isKnown {
		return region.(string)
	}
	return s.region
}

// load reads the environment and the shared files, and makes sure that the credentials can be had.
func (a *Access) load(ctx context.Context) (aws.Config, *session, error) {
	options := []func(*config.LoadOptions) error{
		config.WithDefaultRegion("us-east-1"),             // which tells the region of any bucket
		config.WithDefaultsMode(aws.DefaultsModeStandard), // since "auto" asks the instance metadata service
		config.WithLogger(logging.Nop{}),
		// This client only gets credentials, and nothing would close its connections.
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })),
	}
	if wantsAnonymous() {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return loaded, nil, errs.Invalid("the settings for S3 cannot be used: %w", err)
	}
	current := a.sessionFor(loaded)
	loaded.Credentials = current.credentials
	if current.credentials != nil {
		// A credential_process may wait for the user, which within a request would count as a stall.
		_, err = current.credentials.Retrieve(ctx)
	}
	return loaded, current, err
}

func (a *Access) sessionFor(loaded aws.Config) *session {
	now := settingsOf(loaded)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.last != nil && reflect.DeepEqual(a.last.settings, now) {
		return a.last
	}
	transport := web.NewTransport()
	if client, is := loaded.HTTPClient.(*awshttp.BuildableClient); is {
		transport.TLSClientConfig = &tls.Config{RootCAs: client.GetTransport().TLSClientConfig.RootCAs} // from AWS_CA_BUNDLE, or nil
	}
	a.last = &session{
		settings:    now,
		credentials: credentialsOf(loaded),
		client:      web.NewClient(transport, a.Policy),
		region:      loaded.Region,
	}
	return a.last
}

func settingsOf(loaded aws.Config) settings {
	isForeign := func(variable string) bool { return !strings.HasPrefix(variable, "AWS_") }
	found := settings{variables: slices.DeleteFunc(os.Environ(), isForeign)}
	for _, source := range loaded.ConfigSources {
		if profile, is := source.(config.SharedConfig); is {
			found.profile = profile
		}
	}
	return found
}
