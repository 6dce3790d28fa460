package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Retried holds what [Retry] queued: one of the two.
type Retried struct {
	// Dispatch is the new one.
	Dispatch *agora.Dispatch `json:"dispatch,omitzero"`
	Delivery *agora.Delivery `json:"delivery,omitzero"`
}

// Retry returns a failed delivery to the outbox, or sends a failed or cancelled
// dispatch again. prefix is the start of one id, with or without "dispatch-" or
// "delivery-". No match is [agora.ErrNotFound]; several are [agora.ErrInvalid].
func Retry(ctx context.Context, store Admin, prefix string) (res Result[Retried], err error) {
	id, err := resolveRetry(ctx, store, prefix)
	if err != nil {
		return res, err
	}
	if strings.HasPrefix(id, DeliveryIDPrefix) {
		d, err := store.DeliveryRetry(ctx, agora.IDParams{ID: id})
		if err != nil {
			return res, explainRetry(err)
		}
		text := fmt.Sprintf("%s is back in the outbox, for node %s to send.", cell(d.ID), cell(d.NodeID))
		return result(Retried{Delivery: &d}, text, "See how it goes with `agora deliveries`."), nil
	}
	d, err := store.DispatchRetry(ctx, agora.IDParams{ID: id})
	if err != nil {
		return res, explainRetry(err)
	}
	text, next := "%s is sent again as %s, which is %s.", "Watch it with `agora follow %s`."
	if d.Status.Terminal() {
		text, next = "%s was already sent again as %s, which is %s.", "To try once more, run `agora retry %s`."
	}
	if d.Status == agora.Completed {
		next = "Read its answer with `agora follow %s`."
	}
	return result(Retried{Dispatch: &d}, fmt.Sprintf(text, cell(id), cell(d.ID), state(d)), fmt.Sprintf(next, cell(ShortID(d.ID)))), nil
}

const findRetryAdvice = "See what can be retried with `agora dispatches --status failed` and `agora deliveries --status failed`."

func explainRetry(err error) error {
	if errors.Is(err, agora.ErrConflict) || errors.Is(err, agora.ErrNotFound) {
		return advise(err, findRetryAdvice)
	}
	return err
}

// resolveRetry returns the whole id of the one dispatch or dead letter that prefix starts.
func resolveRetry(ctx context.Context, store Admin, prefix string) (string, error) {
	const field = "dispatch_id"
	bare, isDelivery := strings.CutPrefix(prefix, DeliveryIDPrefix)
	bare, isDispatch := strings.CutPrefix(bare, agora.DispatchIDPrefix)
	switch {
	case bare == "" || len(bare) > uuidChars || bare != cell(bare):
		return "", agora.Invalidf(field, "must be the id of a dispatch or a delivery, or the start of one")
	case len(bare) == uuidChars && (isDelivery || isDispatch):
		return prefix, nil
	}
	var rows [][]string
	if !isDelivery {
		found, err := store.DispatchList(ctx, agora.DispatchListParams{IDPrefix: bare, Brief: true, Page: agora.Page{Limit: maxCandidates + 1}})
		if err != nil {
			return "", err
		}
		for _, d := range found.Dispatches {
			rows = append(rows, []string{d.ID, string(d.Status), age(d.UpdatedAt)})
		}
	}
	if !isDispatch {
		letters, err := deadLetters(ctx, store, bare)
		// A client may retry its dispatches, though it cannot see the outbox.
		if err != nil && (isDelivery || !errors.Is(err, agora.ErrForbidden)) {
			return "", err
		}
		for _, d := range letters {
			rows = append(rows, []string{d.ID, string(d.Status), age(d.UpdatedAt)})
		}
	}
	switch len(rows) {
	case 0:
		return "", explainRetry(agora.Errorf(agora.ErrNotFound, "no dispatch or failed delivery has an id that starts with %q", prefix))
	case 1:
		return rows[0][0], nil
	}
	candidates := Table(rows[:min(len(rows), maxCandidates)])
	if len(rows) > maxCandidates {
		candidates += "\nand more"
	}
	return "", agora.Invalidf(field, "%q starts more than one id; give more of it:\n%s", prefix, candidates)
}

// deadLetters returns the failed deliveries whose id starts with bare.
func deadLetters(ctx context.Context, store Admin, bare string) ([]agora.Delivery, error) {
	return agora.AllPages(func(page agora.Page) ([]agora.Delivery, agora.Optional, error) {
		page.Limit = MaxLimit
		list, err := store.DeliveryList(ctx, agora.DeliveryListParams{Status: agora.DeliveryFailed, Page: page})
		other := func(d agora.Delivery) bool { return !strings.HasPrefix(d.ID, DeliveryIDPrefix+bare) }
		return slices.DeleteFunc(slices.Clone(list.Deliveries), other), list.NextCursor, err
	})
}
