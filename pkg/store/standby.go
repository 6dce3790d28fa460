package store

import (
	"slices"
	"sync"
)

// Standby is an item that waits to join the next commit, on this server, that
// publishes to a topic. Reacting inside that commit saves a second one.
type Standby struct {
	set   *standbySet
	topic string
	write write
}

// Standby leaves item waiting for the topic. The caller learns of the commit
// through a [Watch], and must call End.
func (b *Batcher[T]) Standby(topic string, item T) *Standby {
	set := &b.db.standbys
	s := &Standby{set: set, topic: topic, write: write{stage: &b.stage, item: item, done: make(chan error, 1)}}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.byTopic == nil {
		set.byTopic = map[string][]*write{}
	}
	set.byTopic[topic] = append(set.byTopic[topic], &s.write)
	return s
}

// End withdraws the item, or if a commit has taken it, waits for that commit and returns its error.
func (s *Standby) End() error {
	if s.withdraw() {
		return nil
	}
	return <-s.write.done
}

func (s *Standby) withdraw() bool {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	return removeFrom(s.set.byTopic, s.topic, &s.write)
}

// removeFrom deletes v from its topic's list, and reports whether it was there.
func removeFrom[T comparable](byTopic map[string][]T, topic string, v T) bool {
	list := byTopic[topic]
	i := slices.Index(list, v)
	switch {
	case i < 0:
	case len(list) == 1:
		delete(byTopic, topic)
	default:
		byTopic[topic] = slices.Delete(list, i, i+1)
	}
	return i >= 0
}

type standbySet struct {
	mu      sync.Mutex
	byTopic map[string][]*write
}

// take removes and returns the writes that wait for any of the news.
func (s *standbySet) take(news []publication) (writes []*write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range news {
		writes = append(writes, s.byTopic[p.topic]...)
		delete(s.byTopic, p.topic)
	}
	return writes
}
