package route

import (
	"net/http"
	"reflect"

	"github.com/agora/agora/pkg/agora"
)

const (
	node     = "/api/runtime-nodes/{node}"
	dispatch = "/api/runtime-dispatches/{id}"
	created  = http.StatusCreated
)

type service = agora.Service

// The server and its callers.
var (
	Health = define("GET /api/health", service.Health,
		Spec{Scope: Anyone, Summary: "Check that the server is up"})
	Whoami = define("GET /api/whoami", service.Whoami,
		Spec{Scope: AnyToken, Summary: "Show who the token stands for"})
	Handshake = define("POST /api/runtime-handshake", service.Handshake,
		Spec{Scope: agora.ScopeHeartbeat, NeverShed: true, Summary: "Check that a worker speaks this protocol"})
)

// Nodes and targets.
var (
	NodeHeartbeat = define("PUT "+node+"/heartbeat", service.NodeHeartbeat,
		Spec{Scope: agora.ScopeHeartbeat, NeverShed: true, Summary: "Register a node or keep it online"})
	NodeList = define("GET /api/runtime-nodes", service.NodeList,
		Spec{Scope: agora.ScopeClient, Summary: "List nodes"})
	NodeGet = define("GET "+node, service.NodeGet,
		Spec{Scope: agora.ScopeClient, Summary: "Show a node"})
	NodeRemove = define("DELETE "+node, service.NodeRemove,
		Spec{Scope: agora.ScopeAdmin, Summary: "Forget a node and cancel its unfinished work"})
	TargetList = define("GET /api/runtime-targets", service.TargetList,
		Spec{Scope: agora.ScopeClient, Summary: "List agents"})
)

// Dispatches, for those who send them.
var (
	DispatchCreate = define("POST /api/runtime-dispatches", service.DispatchCreate,
		Spec{Scope: agora.ScopeClient, Status: created, Summary: "Send work"})
	NodeDispatchCreate = define("POST "+node+"/dispatches", service.DispatchCreate,
		Spec{Scope: agora.ScopeClient, Status: created, Summary: "Send work to a node"})
	DispatchList = define("GET /api/runtime-dispatches", service.DispatchList,
		Spec{Scope: agora.ScopeClient, Summary: "List dispatches"})
	NodeDispatchList = define("GET "+node+"/dispatches", service.DispatchList,
		Spec{Scope: agora.ScopeClient, Summary: "List a node's dispatches"})
	DispatchGet = define("GET "+dispatch, service.DispatchGet,
		Spec{Scope: agora.ScopeClient, Summary: "Show a dispatch, or wait for its end"})
	DispatchCancel = define("POST "+dispatch+"/cancel", service.DispatchCancel,
		Spec{Scope: agora.ScopeClient, Summary: "Cancel a dispatch"})
	DispatchRetry = define("POST "+dispatch+"/retry", service.DispatchRetry,
		Spec{Scope: agora.ScopeClient, Status: created, Summary: "Send a failed or cancelled dispatch again"})
	ProgressList = define("GET "+dispatch+"/progress", service.ProgressList,
		Spec{Scope: agora.ScopeClient, Summary: "List a dispatch's progress"})

	// DispatchEvents answers with server-sent events.
	DispatchEvents = &Spec{
		Method: http.MethodGet, Path: dispatch + "/events", Scope: agora.ScopeClient, Status: http.StatusOK,
		In: reflect.TypeFor[agora.DispatchFollowParams](), Out: reflect.TypeFor[agora.Event](),
		Summary: "Follow a dispatch's event log",
	}
)

// Dispatches, for those who run them.
var (
	DispatchClaim = define("POST "+node+"/dispatches/claim", service.DispatchClaim,
		Spec{Scope: agora.ScopeDispatch, Summary: "Claim work, or wait for some"})
	DispatchRenew = define("POST "+node+"/dispatches/{id}/renew", service.DispatchRenew,
		Spec{Scope: agora.ScopeDispatch, NeverShed: true, Summary: "Extend a lease, and wait for a cancel"})
	ProgressAdd = define("POST "+node+"/dispatches/{id}/progress", service.ProgressAdd,
		Spec{Scope: agora.ScopeDispatch, Status: created, Summary: "Enter progress"})
	DispatchReport = define("POST "+node+"/dispatches/{id}/events", service.DispatchReport,
		Spec{Scope: agora.ScopeDispatch, MaxBody: agora.MaxWorkerBodyBytes, Summary: "Append events to the log"})
	DispatchComplete = define("POST "+node+"/dispatches/{id}/complete", service.DispatchComplete,
		Spec{Scope: agora.ScopeDispatch, MaxBody: agora.MaxWorkerBodyBytes, NeverShed: true, Summary: "Store a result"})
)

// The outbox.
var (
	DeliveryClaim = define("POST "+node+"/deliveries/claim", service.DeliveryClaim,
		Spec{Scope: agora.ScopeDelivery, Summary: "Claim a delivery"})
	DeliveryComplete = define("POST "+node+"/deliveries/{id}/complete", service.DeliveryComplete,
		Spec{Scope: agora.ScopeDelivery, Summary: "Report how a delivery went"})
	DeliveryList = define("GET /api/runtime-deliveries", service.DeliveryList,
		Spec{Scope: agora.ScopeAdmin, Summary: "List the outbox"})
	DeliveryRetry = define("POST /api/runtime-deliveries/{id}/retry", service.DeliveryRetry,
		Spec{Scope: agora.ScopeAdmin, Summary: "Try a failed delivery again"})
)

// Node credentials and client tokens.
var (
	NodeCredentialIssue = define("POST "+node+"/credentials", service.CredentialIssue,
		Spec{Scope: agora.ScopeAdmin, Status: created, Summary: "Issue a node credential"})
	NodeCredentialList = define("GET "+node+"/credentials", service.CredentialList,
		Spec{Scope: agora.ScopeAdmin, Summary: "List a node's credentials"})
	NodeCredentialRotate = define("POST "+node+"/credentials/{id}/rotate", service.CredentialRotate,
		Spec{Scope: agora.ScopeAdmin, Summary: "Rotate a node credential"})
	NodeCredentialRevoke = define("POST "+node+"/credentials/{id}/revoke", service.CredentialRevoke,
		Spec{Scope: agora.ScopeAdmin, Summary: "Revoke a node credential"})

	ClientTokenIssue = define("POST /api/client-tokens", service.CredentialIssue,
		Spec{Scope: agora.ScopeAdmin, Status: created, Summary: "Issue a client token"})
	ClientTokenList = define("GET /api/client-tokens", service.CredentialList,
		Spec{Scope: agora.ScopeAdmin, Summary: "List client tokens"})
	ClientTokenRotate = define("POST /api/client-tokens/{id}/rotate", service.CredentialRotate,
		Spec{Scope: agora.ScopeAdmin, Summary: "Rotate a client token"})
	ClientTokenRevoke = define("POST /api/client-tokens/{id}/revoke", service.CredentialRevoke,
		Spec{Scope: agora.ScopeAdmin, Summary: "Revoke a client token"})
)

// Operation.
var (
	Stats = define("GET /api/stats", service.Stats,
		Spec{Scope: agora.ScopeAdmin, Summary: "Show the size and age of the queues"})
	AuditList = define("GET /api/audit", service.AuditList,
		Spec{Scope: agora.ScopeAdmin, Summary: "List the audit log"})
	Prune = define("POST /api/prune", service.Prune,
		Spec{Scope: agora.ScopeAdmin, Summary: "Delete old finished work"})
)
