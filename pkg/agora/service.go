package agora

import (
	"context"
	"iter"
)

// Service is everything that one caller can ask of the central store. The
// in-process hub and the REST client both implement it, with the same answers
// and the same error codes. Packages that use the store declare the few
// methods they need instead; each method's contract is on its Params type.
//
// All methods are safe for concurrent use. What they return may be shared with
// other callers and must not be modified.
type Service interface {
	ScorecardService
	TaskService
	RunService
	ArtifactService
	MemoryService
	MergeService
	GovernedService
	ExpertService
	OperationService

	Health(context.Context, None) (Health, error)
	Whoami(context.Context, None) (Principal, error)
	Handshake(context.Context, HandshakeParams) (Handshake, error)

	NodeHeartbeat(context.Context, NodeHeartbeatParams) (Node, error)
	NodeGet(context.Context, NodeParams) (Node, error)
	NodeList(context.Context, Page) (NodeList, error)
	NodeRemove(context.Context, NodeRemoveParams) (NodeRemoval, error)
	TargetList(context.Context, Page) (TargetList, error)

	DispatchCreate(context.Context, DispatchCreateParams) (Dispatch, error)
	DispatchGet(context.Context, DispatchGetParams) (Dispatch, error)
	DispatchList(context.Context, DispatchListParams) (DispatchList, error)
	DispatchSearch(context.Context, DispatchSearchParams) (DispatchMatches, error)
	DispatchCancel(context.Context, DispatchCancelParams) (Dispatch, error)
	// DispatchFollow yields events in order, in batches that are never empty,
	// and stops after the last event of a dispatch that has ended, or after
	// yielding an error. After a [Retryable] one, follow again from the last
	// Seq seen; [Follow] does that.
	DispatchFollow(context.Context, DispatchFollowParams) iter.Seq2[[]Event, error]
	DispatchLog(context.Context, DispatchLogParams) (LogPage, error)
	// DispatchRetry sends a failed or cancelled dispatch's request again, as a new
	// dispatch of the same owner. Repeating it returns that same new dispatch.
	DispatchRetry(context.Context, IDParams) (Dispatch, error)
	ContextReset(context.Context, ContextResetParams) (ContextsReset, error)
	ProgressList(context.Context, ProgressListParams) (ProgressList, error)

	DispatchReply(context.Context, DispatchReplyParams) (Replied, error)
	// AskGet returns an ask of one of the caller's dispatches.
	AskGet(context.Context, IDParams) (Ask, error)
	AskList(context.Context, AskListParams) (AskList, error)
	AskDecide(context.Context, AskDecideParams) (Ask, error)

	DispatchClaim(context.Context, DispatchClaimParams) (Claims, error)
	DispatchRenew(context.Context, DispatchRenewParams) (Dispatch, error)
	DispatchReport(context.Context, DispatchReportParams) (Reported, error)
	DispatchComplete(context.Context, DispatchCompleteParams) (Dispatch, error)
	ProgressAdd(context.Context, ProgressAddParams) (Progress, error)
	AskOpen(context.Context, AskOpenParams) (Ask, error)

	DeliveryClaim(context.Context, DeliveryClaimParams) (DeliveryClaim, error)
	DeliveryComplete(context.Context, DeliveryCompleteParams) (Delivery, error)
	DeliveryList(context.Context, DeliveryListParams) (DeliveryList, error)
	// DeliveryRetry returns a failed delivery to the outbox.
	DeliveryRetry(context.Context, IDParams) (Delivery, error)

	PushCheck(context.Context, PushCheckParams) (None, error)
	PushSet(context.Context, PushSetParams) (Push, error)
	PushList(context.Context, IDParams) (PushList, error)
	PushDelete(context.Context, PushDeleteParams) (None, error)

	CredentialIssue(context.Context, CredentialIssueParams) (IssuedCredential, error)
	CredentialList(context.Context, CredentialListParams) (CredentialList, error)
	CredentialRotate(context.Context, CredentialRotateParams) (IssuedCredential, error)
	// CredentialRevoke also ends the token's open streams and held requests.
	CredentialRevoke(context.Context, CredentialParams) (Credential, error)

	Changes(context.Context, ChangesParams) (Changes, error)
	Overview(context.Context, OverviewParams) (Overview, error)
	Stats(context.Context, None) (Stats, error)
	AuditList(context.Context, Page) (AuditList, error)
	Prune(context.Context, PruneParams) (Pruned, error)
}
