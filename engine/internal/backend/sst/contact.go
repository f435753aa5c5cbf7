package sst

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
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

// post puts up the contact file, which holds the stream's secrets. Its lock keeps a second writer off the name.
func (c *contact) post(path string) (*store.Posting, error) {
	text, err := c.encode()
	if err != nil {
		return nil, err
	}
	posting, err := store.Post(path, text)
	if errors.Is(err, errs.ErrLocked) {
		return nil, errs.New(errs.ErrLocked, "another writer has the stream open")
	}
	return posting, err
}
