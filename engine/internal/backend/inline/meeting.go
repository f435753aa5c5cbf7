package inline

import (
	"context"
	"fmt"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
)

// meeting has the ends that one IO has opened. Its lock also guards their queues.
type meeting struct {
	mutex   sync.Mutex
	changed chan struct{} // closed, and made anew, at every change

	queues  map[string]*queue // by the writer's name
	readers map[string]*source
}

type meetingKey struct{}

func meet(request backend.Request) *meeting {
	fresh := &meeting{changed: make(chan struct{}), queues: map[string]*queue{}, readers: map[string]*source{}}
	m, _ := request.Meeting.LoadOrStore(meetingKey{}, fresh)
	return m.(*meeting)
}

// pair gives each reader the writer of its name. If that leaves just one reader and
// one writer, they belong together too. A reader can change its writer until it is bound.
func (m *meeting) pair() {
	for _, s := range m.readers {
		if m.hasBetterMatch(s) {
			s.detach()
		}
	}
	var unpaired []*source
	for name, s := range m.readers {
		if q := m.queues[name]; s.queue == nil && q != nil && q.reader == nil {
			s.attach(q)
		}
		if s.queue == nil {
			unpaired = append(unpaired, s)
		}
	}
	var open, unread []*queue
	for _, q := range m.queues {
		switch {
		case q.reader != nil:
		case q.ended == nil:
			open = append(open, q)
		case !q.served:
			unread = append(unread, q)
		}
	}
	if len(open) == 0 {
		open = unread
	}
	if len(unpaired) == 1 && len(open) == 1 {
		unpaired[0].attach(open[0])
	}
}

// hasBetterMatch reports whether a reader should, and still can, leave its writer for a better match.
func (m *meeting) hasBetterMatch(s *source) bool {
	own := m.queues[s.name]
	if s.bound || s.queue == nil || s.queue == own {
		return false
	}
	return own != nil || m.readers[s.queue.name] != nil || s.queue.ended != nil
}

// update runs change under the lock, and wakes the other ends.
func (m *meeting) update(change func() error) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	close(m.changed)
	m.changed = make(chan struct{})
	return change()
}

// await calls ready under the lock until it returns true.
func (m *meeting) await(ctx context.Context, whom string, ready func() bool) error {
	for {
		m.mutex.Lock()
		done := ready()
		changed := m.changed
		m.mutex.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting for the %s: %w", whom, ctx.Err())
		}
	}
}
