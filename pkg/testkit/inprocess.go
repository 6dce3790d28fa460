package testkit

import (
	"context"
	"iter"

	"github.com/agora/agora/pkg/agora"
)

// inProcess is the hub of whichever server is running, so that it outlives a
// restart as a REST client does.
type inProcess func() (agora.Service, error)

func forward[In, Out any](ctx context.Context, s inProcess, method func(agora.Service, context.Context, In) (Out, error), in In) (out Out, err error) {
	service, err := s()
	if err != nil {
		return out, err
	}
	return method(service, ctx, in)
}

func (s inProcess) DispatchFollow(ctx context.Context, p agora.DispatchFollowParams) iter.Seq2[[]agora.Event, error] {
	service, err := s()
	if err != nil {
		return func(yield func([]agora.Event, error) bool) { yield(nil, err) }
	}
	return service.DispatchFollow(ctx, p)
}

func (s inProcess) Health(ctx context.Context, p agora.None) (agora.Health, error) {
	return forward(ctx, s, agora.Service.Health, p)
}

func (s inProcess) Whoami(ctx context.Context, p agora.None) (agora.Principal, error) {
	return forward(ctx, s, agora.Service.Whoami, p)
}

func (s inProcess) Handshake(ctx context.Context, p agora.HandshakeParams) (agora.Handshake, error) {
	return forward(ctx, s, agora.Service.Handshake, p)
}

func (s inProcess) NodeHeartbeat(ctx context.Context, p agora.NodeHeartbeatParams) (agora.Node, error) {
	return forward(ctx, s, agora.Service.NodeHeartbeat, p)
}

func (s inProcess) NodeGet(ctx context.Context, p agora.NodeParams) (agora.Node, error) {
	return forward(ctx, s, agora.Service.NodeGet, p)
}

func (s inProcess) NodeList(ctx context.Context, p agora.Page) (agora.NodeList, error) {
	return forward(ctx, s, agora.Service.NodeList, p)
}

func (s inProcess) NodeRemove(ctx context.Context, p agora.NodeRemoveParams) (agora.NodeRemoval, error) {
	return forward(ctx, s, agora.Service.NodeRemove, p)
}

func (s inProcess) TargetList(ctx context.Context, p agora.Page) (agora.TargetList, error) {
	return forward(ctx, s, agora.Service.TargetList, p)
}

func (s inProcess) DispatchCreate(ctx context.Context, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	return forward(ctx, s, agora.Service.DispatchCreate, p)
}

func (s inProcess) DispatchGet(ctx context.Context, p agora.DispatchGetParams) (agora.Dispatch, error) {
	return forward(ctx, s, agora.Service.DispatchGet, p)
}

func (s inProcess) DispatchList(ctx context.Context, p agora.DispatchListParams) (agora.DispatchList, error) {
	return forward(ctx, s, agora.Service.DispatchList, p)
}

func (s inProcess) DispatchCancel(ctx context.Context, p agora.DispatchCancelParams) (agora.Dispatch, error) {
	return forward(ctx, s, agora.Service.DispatchCancel, p)
}

func (s inProcess) DispatchSearch(ctx context.Context, p agora.DispatchSearchParams) (agora.DispatchMatches, error) {
	return forward(ctx, s, agora.Service.DispatchSearch, p)
}

func (s inProcess) ProgressList(ctx context.Context, p agora.ProgressListParams) (agora.ProgressList, error) {
	return forward(ctx, s, agora.Service.ProgressList, p)
}

func (s inProcess) DispatchClaim(ctx context.Context, p agora.DispatchClaimParams) (agora.Claims, error) {
	return forward(ctx, s, agora.Service.DispatchClaim, p)
}

func (s inProcess) DispatchRenew(ctx context.Context, p agora.DispatchRenewParams) (agora.Dispatch, error) {
	return forward(ctx, s, agora.Service.DispatchRenew, p)
}

func (s inProcess) DispatchReport(ctx context.Context, p agora.DispatchReportParams) (agora.Reported, error) {
	return forward(ctx, s, agora.Service.DispatchReport, p)
}

func (s inProcess) DispatchComplete(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
	return forward(ctx, s, agora.Service.DispatchComplete, p)
}

func (s inProcess) ProgressAdd(ctx context.Context, p agora.ProgressAddParams) (agora.Progress, error) {
	return forward(ctx, s, agora.Service.ProgressAdd, p)
}

func (s inProcess) AskOpen(ctx context.Context, p agora.AskOpenParams) (agora.Ask, error) {
	return forward(ctx, s, agora.Service.AskOpen, p)
}

func (s inProcess) AskGet(ctx context.Context, p agora.IDParams) (agora.Ask, error) {
	return forward(ctx, s, agora.Service.AskGet, p)
}

func (s inProcess) AskList(ctx context.Context, p agora.AskListParams) (agora.AskList, error) {
	return forward(ctx, s, agora.Service.AskList, p)
}

func (s inProcess) AskDecide(ctx context.Context, p agora.AskDecideParams) (agora.Ask, error) {
	return forward(ctx, s, agora.Service.AskDecide, p)
}

func (s inProcess) DispatchReply(ctx context.Context, p agora.DispatchReplyParams) (agora.Replied, error) {
	return forward(ctx, s, agora.Service.DispatchReply, p)
}

func (s inProcess) DeliveryClaim(ctx context.Context, p agora.DeliveryClaimParams) (agora.DeliveryClaim, error) {
	return forward(ctx, s, agora.Service.DeliveryClaim, p)
}

func (s inProcess) DeliveryComplete(ctx context.Context, p agora.DeliveryCompleteParams) (agora.Delivery, error) {
	return forward(ctx, s, agora.Service.DeliveryComplete, p)
}

func (s inProcess) DeliveryList(ctx context.Context, p agora.DeliveryListParams) (agora.DeliveryList, error) {
	return forward(ctx, s, agora.Service.DeliveryList, p)
}

func (s inProcess) CredentialIssue(ctx context.Context, p agora.CredentialIssueParams) (agora.IssuedCredential, error) {
	return forward(ctx, s, agora.Service.CredentialIssue, p)
}

func (s inProcess) CredentialList(ctx context.Context, p agora.CredentialListParams) (agora.CredentialList, error) {
	return forward(ctx, s, agora.Service.CredentialList, p)
}

func (s inProcess) CredentialRotate(ctx context.Context, p agora.CredentialRotateParams) (agora.IssuedCredential, error) {
	return forward(ctx, s, agora.Service.CredentialRotate, p)
}

func (s inProcess) CredentialRevoke(ctx context.Context, p agora.CredentialParams) (agora.Credential, error) {
	return forward(ctx, s, agora.Service.CredentialRevoke, p)
}

func (s inProcess) DispatchRetry(ctx context.Context, p agora.IDParams) (agora.Dispatch, error) {
	return forward(ctx, s, agora.Service.DispatchRetry, p)
}

func (s inProcess) DeliveryRetry(ctx context.Context, p agora.IDParams) (agora.Delivery, error) {
	return forward(ctx, s, agora.Service.DeliveryRetry, p)
}

func (s inProcess) Stats(ctx context.Context, p agora.None) (agora.Stats, error) {
	return forward(ctx, s, agora.Service.Stats, p)
}

func (s inProcess) ScorecardList(ctx context.Context, p agora.ScorecardListParams) (agora.ScorecardList, error) {
	return forward(ctx, s, agora.Service.ScorecardList, p)
}

func (s inProcess) AuditList(ctx context.Context, p agora.Page) (agora.AuditList, error) {
	return forward(ctx, s, agora.Service.AuditList, p)
}

func (s inProcess) Prune(ctx context.Context, p agora.PruneParams) (agora.Pruned, error) {
	return forward(ctx, s, agora.Service.Prune, p)
}

func (s inProcess) ContextReset(ctx context.Context, p agora.ContextResetParams) (agora.ContextsReset, error) {
	return forward(ctx, s, agora.Service.ContextReset, p)
}

func (s inProcess) PushCheck(ctx context.Context, p agora.PushCheckParams) (agora.None, error) {
	return forward(ctx, s, agora.Service.PushCheck, p)
}

func (s inProcess) PushSet(ctx context.Context, p agora.PushSetParams) (agora.Push, error) {
	return forward(ctx, s, agora.Service.PushSet, p)
}

func (s inProcess) PushList(ctx context.Context, p agora.IDParams) (agora.PushList, error) {
	return forward(ctx, s, agora.Service.PushList, p)
}

func (s inProcess) PushDelete(ctx context.Context, p agora.PushDeleteParams) (agora.None, error) {
	return forward(ctx, s, agora.Service.PushDelete, p)
}

func (s inProcess) DispatchLog(ctx context.Context, p agora.DispatchLogParams) (agora.LogPage, error) {
	return forward(ctx, s, agora.Service.DispatchLog, p)
}

func (s inProcess) Changes(ctx context.Context, p agora.ChangesParams) (agora.Changes, error) {
	return forward(ctx, s, agora.Service.Changes, p)
}

func (s inProcess) Overview(ctx context.Context, p agora.OverviewParams) (agora.Overview, error) {
	return forward(ctx, s, agora.Service.Overview, p)
}
