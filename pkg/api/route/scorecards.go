package route

import "github.com/agora/agora/pkg/agora"

// ScorecardList is the route of scorecards.
var ScorecardList = define("GET /api/agent-scorecards", service.ScorecardList,
	Spec{Name: "ScorecardList", Scope: agora.ScopeClient, Summary: "List how agents have done in runs, best first"})
