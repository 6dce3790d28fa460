package route

import (
	"net/http"

	"github.com/agora/agora/pkg/agora"
)

const (
	node     = "/api/runtime-nodes/{node}"
	dispatch = "/api/runtime-dispatches/{id}"
	session  = "/api/dashboard/session"
	created  = http.StatusCreated
)

type service = agora.Service

// The server and its callers.
var (
	Health = define("GET /api/health", service.Health,
		Spec{Name: "Health", Scope: Anyone, Summary: "Check that the server is up"})
	Whoami = define("GET /api/whoami", service.Whoami,
		Spec{Name: "Whoami", Scope: AnyToken, Summary: "Show who the token stands for"})
	Handshake = define("POST /api/runtime-handshake", service.Handshake,
		Spec{Name: "Handshake", Scope: agora.ScopeHeartbeat, NeverShed: true, Summary: "Check that a worker speaks this protocol"})
)

// maxLoginBytes bounds the bodies that anyone may send.
const maxLoginBytes = 16 << 10

// People's sessions.
var (
	SignIn = declare[agora.SignInParams, agora.SignedIn]("POST "+session+"/login",
		Spec{Name: "SignIn", Scope: Anyone, MaxBody: maxLoginBytes, Summary: "Sign in with a password, and get a cookie"})
	Setup = declare[agora.SetupParams, agora.SignedIn]("POST /api/dashboard/setup",
		Spec{Name: "Setup", Scope: Anyone, MaxBody: maxLoginBytes, Summary: "Make the first admin with the first-run code, and sign in"})
	SignOut = declare[agora.None, agora.SignedOut]("POST "+session+"/logout",
		Spec{Name: "SignOut", Scope: Anyone, Summary: "End the cookie's session"})
	SignInState = declare[agora.None, agora.SignInState]("GET "+session,
		Spec{Name: "SignInState", Scope: Anyone, Summary: "Show who is signed in"})
)

// Nodes and targets.
var (
	NodeHeartbeat = define("PUT "+node+"/heartbeat", service.NodeHeartbeat,
		Spec{Name: "NodeHeartbeat", Scope: agora.ScopeHeartbeat, NeverShed: true, Summary: "Register a node or keep it online"})
	NodeList = define("GET /api/runtime-nodes", service.NodeList,
		Spec{Name: "NodeList", Scope: agora.ScopeClient, Summary: "List nodes"})
	NodeGet = define("GET "+node, service.NodeGet,
		Spec{Name: "NodeGet", Scope: agora.ScopeClient, Summary: "Show a node"})
	NodeRemove = define("DELETE "+node, service.NodeRemove,
		Spec{Name: "NodeRemove", Scope: agora.ScopeAdmin, Summary: "Revoke a node's tokens, forget it and cancel its unfinished work"})
	TargetList = define("GET /api/runtime-targets", service.TargetList,
		Spec{Name: "TargetList", Scope: agora.ScopeClient, Summary: "List agents"})
)

// Dispatches, for those who send them.
var (
	DispatchCreate = define("POST /api/runtime-dispatches", service.DispatchCreate,
		Spec{Name: "DispatchCreate", Scope: agora.ScopeClient, Status: created, Summary: "Send work"})
	NodeDispatchCreate = define("POST "+node+"/dispatches", service.DispatchCreate,
		Spec{Name: "NodeDispatchCreate", Scope: agora.ScopeClient, Status: created, Summary: "Send work to a node"})
	DispatchList = define("GET /api/runtime-dispatches", service.DispatchList,
		Spec{Name: "DispatchList", Scope: agora.ScopeClient, Summary: "List dispatches"})
	NodeDispatchList = define("GET "+node+"/dispatches", service.DispatchList,
		Spec{Name: "NodeDispatchList", Scope: agora.ScopeClient, Summary: "List a node's dispatches"})
	DispatchSearch = define("GET /api/runtime-dispatch-search", service.DispatchSearch,
		Spec{Name: "DispatchSearch", Scope: agora.ScopeClient, Summary: "Find and count dispatches, latest change first"})
	DispatchGet = define("GET "+dispatch, service.DispatchGet,
		Spec{Name: "DispatchGet", Scope: agora.ScopeClient, Summary: "Show a dispatch, or wait for its end"})
	DispatchCancel = define("POST "+dispatch+"/cancel", service.DispatchCancel,
		Spec{Name: "DispatchCancel", Scope: agora.ScopeClient, Summary: "Cancel a dispatch"})
	DispatchRetry = define("POST "+dispatch+"/retry", service.DispatchRetry,
		Spec{Name: "DispatchRetry", Scope: agora.ScopeClient, Status: created, Summary: "Send a failed or cancelled dispatch again"})
	ContextReset = define("POST /api/contexts/reset", service.ContextReset,
		Spec{Name: "ContextReset", Scope: agora.ScopeClient, Summary: "Make a conversation start afresh"})
	DispatchLog = define("GET "+dispatch+"/log", service.DispatchLog,
		Spec{Name: "DispatchLog", Scope: agora.ScopeClient, Summary: "Read a page of a dispatch's event log"})
	ProgressList = define("GET "+dispatch+"/progress", service.ProgressList,
		Spec{Name: "ProgressList", Scope: agora.ScopeClient, Summary: "List a dispatch's progress"})

	DispatchEvents = declare[agora.DispatchFollowParams, agora.Event]("GET "+dispatch+"/events",
		Spec{Name: "DispatchEvents", Scope: agora.ScopeClient, Media: EventStream, Summary: "Follow a dispatch's event log"})
)

// Dispatches, for those who run them.
var (
	DispatchClaim = define("POST "+node+"/dispatches/claim", service.DispatchClaim,
		Spec{Name: "DispatchClaim", Scope: agora.ScopeDispatch, Summary: "Claim work, or wait for some"})
	DispatchRenew = define("POST "+node+"/dispatches/{id}/renew", service.DispatchRenew,
		Spec{Name: "DispatchRenew", Scope: agora.ScopeDispatch, NeverShed: true, Summary: "Extend a lease, and wait for a cancel"})
	ProgressAdd = define("POST "+node+"/dispatches/{id}/progress", service.ProgressAdd,
		Spec{Name: "ProgressAdd", Scope: agora.ScopeDispatch, Status: created, Summary: "Enter progress"})
	DispatchReport = define("POST "+node+"/dispatches/{id}/events", service.DispatchReport,
		Spec{Name: "DispatchReport", Scope: agora.ScopeDispatch, MaxBody: agora.MaxWorkerBodyBytes, Summary: "Append events to the log"})
	DispatchComplete = define("POST "+node+"/dispatches/{id}/complete", service.DispatchComplete,
		Spec{Name: "DispatchComplete", Scope: agora.ScopeDispatch, MaxBody: agora.MaxWorkerBodyBytes, NeverShed: true, Summary: "Store a result"})
)

// Questions, tool permissions and steering.
var (
	AskOpen = define("POST "+node+"/dispatches/{id}/asks", service.AskOpen,
		Spec{Name: "AskOpen", Scope: agora.ScopeDispatch, MaxBody: agora.MaxWorkerBodyBytes, Summary: "Ask a question or for a permission, and wait"})
	AskList = define("GET /api/asks", service.AskList,
		Spec{Name: "AskList", Scope: agora.ScopeClient, Summary: "List questions and tool permissions"})
	AskGet = define("GET /api/asks/{id}", service.AskGet,
		Spec{Name: "AskGet", Scope: agora.ScopeClient, Summary: "Show a question or a tool permission"})
	AskDecide = define("POST /api/asks/{id}/decide", service.AskDecide,
		Spec{Name: "AskDecide", Scope: agora.ScopeHuman, Summary: "Allow or deny a tool call"})
	DispatchReply = define("POST /api/replies", service.DispatchReply,
		Spec{Name: "DispatchReply", Scope: agora.ScopeClient, Summary: "Answer or steer a working agent"})
)

// The outbox.
var (
	DeliveryClaim = define("POST "+node+"/deliveries/claim", service.DeliveryClaim,
		Spec{Name: "DeliveryClaim", Scope: agora.ScopeDelivery, Summary: "Claim a delivery"})
	DeliveryComplete = define("POST "+node+"/deliveries/{id}/complete", service.DeliveryComplete,
		Spec{Name: "DeliveryComplete", Scope: agora.ScopeDelivery, NeverShed: true, Summary: "Report how a delivery went"})
	DeliveryList = define("GET /api/runtime-deliveries", service.DeliveryList,
		Spec{Name: "DeliveryList", Scope: agora.ScopeAdmin, Summary: "List the outbox"})
	DeliveryRetry = define("POST /api/runtime-deliveries/{id}/retry", service.DeliveryRetry,
		Spec{Name: "DeliveryRetry", Scope: agora.ScopeAdmin, Summary: "Try a failed delivery again"})
)

// Pushes.
var (
	PushCheck = define("POST /api/pushes/check", service.PushCheck,
		Spec{Name: "PushCheck", Scope: agora.ScopeClient, Summary: "Check that a push would be accepted"})
	PushSet = define("POST "+dispatch+"/pushes", service.PushSet,
		Spec{Name: "PushSet", Scope: agora.ScopeClient, Summary: "Have a dispatch's asks and end pushed to a URL"})
	PushList = define("GET "+dispatch+"/pushes", service.PushList,
		Spec{Name: "PushList", Scope: agora.ScopeClient, Summary: "List a dispatch's pushes"})
	PushDelete = define("DELETE "+dispatch+"/pushes/{push}", service.PushDelete,
		Spec{Name: "PushDelete", Scope: agora.ScopeClient, Summary: "Delete a push"})
)

// Node credentials and client tokens.
var (
	NodeCredentialIssue = define("POST "+node+"/credentials", service.CredentialIssue,
		Spec{Name: "NodeCredentialIssue", Scope: agora.ScopeAdmin, Status: created, Summary: "Issue a node credential"})
	NodeCredentialList = define("GET "+node+"/credentials", service.CredentialList,
		Spec{Name: "NodeCredentialList", Scope: agora.ScopeAdmin, Summary: "List a node's credentials"})
	NodeCredentialRotate = define("POST "+node+"/credentials/{id}/rotate", service.CredentialRotate,
		Spec{Name: "NodeCredentialRotate", Scope: agora.ScopeAdmin, Summary: "Rotate a node credential"})
	NodeCredentialRevoke = define("POST "+node+"/credentials/{id}/revoke", service.CredentialRevoke,
		Spec{Name: "NodeCredentialRevoke", Scope: agora.ScopeAdmin, Summary: "Revoke a node credential"})

	ClientTokenIssue = define("POST /api/client-tokens", service.CredentialIssue,
		Spec{Name: "ClientTokenIssue", Scope: agora.ScopeAdmin, Status: created, Summary: "Issue a client token"})
	ClientTokenList = define("GET /api/client-tokens", service.CredentialList,
		Spec{Name: "ClientTokenList", Scope: agora.ScopeAdmin, Summary: "List client tokens"})
	ClientTokenRotate = define("POST /api/client-tokens/{id}/rotate", service.CredentialRotate,
		Spec{Name: "ClientTokenRotate", Scope: agora.ScopeAdmin, Summary: "Rotate a client token"})
	ClientTokenRevoke = define("POST /api/client-tokens/{id}/revoke", service.CredentialRevoke,
		Spec{Name: "ClientTokenRevoke", Scope: agora.ScopeAdmin, Summary: "Revoke a client token"})
)

// The store at a glance, and live.
var (
	Overview = define("GET /api/overview", service.Overview,
		Spec{Name: "Overview", Scope: agora.ScopeClient, Summary: "Count what waits and what runs, with a day's history"})
	Changes = define("GET /api/changes", service.Changes,
		Spec{Name: "Changes", Scope: agora.ScopeClient, Summary: "Learn what to fetch again, or wait for a change"})
)

// Upkeep.
var (
	Stats = define("GET /api/stats", service.Stats,
		Spec{Name: "Stats", Scope: agora.ScopeAdmin, Summary: "Show the size and age of the queues"})
	AuditList = define("GET /api/audit", service.AuditList,
		Spec{Name: "AuditList", Scope: agora.ScopeAdmin, Summary: "List the audit log"})
	Prune = define("POST /api/prune", service.Prune,
		Spec{Name: "Prune", Scope: agora.ScopeAdmin, Summary: "Delete old finished work"})
)

// Readiness is the answer of a server that can take work.
type Readiness struct {
	Status string `json:"status"`
}

// One server, as load balancers and tools see it.
var (
	Ready = declare[agora.None, Readiness]("GET /ready",
		Spec{Name: "Ready", Scope: Anyone, Summary: "Check that the server can use its database"})
	Metrics = declare[agora.None, string]("GET /metrics",
		Spec{Name: "Metrics", Scope: agora.ScopeClient, Media: Text, Summary: "Show the server's Prometheus metrics"})
	OpenAPI = declare[agora.None, agora.Object]("GET /api/openapi.json",
		Spec{Name: "OpenAPI", Scope: Anyone, Summary: "Show this API's OpenAPI document"})
)
