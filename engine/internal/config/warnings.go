package config

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
)

// warnings holds those of one IO until its first Open, which tells whether this is rank 0. That speaks for all.
type warnings struct {
	mutex   sync.Mutex
	waiting map[string]warning // by key
	started bool
	rank    int
	logged  sync.Map // unless the IO shares another
}

type warning struct {
	text   string
	logged *sync.Map // has the keys of those that are not to be repeated
}

func (w *warnings) add(key, text string, logged *sync.Map) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.waiting == nil {
		w.waiting = map[string]warning{}
	}
	w.waiting[key] = warning{text, logged}
	if w.started {
		w.flush()
	}
}

func (w *warnings) flush() {
	if w.rank == 0 {
		for _, key := range slices.Sorted(maps.Keys(w.waiting)) {
			if _, again := w.waiting[key].logged.LoadOrStore(key, true); !again {
				slog.Warn("paso: " + w.waiting[key].text)
			}
		}
	}
	clear(w.waiting)
}

// StartLogging logs the warnings so far, and later ones at once, if this is rank 0.
func (s *Setup) StartLogging(rank int) {
	w := &s.warnings
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.started = true
	w.rank = rank
	w.flush()
}

// logged returns the keys of the warnings that this IO must not repeat.
func (s *Setup) logged() *sync.Map {
	if s.file != nil {
		return &s.file.use.logged
	}
	return &s.warnings.logged
}

// warn logs something once. A lenient IO leaves out its name, which is a binding's and not the program's.
func (s *Setup) warn(err error) {
	if !s.settings.Lenient {
		err = fmt.Errorf("IO %q: %w", s.io, err)
	}
	s.warnings.add(err.Error(), err.Error(), s.logged())
}

// Warn logs what check finds about the IO in its config file.
func (s *Setup) Warn(check func(file *File, io string) error) {
	if s.file == nil {
		return
	}
	if err := check(s.file, s.io); err != nil {
		s.warnings.add(err.Error(), err.Error(), s.logged())
	}
}

// heed warns of remarks. It refuses the mistakes among them, unless the IO is lenient.
func (s *Setup) heed(remarks *Remarks) error {
	for _, err := range remarks.warnings.found {
		s.warn(err)
	}
	if !s.settings.Lenient {
		return s.Refuse(remarks.mistakes.Err())
	}
	for _, err := range remarks.mistakes.found {
		s.warn(fmt.Errorf("ignored: %w", err))
	}
	return nil
}
