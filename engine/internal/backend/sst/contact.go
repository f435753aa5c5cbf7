package sst

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/native"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// contact is the file NAME.sst, by which readers find a writer:
//
//	#ADIOS2-SST v0
//	ADIOS2's line: the stream's handle and the address of rank 0
//	paso {"address": ...}      only from paso; ADIOS2 does not read this far
type contact struct {
	adios2 string
	native *native.Contact
}

const (
	contactSuffix = ".sst"
	contactHead   = "#ADIOS2-SST v0"
	nativePrefix  = "paso "
	maxContact    = 64 << 10
)

// contactPath returns where both ends expect the contact file.
func contactPath(request backend.Request) (string, error) {
	return store.Absolute(request.Path + contactSuffix)
}

func (c *contact) encode() ([]byte, error) {
	line, err := json.Marshal(c.native)
	return fmt.Appendf(nil, "%s\n%s\n%s%s\n", contactHead, c.adios2, nativePrefix, line), err
}

func parseContact(text string) (c contact, err error) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if len(lines) < 2 || lines[0] != contactHead {
		return c, errs.Damaged("it does not start with %q and an address", contactHead)
	}
	c.adios2 = lines[1]
	for _, line := range lines[2:] {
		if line, ok := strings.CutPrefix(line, nativePrefix); ok {
			if err := json.Unmarshal([]byte(line), &c.native); err != nil {
				return c, errs.Damaged("its line for paso: %w", err)
			}
		}
	}
	return c, nil
}

// contactFile is one as a reader finds it.
type contactFile struct {
	text string
	// isLive is set if a paso writer is known to be behind it.
	isLive bool
}

func readContact(path string) (contactFile, error) {
	f, err := vfs.OS.Open(path, os.O_RDONLY)
	if err != nil {
		return contactFile{}, err
	}
	isLocked, _ := f.Locked()
	text, err := io.ReadAll(io.NewSectionReader(f, 0, maxContact))
	return contactFile{text: string(text), isLive: isLocked}, errors.Join(err, f.Close())
}

// posting is a contact file that a writer has put up. Its lock keeps a second writer off the name.
type posting struct {
	path string
	file vfs.File
}

// post replaces a stale contact file in one move. It holds the stream's secrets, so unlike
// a store.FileDraft it takes nothing over from the old file: only its owner can read it.
func post(path string, c *contact) (_ *posting, err error) {
	text, err := c.encode()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	endTurn, err := takeTurn(path + ".lock")
	if err != nil {
		return nil, err
	}
	defer endTurn()
	if old, err := vfs.OS.Open(path, os.O_RDONLY); err == nil {
		locked, _ := old.Locked()
		if err := old.Close(); err != nil || locked {
			return nil, errors.Join(err, errTaken)
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return nil, err
	}
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = vfs.OS.Rename(draft.Name(), path)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(draft.Name()))
	}
	p := &posting{path: path}
	if p.file, err = vfs.OS.Open(path, os.O_RDWR); err != nil {
		return nil, err
	}
	if _, err := p.file.Lock(); err != nil {
		return nil, errors.Join(err, p.file.Close())
	}
	return p, nil
}

var errTaken = errs.New(errs.ErrLocked, "another writer has the stream open")

// takeTurn keeps writers that start together from all finding the name free.
func takeTurn(path string) (endTurn func(), err error) {
	guard, err := vfs.OS.Open(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	_, err = guard.Lock()
	if errors.Is(err, errs.ErrLocked) {
		err = errTaken
	}
	if err != nil {
		return nil, errors.Join(err, guard.Close())
	}
	// By then the contact file has its own lock. A guard that stays behind does no harm.
	return func() {
		_ = guard.Close()
		_ = os.Remove(path)
	}, nil
}

// remove leaves a file that another writer has put in its place.
func (p *posting) remove() error {
	if p == nil {
		return nil
	}
	// While it is locked, no successor can take its place. On Windows, a reader that is ADIOS2 can hold it for a moment.
	gone := p.file.Unlinked() || os.Remove(p.path) == nil
	err := p.file.Close()
	if !gone {
		if removed := os.Remove(p.path); !errors.Is(removed, fs.ErrNotExist) {
			err = errors.Join(err, removed)
		}
	}
	return err
}

// chooseAddress returns the IPv4 address to listen on: the one given, that of the
// interface named, or that of the first interface that leads off this host.
func chooseAddress(name string) (netip.Addr, error) {
	if ip, err := netip.ParseAddr(name); err == nil {
		if !ip.Is4() || ip.IsUnspecified() {
			return ip, errs.Invalid("the stream's address must be an IPv4 address of this host, not %v", ip)
		}
		return ip, nil
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return netip.Addr{}, err
	}
	var names []string
	for _, i := range interfaces {
		addresses, _ := i.Addrs() // an interface that cannot say has none to offer
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			ip := prefix.Addr()
			switch {
			case err != nil || !ip.Is4() || i.Flags&net.FlagUp == 0:
			case i.Name == name, name == "" && ip.IsGlobalUnicast():
				return ip, nil
			default:
				names = append(names, i.Name)
			}
		}
	}
	if name != "" {
		return netip.Addr{}, errs.Invalid("no interface %q has an IPv4 address; these do: %s", name, strings.Join(names, ", "))
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
}
