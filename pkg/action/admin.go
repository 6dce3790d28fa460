package action

import (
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
