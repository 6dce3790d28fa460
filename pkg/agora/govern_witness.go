package agora

// WitnessCoverage says how much of a turn's changes a witness saw.
type WitnessCoverage string

// The values of [WitnessCoverage].
const (
	WitnessComplete WitnessCoverage = "complete"
	WitnessPartial  WitnessCoverage = "partial"
	WitnessUnknown  WitnessCoverage = "unknown"
)

// Witness is a turn's changes, set against what its operation allowed. It blocks nothing.
type Witness struct {
	Coverage   WitnessCoverage `json:"coverage"`
	InScope    []string        `json:"in_scope"`
	OutOfScope []string        `json:"out_of_scope"`
	// HighRisk are the changed paths that are among the project's high_risk_paths.
	HighRisk []string `json:"high_risk"`
	Note     string   `json:"note,omitzero"`
	// Text tells the agent and the user. It is empty only if all was seen, and all was allowed.
	Text string `json:"text,omitzero"`
	At   Time   `json:"at"`
}

// OperationWitnessParams reports what a turn changed in the checkout, by any means.
type OperationWitnessParams struct {
	ID string `json:"-" path:"id"`
	// Coverage is unknown unless it is given, so an empty report never means no change.
	Coverage WitnessCoverage `json:"coverage,omitzero"`
	// ChangedPaths are relative to the root, or absolute. Of more than
	// [MaxOperationPaths], send that many as partial.
	ChangedPaths []string `json:"changed_paths,omitempty"`
	// Note says why the coverage is not complete.
	Note string `json:"note,omitzero"`
}

// Validate reports the first bad field.
func (p OperationWitnessParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	emptyOrOneOf(&c, "coverage", p.Coverage, WitnessComplete, WitnessPartial, WitnessUnknown)
	// No name is refused, or one odd file would hide the rest.
	c.atMost("changed_paths", len(p.ChangedPaths), MaxOperationPaths)
	c.length("note", p.Note, MaxReasonChars)
	return c.err
}
