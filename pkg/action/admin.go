package action

import (
	"cmp"
	"context"

	"github.com/agora/agora/pkg/agora"
)

// Admin is the part of [agora.Service] that an operator's commands use. Those
// are plain functions and not an [Action] each, so that no model is offered them.
type Admin interface {
	Lister
	DispatchRetry(context.Context, agora.IDParams) (agora.Dispatch, error)
	DeliveryList(context.Context, agora.DeliveryListParams) (agora.DeliveryList, error)
	DeliveryRetry(context.Context, agora.IDParams) (agora.Delivery, error)
	AuditList(context.Context, agora.Page) (agora.AuditList, error)
	Prune(context.Context, agora.PruneParams) (agora.Pruned, error)
}

// checkedPage gives a page of a list its usual size, and refuses one that the store would cut.
func checkedPage(p agora.Page) (agora.Page, error) {
	if p.Limit < 0 || p.Limit > MaxLimit {
		return p, agora.Invalidf("limit", "must be from 1 to %d", MaxLimit)
	}
	p.Limit = cmp.Or(p.Limit, DefaultLimit)
	return p, nil
}

func morePages(cursor agora.Optional) string {
	if cursor == "" {
		return ""
	}
	return "There are more. Repeat with --cursor " + cell(cursor)
}
