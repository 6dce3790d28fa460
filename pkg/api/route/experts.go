package route

import "github.com/agora/agora/pkg/agora"

const experts = "/api/runtime-dispatches/{id}/experts"

// The helpers of a design step.
var (
	ExpertStart = define("POST "+experts, service.ExpertStart,
		Spec{Name: "ExpertStart", Scope: agora.ScopeClient, Status: created, Summary: "Start a helper for a design step"})
	ExpertGet = define("GET "+experts+"/{helper_id}", service.ExpertGet,
		Spec{Name: "ExpertGet", Scope: agora.ScopeClient, Summary: "Show a helper, or wait for its answer"})
)
