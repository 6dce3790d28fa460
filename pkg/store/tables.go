package store

import (
	"regexp"
	"slices"
)

// watchable lists the tables whose writes are published. A statement knows its
// table, so no writer can forget to say what it changed.
var watchable = []string{
	"dispatches", "samples", "asks", "nodes", "deliveries", "credentials",
	"tasks", "task_log", "subtasks", "session_bindings", "merges", "runs", "scorecards",
	"operations", "consents", "leases", "govern_events", "governed_tasks",
}

// tableSet has a bit for each of watchable.
type tableSet uint32

// AnyTable is the topic that every commit with a [TableTopic] also publishes to.
const AnyTable = "#"

var tableTopics = func() (topics []string) {
	for _, table := range watchable {
		topics = append(topics, AnyTable+table)
	}
	return topics
}()

// TableTopic returns the topic that a commit publishes to, once and with no news,
// if it may have changed the table. It panics for a table that is not watchable.
func TableTopic(table string) string { return tableTopics[slices.Index(watchable, table)] }

// Quiet returns s as a statement that does not publish to its [TableTopic].
func (s *Statement) Quiet() *Statement {
	quiet := *s
	quiet.writes = 0
	return &quiet
}

// Touch wakes this server's watches of a table whose meaning changed with no write.
func (db *DB) Touch(table string) {
	db.watches.publish([]publication{{topic: TableTopic(table)}, {topic: AnyTable}})
}

var writeVerb = regexp.MustCompile(`\b(?:INSERT INTO|UPDATE|DELETE FROM)\s+(\w+)`)

func writtenBy(text string) (tables tableSet) {
	for _, match := range writeVerb.FindAllStringSubmatch(text, -1) {
		if i := slices.Index(watchable, match[1]); i >= 0 {
			tables |= 1 << i
		}
	}
	return tables
}

func (tx *Tx) publishWritten() {
	if tx.written == 0 {
		return
	}
	for i, topic := range tableTopics {
		if tx.written&(1<<i) != 0 {
			tx.Publish(topic, nil, 0)
		}
	}
	tx.Publish(AnyTable, nil, 0)
}
