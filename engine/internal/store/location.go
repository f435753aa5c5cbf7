package store

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/system/vfs"
)

// Location is a name in a store. It leads to the same place whatever the working directory is.
type Location struct {
	Store Store
	Name  string
}

// Locator returns the location of a URL. The parts of its Name are separated by slashes.
type Locator func(ctx context.Context, address *url.URL) (Location, error)

var (
	locatorsMutex sync.Mutex
	locators      = map[string]Locator{}
)

// Register makes Locate know a URL scheme, which is in lower case.
func Register(scheme string, locate Locator) {
	locatorsMutex.Lock()
	defer locatorsMutex.Unlock()
	locators[scheme] = locate
}

// Locate returns where a URL leads, or else a path of the given file system.
func Locate(ctx context.Context, files vfs.FS, path string) (Location, error) {
	scheme := urls.Scheme(path)
	if scheme == "" {
		name, err := Absolute(path)
		return Location{Store: Local(files), Name: name}, err
	}
	locatorsMutex.Lock()
	locate := locators[scheme]
	locatorsMutex.Unlock()
	if locate == nil {
		return Location{}, errUnknownScheme(scheme)
	}
	address, err := url.Parse(path)
	if err != nil { // whose text may quote a password
		return Location{}, errs.Invalid("it is not a valid URL: check the host and the port, and write a %% as %%25, and a /, ? or # in a password as %%2F, %%3F or %%23")
	}
	address.Path = strings.TrimRight(address.Path, "/")
	address.RawPath = strings.TrimRight(address.RawPath, "/")
	return locate(ctx, address)
}

func errUnknownScheme(scheme string) error {
	if slices.Contains([]string{"http", "https", "s3"}, scheme) {
		return errs.Unsupported(`to read %s:// URLs, the program must import _ "github.com/paso/paso/engine/remote"`, scheme)
	}
	return errs.Unsupported("paso reads http://, https:// and s3:// URLs, but not %s://; give a path, or copy the dataset to a local disk first", scheme)
}

// ErrWebPage does not match fs.ErrNotExist. Some servers say so that a file is missing, but others that a session has ended.
var ErrWebPage = errors.New("the server answers with a web page, such as a listing or a login form")

// MayBeAbsent reports whether an error of a remote store can mean that no file has the name.
// S3 answers that with a refusal to those who may not list the bucket.
func MayBeAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrWebPage)
}

// CheckWritable refuses a URL.
func CheckWritable(path string) error {
	if urls.Scheme(path) != "" {
		return errs.Unsupported("paso does not write to a URL; write to a local path, and copy the folder or file with the site's own tool")
	}
	return nil
}

func (l Location) Open(ctx context.Context) (File, error) { return l.Store.Open(ctx, l.Name) }

// With returns the location whose name is that of l and a suffix, such as "/md.0".
func (l Location) With(suffix string) Location {
	if l.Store.Traits().Folders != nil {
		suffix = filepath.FromSlash(suffix)
	}
	return Location{Store: l.Store, Name: l.Name + suffix}
}

// List returns the sorted names in the folder at l, or errors.ErrUnsupported if the store cannot tell.
func (l Location) List() ([]string, error) {
	if folders := l.Store.Traits().Folders; folders != nil {
		return folders.ReadDir(l.Name)
	}
	return nil, errors.ErrUnsupported
}

// RefreshName makes the next Open ask the file server; see vfs.RefreshName.
func (l Location) RefreshName() {
	if folders := l.Store.Traits().Folders; folders != nil {
		vfs.RefreshName(folders, l.Name)
	}
}

// Watch follows the changes of the file at l. If the store cannot, Wait only lets some time pass.
func (l Location) Watch() vfs.Watcher {
	if folders := l.Store.Traits().Folders; folders != nil {
		return folders.Watch(l.Name)
	}
	return &poller{pause: shortestPoll}
}

const (
	shortestPoll = 100 * time.Millisecond
	longestPoll  = 5 * time.Second
)

type poller struct{ pause time.Duration }

func (p *poller) Wait(ctx context.Context) error {
	pause := p.pause
	p.pause = min(2*pause, longestPoll)
	return vfs.Sleep(ctx, pause)
}

func (*poller) Close() error { return nil }
