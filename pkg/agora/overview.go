package agora

// The shape of [Overview.Series].
const (
	SeriesPoints   = 48
	MaxStepMinutes = 30
)

// OverviewParams asks for the state of the work and the nodes that the caller may see.
type OverviewParams struct {
	// StepMinutes is the span of one point of the series, at most and by default
	// [MaxStepMinutes], which makes a day.
	StepMinutes int `json:"-" query:"step_minutes"`
}

// Validate reports the first bad field.
func (p OverviewParams) Validate() error {
	var c checker
	c.zeroOrBetween("step_minutes", p.StepMinutes, 1, MaxStepMinutes)
	return c.err
}

// Overview is the store at a glance. The series, and a count of thousands of
// pending dispatches, come from samples that may be some seconds old.
type Overview struct {
	// Now is the store's clock.
	Now Time `json:"now"`
	// ServerURL is the server's public URL, or without one the address it listens on.
	ServerURL string `json:"server_url"`
	Needs     Needs  `json:"needs"`
	Counts    Counts `json:"counts"`
	Fleet     Fleet  `json:"capacity"`
	// Series has [SeriesPoints] points, oldest first. The last is still filling.
	Series      []Point `json:"series"`
	StepMinutes int     `json:"step_minutes"`
}

// Needs counts what waits for a person.
type Needs struct {
	Questions   int `json:"questions"`
	Permissions int `json:"permissions"`
	Gates       int `json:"gates"`
	Merges      int `json:"merges"`
	Consents    int `json:"consents"`
	// FailedDeliveries is counted only for an admin.
	FailedDeliveries int `json:"failed_deliveries"`
}

// Counts counts unfinished work.
type Counts struct {
	Pending int `json:"pending"`
	Claimed int `json:"claimed"`
	Tasks   int `json:"tasks"`
	Runs    int `json:"runs"`
}

// Fleet counts nodes, and what those that are online offer.
type Fleet struct {
	NodesOnline int `json:"nodes_online"`
	NodesStale  int `json:"nodes_stale"`
	Agents      int `json:"agents"`
	Bots        int `json:"bots"`
	// Slots is how many dispatches they can run at once, and Busy how many they do.
	Slots int `json:"slots"`
	Busy  int `json:"busy"`
}

// Point is one step of a series, which starts At.
type Point struct {
	At Time `json:"at"`
	// Pending is the deepest that the queue was seen to be.
	Pending int `json:"pending"`
	// The rest count the dispatches that ended so, pruned or not.
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
}
