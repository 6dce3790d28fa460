package store

import "sync"

// maxWatchBytes bounds the news held for one watch. A reader that falls further
// behind is told to read the store instead, so it never slows a writer.
const maxWatchBytes = 256 << 10

type publication struct {
	topic string
	news  any
	size  int
}

// Watch learns of the commits that publish to one topic.
type Watch struct {
	set   *watchSet
	topic string
	wake  chan struct{}

	// Guarded by set.mu.
	news   []any
	size   int
	missed bool
}

// Watch starts watching a topic. To miss nothing, start before reading the
// state that the topic is about. The caller must Close the watch.
func (db *DB) Watch(topic string) *Watch {
	set := &db.watches
	w := &Watch{set: set, topic: topic, wake: make(chan struct{}, 1)}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.byTopic == nil {
		set.byTopic = map[string][]*Watch{}
	}
	set.byTopic[topic] = append(set.byTopic[topic], w)
	return w
}

// Wake receives when there may be something to Take.
func (w *Watch) Wake() <-chan struct{} { return w.wake }

// Take returns the news since the last call, in commit order. If missed is
// true the news was not kept, and the caller must read the store again.
func (w *Watch) Take() (news []any, missed bool) {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	news, missed = w.news, w.missed
	w.news, w.size, w.missed = nil, 0, false
	return news, missed
}

// Close ends the watch.
func (w *Watch) Close() {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	removeFrom(w.set.byTopic, w.topic, w)
}

func (w *Watch) deliver(p publication) {
	w.size += p.size
	if w.missed = w.missed || p.news == nil || w.size > maxWatchBytes; w.missed {
		w.news = nil
	} else {
		w.news = append(w.news, p.news)
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

type watchSet struct {
	mu      sync.Mutex
	byTopic map[string][]*Watch
}

func (s *watchSet) publish(all []publication) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range all {
		for _, w := range s.byTopic[p.topic] {
			w.deliver(p)
		}
	}
}

// wakeAll tells every watch to read the store again.
func (s *watchSet) wakeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, watches := range s.byTopic {
		for _, w := range watches {
			w.deliver(publication{})
		}
	}
}
