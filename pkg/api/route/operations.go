package route

import "github.com/agora/agora/pkg/agora"

const (
	operations = "/api/govern/operations"
	consents   = "/api/govern/consents"
)

// Operations, consents, leases and their audit trail.
var (
	OperationBegin = define("POST "+operations, service.OperationBegin,
		Spec{Name: "OperationBegin", Scope: agora.ScopeClient, Status: created, Summary: "Begin an operation, ending the session's last"})
	OperationAssess = define("POST /api/govern/assessments", service.OperationAssess,
		Spec{Name: "OperationAssess", Scope: agora.ScopeClient, Summary: "Assess a change, and learn its mode"})
	OperationGet = define("GET /api/govern/operation", service.OperationGet,
		Spec{Name: "OperationGet", Scope: agora.ScopeClient, Summary: "Show an operation by id or session, or wait for its next change"})
	OperationEnd = define("POST "+operations+"/{id}/end", service.OperationEnd,
		Spec{Name: "OperationEnd", Scope: agora.ScopeClient, Summary: "End an operation"})
	OperationLease = define("POST "+operations+"/{id}/lease", service.OperationLease,
		Spec{Name: "OperationLease", Scope: agora.ScopeClient, Summary: "Take or release a direct edit's lease"})
	OperationWitness = define("POST "+operations+"/{id}/witness", service.OperationWitness,
		Spec{Name: "OperationWitness", Scope: agora.ScopeClient, Summary: "Report what a turn changed"})
	ExemptionSpend = define("POST "+operations+"/{id}/spend-exemption", service.ExemptionSpend,
		Spec{Name: "ExemptionSpend", Scope: agora.ScopeClient, Summary: "Use an exemption for its one write"})
	ConsentRequest = define("POST "+consents, service.ConsentRequest,
		Spec{Name: "ConsentRequest", Scope: agora.ScopeClient, Summary: "Ask the user for a mode or an exemption"})
	ConsentList = define("GET "+consents, service.ConsentList,
		Spec{Name: "ConsentList", Scope: agora.ScopeClient, Summary: "List consents"})
	ConsentGet = define("GET "+consents+"/{id}", service.ConsentGet,
		Spec{Name: "ConsentGet", Scope: agora.ScopeClient, Summary: "Show a consent, or wait for its answer"})
	ConsentDecide = define("POST "+consents+"/{id}/decide", service.ConsentDecide,
		Spec{Name: "ConsentDecide", Scope: agora.ScopeHuman, Summary: "Give or refuse a consent"})
	LeaseList = define("GET /api/govern/leases", service.LeaseList,
		Spec{Name: "LeaseList", Scope: agora.ScopeClient, Summary: "List leases on paths and resources"})
	GovernAuditList = define("GET /api/govern/audit", service.GovernAuditList,
		Spec{Name: "GovernAuditList", Scope: agora.ScopeClient, Summary: "List the audit trail of governed changes"})
)
