package hub

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// topicsOf says what a write to each table can change. A node's load is counted
// from dispatches, and why a dispatch waits is read from nodes.
var topicsOf = map[string][]agora.Topic{
	"dispatches":       {agora.TopicDispatches, agora.TopicNodes},
	"nodes":            {agora.TopicNodes, agora.TopicDispatches},
	"samples":          {agora.TopicDispatches},
	"asks":             {agora.TopicAsks},
	"deliveries":       {agora.TopicDeliveries},
	"credentials":      {agora.TopicCredentials},
	"tasks":            {agora.TopicTasks},
	"task_log":         {agora.TopicTasks},
	"subtasks":         {agora.TopicTasks},
	"session_bindings": {agora.TopicTasks},
	"merges":           {agora.TopicMerges},
	"runs":             {agora.TopicRuns},
	"scorecards":       {agora.TopicRuns},
	"operations":       {agora.TopicGovern},
	"consents":         {agora.TopicGovern},
	"leases":           {agora.TopicGovern},
	"governed_tasks":   {agora.TopicGovern},
	"govern_events":    {agora.TopicGovern},
}

// changeLog knows when this server last heard of a write to each table. A commit
// only flags a watch; the time is put to it by the next reader.
//
// A cursor is a time and not a count, which would tell how busy others are.
type changeLog struct {
	id      string // of this start of the server
	started time.Time

	mu     sync.Mutex
	tables []watchedTable
	readAt time.Duration

	lapsesSeenAt agora.Time // used by sweeps alone
}

type watchedTable struct {
	watch     *store.Watch
	topics    []agora.Topic
	changedAt time.Duration
}

func newChangeLog(db *store.DB) *changeLog {
	l := &changeLog{id: rand.Text()[:10], started: time.Now(), lapsesSeenAt: db.Now()}
	for table, topics := range topicsOf {
		l.tables = append(l.tables, watchedTable{watch: db.Watch(store.TableTopic(table)), topics: topics})
	}
	return l
}

func (l *changeLog) clock() time.Duration { return time.Since(l.started) }

func (l *changeLog) wasRead() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readAt > 0
}

// changedSince returns the topics that have changed since an earlier now, or
// all of them for a time that it never returned.
func (l *changeLog) changedSince(since time.Duration) (topics []agora.Topic, now time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unknown := since <= 0 || since > l.readAt
	l.readAt = max(l.clock(), l.readAt+1)
	topics = []agora.Topic{}
	for i := range l.tables {
		t := &l.tables[i]
		if _, written := t.watch.Take(); written {
			t.changedAt = l.readAt
		}
		if unknown || t.changedAt > since {
			topics = append(topics, t.topics...)
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics), l.readAt
}

// A cursor has a place for each of the last few servers that answered its reader.
// Otherwise one whose requests take turns among them would never be held.
const (
	maxCursorPlaces = 16
	maxPlaceBytes   = 32
)

// parseCursor returns this server's place in a cursor, or 0, and the other places.
func (l *changeLog) parseCursor(cursor string) (since time.Duration, others []string) {
	for place := range strings.SplitSeq(cursor, "_") {
		id, digits, _ := strings.Cut(place, ".")
		at, err := strconv.ParseInt(digits, 36, 64)
		switch {
		case err != nil || len(place) > maxPlaceBytes:
		case id == l.id:
			since = time.Duration(at)
		case len(others) < maxCursorPlaces-1:
			others = append(others, place)
		}
	}
	return since, others
}

func (l *changeLog) formatCursor(now time.Duration, others []string) string {
	return strings.Join(append([]string{l.id + "." + strconv.FormatInt(int64(now), 36)}, others...), "_")
}
