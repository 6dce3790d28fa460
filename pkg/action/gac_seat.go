package action

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

// Seat says where the caller of a [GacTool] is.
type Seat struct {
	// SessionID is the caller's session, which has a current operation. A caller
	// without one names its operation in each call.
	SessionID string
	// Child says that another session started the caller's. It may use only gac_expert.
	Child bool
	// Locate returns the project's folder, which is on this machine, and its node.
	// It is given the parameter project, which only [ExplicitGacTools] have. The
	// tools resolve links in Root.
	Locate func(ctx context.Context, project string) (agora.Checkout, error)
	// Ask, if set, puts an open escalation, downgrade or requirement to the user,
	// and returns once it has stored the answer. The tools read the decision from
	// the store. Without it, or if it fails, they give the dashboard's link.
	Ask func(ctx context.Context, consent agora.Consent) error
}
