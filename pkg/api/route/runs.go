package route

import "github.com/agora/agora/pkg/agora"

const runs = "/api/coordination-runs"

// Runs of several agents.
var (
	RunCreate = define("POST "+runs, service.RunCreate,
		Spec{Name: "RunCreate", Scope: agora.ScopeClient, Status: created, Summary: "Put one question to several agents"})
	RunList = define("GET "+runs, service.RunList,
		Spec{Name: "RunList", Scope: agora.ScopeClient, Summary: "List runs"})
	RunGet = define("GET "+runs+"/{id}", service.RunGet,
		Spec{Name: "RunGet", Scope: agora.ScopeClient, Summary: "Show a run, or wait for its next step"})
	RunReconcile = define("POST "+runs+"/{id}/reconcile", service.RunReconcile,
		Spec{Name: "RunReconcile", Scope: agora.ScopeClient, Summary: "Take any step that is due"})
	RunCancel = define("POST "+runs+"/{id}/cancel", service.RunCancel,
		Spec{Name: "RunCancel", Scope: agora.ScopeClient, Summary: "Cancel a run and its members"})
)

// ScorecardList is the route of scorecards.
var ScorecardList = define("GET /api/agent-scorecards", service.ScorecardList,
	Spec{Name: "ScorecardList", Scope: agora.ScopeClient, Summary: "List how agents have done in runs, best first"})
