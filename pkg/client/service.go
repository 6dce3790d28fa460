package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// under picks the route that has id in its path, if there is an id.
func under[R any](id string, with, without R) R {
	if id != "" {
		return with
	}
	return without
}

// Health implements [agora.Service].
func (c *Client) Health(ctx context.Context, p agora.None) (agora.Health, error) {
	return call(ctx, c, route.Health, p)
}

// Whoami implements [agora.Service].
func (c *Client) Whoami(ctx context.Context, p agora.None) (agora.Principal, error) {
	return call(ctx, c, route.Whoami, p)
}

// Handshake implements [agora.Service].
func (c *Client) Handshake(ctx context.Context, p agora.HandshakeParams) (agora.Handshake, error) {
	return call(ctx, c, route.Handshake, p)
}

// NodeHeartbeat implements [agora.Service].
func (c *Client) NodeHeartbeat(ctx context.Context, p agora.NodeHeartbeatParams) (agora.Node, error) {
	return call(ctx, c, route.NodeHeartbeat, p)
}

// NodeGet implements [agora.Service].
func (c *Client) NodeGet(ctx context.Context, p agora.NodeParams) (agora.Node, error) {
	return call(ctx, c, route.NodeGet, p)
}

// NodeList implements [agora.Service].
func (c *Client) NodeList(ctx context.Context, p agora.Page) (agora.NodeList, error) {
	return call(ctx, c, route.NodeList, p)
}

// NodeRemove implements [agora.Service].
func (c *Client) NodeRemove(ctx context.Context, p agora.NodeRemoveParams) (agora.NodeRemoval, error) {
	return call(ctx, c, route.NodeRemove, p)
}

// TargetList implements [agora.Service].
func (c *Client) TargetList(ctx context.Context, p agora.Page) (agora.TargetList, error) {
	return call(ctx, c, route.TargetList, p)
}

// DispatchCreate implements [agora.Service].
func (c *Client) DispatchCreate(ctx context.Context, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	return call(ctx, c, under(p.NodeID, route.NodeDispatchCreate, route.DispatchCreate), p)
}

// DispatchGet implements [agora.Service].
func (c *Client) DispatchGet(ctx context.Context, p agora.DispatchGetParams) (agora.Dispatch, error) {
	return call(ctx, c, route.DispatchGet, p)
}

// DispatchList implements [agora.Service].
func (c *Client) DispatchList(ctx context.Context, p agora.DispatchListParams) (agora.DispatchList, error) {
	return call(ctx, c, route.DispatchList, p)
}

// DispatchCancel implements [agora.Service].
func (c *Client) DispatchCancel(ctx context.Context, p agora.DispatchCancelParams) (agora.Dispatch, error) {
	return call(ctx, c, route.DispatchCancel, p)
}

// DispatchSearch implements [agora.Service].
func (c *Client) DispatchSearch(ctx context.Context, p agora.DispatchSearchParams) (agora.DispatchMatches, error) {
	return call(ctx, c, route.DispatchSearch, p)
}

// ProgressList implements [agora.Service].
func (c *Client) ProgressList(ctx context.Context, p agora.ProgressListParams) (agora.ProgressList, error) {
	return call(ctx, c, route.ProgressList, p)
}

// DispatchClaim implements [agora.Service].
func (c *Client) DispatchClaim(ctx context.Context, p agora.DispatchClaimParams) (agora.Claims, error) {
	return call(ctx, c, route.DispatchClaim, p)
}

// DispatchRenew implements [agora.Service].
func (c *Client) DispatchRenew(ctx context.Context, p agora.DispatchRenewParams) (agora.Dispatch, error) {
	return call(ctx, c, route.DispatchRenew, p)
}

// DispatchReport implements [agora.Service].
func (c *Client) DispatchReport(ctx context.Context, p agora.DispatchReportParams) (agora.Reported, error) {
	return call(ctx, c, route.DispatchReport, p)
}

// DispatchComplete implements [agora.Service].
func (c *Client) DispatchComplete(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
	return call(ctx, c, route.DispatchComplete, p)
}

// ProgressAdd implements [agora.Service].
func (c *Client) ProgressAdd(ctx context.Context, p agora.ProgressAddParams) (agora.Progress, error) {
	return call(ctx, c, route.ProgressAdd, p)
}

// AskOpen implements [agora.Service].
func (c *Client) AskOpen(ctx context.Context, p agora.AskOpenParams) (agora.Ask, error) {
	return call(ctx, c, route.AskOpen, p)
}

// AskGet implements [agora.Service].
func (c *Client) AskGet(ctx context.Context, p agora.IDParams) (agora.Ask, error) {
	return call(ctx, c, route.AskGet, p)
}

// AskList implements [agora.Service].
func (c *Client) AskList(ctx context.Context, p agora.AskListParams) (agora.AskList, error) {
	return call(ctx, c, route.AskList, p)
}

// AskDecide implements [agora.Service].
func (c *Client) AskDecide(ctx context.Context, p agora.AskDecideParams) (agora.Ask, error) {
	return call(ctx, c, route.AskDecide, p)
}

// DispatchReply implements [agora.Service].
func (c *Client) DispatchReply(ctx context.Context, p agora.DispatchReplyParams) (agora.Replied, error) {
	return call(ctx, c, route.DispatchReply, p)
}

// DeliveryClaim implements [agora.Service].
func (c *Client) DeliveryClaim(ctx context.Context, p agora.DeliveryClaimParams) (agora.DeliveryClaim, error) {
	return call(ctx, c, route.DeliveryClaim, p)
}

// DeliveryComplete implements [agora.Service].
func (c *Client) DeliveryComplete(ctx context.Context, p agora.DeliveryCompleteParams) (agora.Delivery, error) {
	return call(ctx, c, route.DeliveryComplete, p)
}

// DeliveryList implements [agora.Service].
func (c *Client) DeliveryList(ctx context.Context, p agora.DeliveryListParams) (agora.DeliveryList, error) {
	return call(ctx, c, route.DeliveryList, p)
}

// CredentialIssue implements [agora.Service].
func (c *Client) CredentialIssue(ctx context.Context, p agora.CredentialIssueParams) (agora.IssuedCredential, error) {
	return call(ctx, c, under(p.NodeID, route.NodeCredentialIssue, route.ClientTokenIssue), p)
}

// CredentialList implements [agora.Service].
func (c *Client) CredentialList(ctx context.Context, p agora.CredentialListParams) (agora.CredentialList, error) {
	return call(ctx, c, under(p.NodeID, route.NodeCredentialList, route.ClientTokenList), p)
}

// CredentialRotate implements [agora.Service].
func (c *Client) CredentialRotate(ctx context.Context, p agora.CredentialRotateParams) (agora.IssuedCredential, error) {
	return call(ctx, c, under(p.NodeID, route.NodeCredentialRotate, route.ClientTokenRotate), p)
}

// CredentialRevoke implements [agora.Service].
func (c *Client) CredentialRevoke(ctx context.Context, p agora.CredentialParams) (agora.Credential, error) {
	return call(ctx, c, under(p.NodeID, route.NodeCredentialRevoke, route.ClientTokenRevoke), p)
}

// DispatchRetry implements [agora.Service].
func (c *Client) DispatchRetry(ctx context.Context, p agora.IDParams) (agora.Dispatch, error) {
	return call(ctx, c, route.DispatchRetry, p)
}

// DeliveryRetry implements [agora.Service].
func (c *Client) DeliveryRetry(ctx context.Context, p agora.IDParams) (agora.Delivery, error) {
	return call(ctx, c, route.DeliveryRetry, p)
}

// Stats implements [agora.Service].
func (c *Client) Stats(ctx context.Context, p agora.None) (agora.Stats, error) {
	return call(ctx, c, route.Stats, p)
}

// AuditList implements [agora.Service].
func (c *Client) AuditList(ctx context.Context, p agora.Page) (agora.AuditList, error) {
	return call(ctx, c, route.AuditList, p)
}

// Prune implements [agora.Service].
func (c *Client) Prune(ctx context.Context, p agora.PruneParams) (agora.Pruned, error) {
	return call(ctx, c, route.Prune, p)
}

// ContextReset implements [agora.Service].
func (c *Client) ContextReset(ctx context.Context, p agora.ContextResetParams) (agora.ContextsReset, error) {
	return call(ctx, c, route.ContextReset, p)
}

// Ready returns nil if the server can use its database.
func (c *Client) Ready(ctx context.Context) error {
	_, err := call(ctx, c, route.Route[agora.None, route.Readiness]{Spec: route.Ready}, agora.None{})
	return err
}

// PushCheck implements [agora.Service].
func (c *Client) PushCheck(ctx context.Context, p agora.PushCheckParams) (agora.None, error) {
	return call(ctx, c, route.PushCheck, p)
}

// PushSet implements [agora.Service].
func (c *Client) PushSet(ctx context.Context, p agora.PushSetParams) (agora.Push, error) {
	return call(ctx, c, route.PushSet, p)
}

// PushList implements [agora.Service].
func (c *Client) PushList(ctx context.Context, p agora.IDParams) (agora.PushList, error) {
	return call(ctx, c, route.PushList, p)
}

// PushDelete implements [agora.Service].
func (c *Client) PushDelete(ctx context.Context, p agora.PushDeleteParams) (agora.None, error) {
	return call(ctx, c, route.PushDelete, p)
}

// DispatchLog implements [agora.Service].
func (c *Client) DispatchLog(ctx context.Context, p agora.DispatchLogParams) (agora.LogPage, error) {
	return call(ctx, c, route.DispatchLog, p)
}

// Changes implements [agora.Service].
func (c *Client) Changes(ctx context.Context, p agora.ChangesParams) (agora.Changes, error) {
	return call(ctx, c, route.Changes, p)
}

// Overview implements [agora.Service].
func (c *Client) Overview(ctx context.Context, p agora.OverviewParams) (agora.Overview, error) {
	return call(ctx, c, route.Overview, p)
}
