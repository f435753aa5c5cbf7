package sst

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	request  backend.Request
	settings hub.Settings
	// upstream is nil until a writer is found. If that is ADIOS2, it is also in adios2.
	upstream hub.Upstream
	adios2   *evpath.Client
}

func connect(ctx context.Context, request backend.Request) (hub.Upstream, error) {
	c := connector{request: request, settings: settingsOf(request)}
	err := c.joinWithAllRanks(ctx)
	if err != nil && c.upstream != nil {
		return nil, errors.Join(err, c.upstream.Close(hub.Orderly))
	}
	return c.upstream, err
}

func (c *connector) joinWithAllRanks(ctx context.Context) error {
	team := c.request.Team
	shared, err := team.Round(ctx, collective.Report{Call: "Open"}, func([][]byte) ([]byte, error) { return c.find(ctx) })
	if err != nil {
		return err
	}
	if team.Rank() > 0 {
		err = c.accompany(wire.NewReader(shared))
	}
	err = team.Agree(ctx, "Open", err)
	if err != nil || c.adios2 == nil {
		return err
	}
	return c.adios2.Register(ctx, team)
}

// find waits out a contact file that is missing or stale. It returns what the other ranks need.
func (c *connector) find(ctx context.Context) ([]byte, error) {
	path, err := contactPath(c.request)
	if err != nil {
		return nil, err
	}
	patience := cmp.Or(c.request.OpenTimeout, defaultOpenTimeout)
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var last error
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		shared, err := c.attempt(limited, path)
		if err == nil || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
			return shared, err
		}
		if last == nil || limited.Err() == nil { // an attempt that was cut short says less
			last = err
		}
		select {
		case <-time.After(pause):
			vfs.RefreshName(vfs.OS, path)
		case <-limited.Done():
			if ctx.Err() != nil {
				return nil, fmt.Errorf("waiting for a writer: %w; the last attempt failed with: %s", ctx.Err(), last.Error())
			}
			return nil, errs.New(errs.ErrNotFound, "no writer after waiting %v: %v", patience, last)
		}
	}
}

// attempt tries the writer that the contact file names now.
func (c *connector) attempt(ctx context.Context, path string) ([]byte, error) {
	file, err := readContact(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go cancelWhenReplaced(ctx, cancel, path, file.text)
	var shared wire.Writer
	shared.String(file.text)
	if err := c.join(ctx, file, &shared); err != nil {
		return nil, fmt.Errorf("contact file %s: %w", path, err)
	}
	return shared, nil
}

// join connects rank 0, and appends to shared what accompany needs.
func (c *connector) join(ctx context.Context, file contactFile, shared *wire.Writer) error {
	found, err := parseContact(file.text)
	if err != nil {
		return err
	}
	if c.settings.Secure && (found.native == nil || !found.native.Secure()) {
		err := errors.New("the stream is not secure; set SecureStream on a paso writer")
		if file.isLive { // a stale file says nothing about the writer to come
			return errs.Unsupported("%w", err)
		}
		return err
	}
	if found.native != nil {
		client, err := native.Join(ctx, *found.native, c.settings)
		if err == nil {
			c.upstream = client
			client.Share(shared)
		}
		return err
	}
	client, err := c.newADIOS2Client(found.adios2)
	if err != nil {
		return err
	}
	if err := client.Probe(ctx, found.adios2); err != nil {
		return errors.Join(err, client.Close(hub.Orderly))
	}
	c.upstream = client
	c.adios2 = client
	return nil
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
		if present, err := readContact(path); err == nil && present.text != text {
			cancel()
		}
	}
}

// newADIOS2Client listens at an address that the writer of a contact line can reach.
func (c *connector) newADIOS2Client(line string) (*evpath.Client, error) {
	ip, err := evpath.LocalAddress(line)
	if name := c.settings.Interfaces.Chosen(); name != "" && err == nil {
		ip, err = chooseAddress(name)
	}
	if err != nil {
		return nil, err
	}
	return evpath.NewClient(ip, c.request.Team.Rank(), c.settings.PeerTimeout)
}

// accompany is join for the other ranks.
func (c *connector) accompany(shared *wire.Reader) error {
	found, err := parseContact(shared.Text())
	if err != nil {
		return err
	}
	if found.native != nil {
		c.upstream, err = native.Accompany(*found.native, shared, c.settings)
		return err
	}
	c.adios2, err = c.newADIOS2Client(found.adios2)
	if err == nil {
		c.upstream = c.adios2
	}
	return err
}
