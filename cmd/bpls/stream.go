package main

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/paso/paso/cmd/internal/engines"
	"github.com/paso/paso/engine"
)

const (
	streamEngine  = "SST"
	contactSuffix = ".sst"
	// answerTime is the wait for a writer whose contact file is already there, and may be stale.
	answerTime = 5 * time.Second
)

func (o *options) live() bool { return engines.Resolve(o.engine) == streamEngine }

// findStream chooses the stream's engine if the name is that of a contact file,
// or if only its contact file exists. A dataset of that name comes first.
func (o *options) findStream() {
	if o.engine != "" && !o.live() || engine.IsURL(o.path) {
		return
	}
	info, err := os.Stat(o.path)
	name, isContact := strings.CutSuffix(o.path, contactSuffix)
	switch {
	case isContact && err == nil && info.Mode().IsRegular():
		o.path = name
	case o.live() || !errors.Is(err, fs.ErrNotExist):
		return
	default:
		if _, err := os.Stat(o.path + contactSuffix); err != nil {
			return
		}
	}
	o.engine = streamEngine
	o.openTimeout = answerTime
}
