package runtime

import (
	"fmt"

	"github.com/agora/agora/pkg/agora"
)

// RouteSource names, for messages, where a step's model is chosen.
const RouteSource = "execution.role_routes of the project file"

// Route returns the model that the job's step asks for. It is zero if it asks for none.
func (j Job) Route() agora.ModelRoute {
	if j.Step == nil {
		return agora.ModelRoute{}
	}
	return j.Step.Route
}

// RefuseRoute returns the error of a runtime that cannot honour [Job.Route].
func RefuseRoute(why string) error {
	return Fail(agora.FailAgentStart, fmt.Errorf("GAC_ROUTE_UNSUPPORTED: %s; use another agent for this role, or change %s", why, RouteSource))
}
