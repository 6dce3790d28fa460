package route

import "github.com/agora/agora/pkg/agora"

const proposals = "/api/merge-proposals"

// Merge proposals.
var (
	MergePropose = define("POST "+proposals, service.MergePropose,
		Spec{Name: "MergePropose", Scope: agora.ScopeClient, Status: created, Summary: "Propose a merge"})
	MergeList = define("GET "+proposals, service.MergeList,
		Spec{Name: "MergeList", Scope: agora.ScopeClient, Summary: "List merge proposals"})
	MergeGet = define("GET "+proposals+"/{id}", service.MergeGet,
		Spec{Name: "MergeGet", Scope: agora.ScopeClient, Summary: "Show a merge proposal"})
	MergeDecide = define("POST "+proposals+"/{id}/decision", service.MergeDecide,
		Spec{Name: "MergeDecide", Scope: agora.ScopeHuman, Summary: "Approve or reject a merge, as an admin"})
	MergeExecute = define("POST "+proposals+"/{id}/execute", service.MergeExecute,
		Spec{Name: "MergeExecute", Scope: agora.ScopeClient, Summary: "Learn how to execute a merge, or that it is done"})
	MergeBegin = define("POST "+proposals+"/{id}/begin", service.MergeBegin,
		Spec{Name: "MergeBegin", Scope: agora.ScopeClient, Summary: "Claim an approved merge for one executor"})
	MergeFinish = define("POST "+proposals+"/{id}/finish", service.MergeFinish,
		Spec{Name: "MergeFinish", Scope: agora.ScopeClient, Summary: "Report how a merge went"})
)
