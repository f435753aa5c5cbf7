package sst

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/evpath"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/backend/sst/native"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/vfs"
)

const (
	// defaultOpenTimeout is ADIOS2's.
	defaultOpenTimeout = time.Minute
	// recheckInterval is how often the contact file is read again while a writer does not answer.
	recheckInterval = time.Second
)

// connector finds a writer and joins its stream.
type connector struct {
	request backend.Request
	native  *native.Client
	stock   *evpath.Client
}

func connect(ctx context.Context, request backend.Request) (hub.Upstream, error) {
	c, ranks := connector{request: request}, request.Team
	reply, err := ranks.Round(ctx, collective.Report{Call: "Open"}, func([][]byte) ([]byte, error) { return c.find(ctx) })
	if err == nil && ranks.Rank() > 0 {
		err = c.accompany(wire.NewReader(reply))
	}
	if reply != nil {
		err = ranks.Agree(ctx, "Open", err)
	}
	var up hub.Upstream
	switch {
	case c.native != nil:
		up = c.native
	case c.stock != nil:
		if up = c.stock; err == nil {
			err = c.stock.Register(ctx, ranks)
		}
	}
	if err != nil && up != nil {
		return nil, errors.Join(err, up.Close(true))
	}
	return up, err
}

// find waits out a contact file that is missing or stale. It returns what the other ranks need.
func (c *connector) find(ctx context.Context) ([]byte, error) {
	patience := cmp.Or(c.request.OpenTimeout, defaultOpenTimeout)
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var last error
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		shared, err := c.attempt(limited)
		if err == nil || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
			return shared, err
		}
		if last == nil || limited.Err() == nil { // an attempt that was cut short says less
			last = err
		}
		select {
		case <-time.After(pause):
			vfs.RefreshName(vfs.OS, c.request.Path+contactSuffix)
		case <-limited.Done():
			if ctx.Err() != nil {
				return nil, fmt.Errorf("waiting for a writer: %w; last: %s", ctx.Err(), last.Error())
			}
			return nil, errs.New(errs.ErrNotFound, "no writer after waiting %v: %v", patience, last)
		}
	}
}

func (c *connector) attempt(ctx context.Context) (shared wire.Writer, err error) {
	path := c.request.Path + contactSuffix
	text, live, err := readContact(path)
	if errors.Is(err, fs.ErrNotExist) {
		refreshFolder(filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go cancelWhenReplaced(ctx, cancel, path, text)
	shared.String(text)
	found, err := parseContact(text)
	switch {
	case err != nil:
	case settingsOf(c.request).Secure && (found.native == nil || found.native.Certificate == nil):
		// A stale file says nothing about the writer to come.
		if err = errors.New("the stream is not secure; set SecureStream on a paso writer"); live {
			err = errs.Unsupported("%w", err)
		}
	case found.native != nil:
		if c.native, err = native.Join(ctx, *found.native, settingsOf(c.request)); err == nil {
			c.native.Share(&shared)
		}
	default:
		if err = c.listen(found); err != nil {
			break
		}
		if err = c.stock.Probe(ctx, found.stock); err != nil {
			err, c.stock = errors.Join(err, c.stock.Close(true)), nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("contact file %s: %w", path, err)
	}
	return shared, nil
}

// refreshFolder makes an NFS client ask its server again. It would remember for up to a minute that a file is missing.
func refreshFolder(path string) {
	folder, err := os.Open(path)
	if err != nil {
		return
	}
	_, _ = folder.Readdirnames(1) // only the asking matters
	_ = folder.Close()
}

// cancelWhenReplaced ends the wait for an answer once the contact file shows that none will come.
// Time alone does not show it: the writer may be stopped, and would count each new attempt as a reader.
func cancelWhenReplaced(ctx context.Context, cancel context.CancelFunc, path, text string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(recheckInterval):
		}
		if present, _, err := readContact(path); err == nil && present != text {
			cancel()
		}
	}
}

// listen makes the end for a writer that is ADIOS2.
func (c *connector) listen(found contact) error {
	ip, err := evpath.LocalAddress(found.stock)
	if name := settingsOf(c.request).Interfaces.Chosen(); name != "" && err == nil {
		ip, err = chooseAddress(name)
	}
	if err == nil {
		c.stock, err = evpath.NewClient(ip, c.request.Team.Rank(), settingsOf(c.request).PeerTimeout)
	}
	return err
}

func (c *connector) accompany(r *wire.Reader) error {
	found, err := parseContact(r.Text())
	switch {
	case err != nil:
	case found.native != nil:
		c.native, err = native.Accompany(*found.native, r, settingsOf(c.request))
	default:
		err = c.listen(found)
	}
	return err
}
