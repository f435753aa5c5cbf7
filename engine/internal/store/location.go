package store

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/paso/paso/internal/base/errs"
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

// urlStart takes two letters at least, since one is a drive of Windows.
var urlStart = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+)://`)

// Scheme returns the scheme of a URL, or "" for a path of the file system.
func Scheme(path string) string {
	if match := urlStart.FindStringSubmatch(path); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// Locate returns where a URL leads, or else a path of the given file system.
func Locate(ctx context.Context, files vfs.FS, path string) (Location, error) {
	scheme := Scheme(path)
	if scheme == "" {
		name, err := Absolute(path)
		return Location{Store: Local(files), Name: name}, err
	}
	locatorsMutex.Lock()
	locate := locators[scheme]
	locatorsMutex.Unlock()
	if locate == nil {
		return Location{}, errs.Unsupported("this program cannot read URLs that start with %s://; copy the dataset to a local disk first", scheme)
	}
	address, err := url.Parse(strings.TrimRight(path, "/"))
	if err != nil {
		return Location{}, errs.Invalid("it is not a valid URL: %w", errors.Unwrap(err))
	}
	return locate(ctx, address)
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
	shortestPoll = 10 * time.Millisecond
	longestPoll  = time.Second
)

type poller struct{ pause time.Duration }

func (p *poller) Wait(ctx context.Context) error {
	pause := p.pause
	p.pause = min(2*pause, longestPoll)
	return vfs.Sleep(ctx, pause)
}

func (*poller) Close() error { return nil }
