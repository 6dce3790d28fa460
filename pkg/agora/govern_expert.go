package agora

import "context"

// ExpertService is the part of [Service] through which a designer asks a helper.
type ExpertService interface {
	ExpertStart(context.Context, ExpertStartParams) (Expert, error)
	ExpertGet(context.Context, ExpertGetParams) (Expert, error)
}

// Limits on the helpers of one attempt of a design step.
const (
	MaxRunningExperts = 2
	MaxExperts        = 4
)

// Expert is a helper of a design step: a child dispatch that has the step's inputs,
// cannot write or use a shell, and is blind if the step is. It is cancelled when
// the step's dispatch ends.
type Expert struct {
	// ID is that of its dispatch.
	ID       string `json:"helper_id"`
	ParentID string `json:"parent_dispatch_id"`
	// Status is failed too if it ended with no valid, completed report.
	Status   Status `json:"status"`
	Summary  string `json:"summary,omitzero"`
	Artifact string `json:"artifact,omitzero"`
	Error    string `json:"error,omitzero"`
}

// ExpertStartParams starts a helper, and does not wait for it. Any parent but the
// running dispatch of a design step, and a helper past the limits, is [ErrConflict].
type ExpertStartParams struct {
	ParentID         string `json:"-" path:"id"`
	Question         string `json:"question"`
	ExpectedArtifact string `json:"expected_artifact,omitzero"`
}

// Validate reports the first bad field.
func (p ExpertStartParams) Validate() error {
	var c checker
	c.id("parent_dispatch_id", p.ParentID)
	c.text("question", p.Question, MaxReasonChars)
	c.length("expected_artifact", p.ExpectedArtifact, MaxReasonChars)
	return c.err
}

// ExpertGetParams reads a helper. That of another parent is [ErrNotFound].
type ExpertGetParams struct {
	ParentID string `json:"-" path:"id"`
	ID       string `json:"-" path:"helper_id"`
	// WaitMS holds the answer until the helper has ended, for at most this long.
	WaitMS int `json:"-" query:"wait_ms"`
}

// Validate reports the first bad field.
func (p ExpertGetParams) Validate() error {
	var c checker
	c.id("parent_dispatch_id", p.ParentID)
	c.id("helper_id", p.ID)
	c.wait(p.WaitMS)
	return c.err
}
