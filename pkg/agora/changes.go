package agora

// Topic names what a reader of [Changes] should fetch again.
type Topic string

// The values of [Topic].
const (
	// TopicDispatches leaves out an agent's text and tool calls, which are [TopicLog].
	TopicDispatches  Topic = "dispatches"
	TopicAsks        Topic = "asks"
	TopicNodes       Topic = "nodes"
	TopicTasks       Topic = "tasks"
	TopicRuns        Topic = "runs" // and scorecards
	TopicMerges      Topic = "merges"
	TopicGovern      Topic = "govern"      // operations, consents, leases and governed tasks
	TopicDeliveries  Topic = "deliveries"  // for admins
	TopicCredentials Topic = "credentials" // for admins
	// TopicLog says that [ChangesParams.DispatchID] has events after [ChangesParams.Event].
	TopicLog Topic = "log"
)

// ChangesParams asks what has changed since an earlier answer. A reader that
// fetches each topic after the answer that names it misses nothing, on any
// server of the store. It may be told of a change twice, or of one that it cannot
// see: a client's token gets all of its topics or none.
type ChangesParams struct {
	// After is an earlier [Changes.Cursor]. Without one that the server knows,
	// every topic has changed.
	After string `json:"-" query:"after"`
	// WaitMS holds the answer until there is a topic, for at most this long. Held
	// answers come at most five times a second, so that a burst is one answer.
	WaitMS int `json:"-" query:"wait_ms"`
	// DispatchID names a log to watch too, of which the caller has seen Event.
	// One that the caller cannot see never changes.
	DispatchID string `json:"-" query:"dispatch"`
	Event      int64  `json:"-" query:"event"`
}

// Validate reports the first bad field.
func (p ChangesParams) Validate() error {
	var c checker
	c.wait(p.WaitMS)
	c.optionalID("dispatch", p.DispatchID)
	notNegative(&c, "event", p.Event)
	return c.err
}

// Changes says what to fetch again.
type Changes struct {
	Cursor string  `json:"cursor"`
	Topics []Topic `json:"topics"`
}
