// Package series shows many datasets as one that has all their steps: those that
// a pattern matches, or a list of them. It calls them its members.
//
// Step numbers need each member's count of steps, which a peek at its index gives. A random-access
// reader peeks at all members at Open, and a stepwise one at each as it gets there. A member is opened
// only when a step of it is needed, and a few stay open. Whenever one is opened, it must
// still have the steps that were counted. Each rank opens members by itself, and rank 0 counts for all.
package series

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/vfs"
)

// Opener returns what opens the datasets at some paths, each of which may be a pattern,
// with an engine of files. A lone path that is no pattern is opened as it is.
func Opener(paths []string, openOne backend.Opener) backend.Opener {
	open := func(ctx context.Context, request backend.Request) (backend.Source, error) {
		source, err := openOne(ctx, request)
		return source, store.AdviseOnPattern(request.Path, err)
	}
	return func(ctx context.Context, request backend.Request) (backend.Source, error) {
		if len(paths) == 1 && !store.MayBePattern(paths[0]) {
			return open(ctx, request)
		}
		s := &series{team: request.Team, opener: newOpener(open, request)}
		reply, err := s.team.Round(ctx, collective.Report{Call: "Open"}, func([][]byte) ([]byte, error) {
			return s.lead(ctx, paths, request)
		})
		switch {
		case err != nil:
			return nil, err
		case len(reply) == 0:
			return open(ctx, request)
		case s.team.Rank() != 0:
			s.takeList(wire.NewReader(reply))
		}
		s.pool = newPool(s.opener.mostOpen)
		return s, nil
	}
}

// lead does rank 0's part of Open. It returns nothing if the path is no pattern after all.
func (s *series) lead(ctx context.Context, paths []string, request backend.Request) ([]byte, error) {
	found, err := awaitMatches(ctx, paths, request.OpenTimeout)
	if err != nil || len(paths) == 1 && found[0] == paths[0] {
		return nil, err
	}
	for _, path := range found {
		place := path
		if urls.Scheme(path) == "" {
			// Members are opened late, and by ranks that may work in other folders.
			if place, err = store.Absolute(path); err != nil {
				return nil, err
			}
		}
		s.members = append(s.members, &member{name: urls.Redact(path), place: place})
	}
	toCount := 1
	if request.Random {
		toCount = len(s.members)
	}
	if err := s.countFirst(ctx, toCount, request.Threads); err != nil {
		return nil, err
	}
	var w wire.Writer
	s.shareList(&w)
	return w, nil
}

// lookAgainAfter is the pause between two looks for a first match, or at a member that is still being written.
const lookAgainAfter = 20 * time.Millisecond

func awaitMatches(ctx context.Context, paths []string, patience time.Duration) ([]string, error) {
	began := time.Now()
	for {
		found, err := expandAll(paths)
		if !errors.Is(err, errs.ErrNotFound) || time.Since(began) >= patience {
			return found, err
		}
		if err := vfs.Sleep(ctx, lookAgainAfter); err != nil {
			return nil, fmt.Errorf("waiting for a writer to create a dataset: %w", err)
		}
	}
}

func expandAll(paths []string) (all []string, _ error) {
	for _, path := range paths {
		matches, err := store.Expand(path)
		if err == nil && len(matches) == 0 {
			err = errs.New(errs.ErrNotFound, "no dataset has this name or matches it as a pattern: %w", fs.ErrNotExist)
		}
		if err != nil && len(paths) > 1 {
			err = errs.In(path, err)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, matches...)
	}
	return all, nil
}

// shareList appends what takeList needs to make another rank's series like this one.
func (s *series) shareList(w *wire.Writer) {
	w.Int(len(s.members))
	if s.team.Alone() {
		return
	}
	for _, m := range s.members {
		w.String(m.name)
		w.String(m.place)
	}
	s.shareCounts(w, 0)
}

func (s *series) takeList(r *wire.Reader) {
	for range r.Count() {
		s.members = append(s.members, &member{name: r.Text(), place: r.Text()})
	}
	s.takeCounts(r)
}
