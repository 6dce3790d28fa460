package action

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Deliveries lists one page of the outbox.
func Deliveries(ctx context.Context, store Admin, p agora.DeliveryListParams) (res Result[agora.DeliveryList], err error) {
	if p.Page, err = checkedPage(p.Page); err != nil {
		return res, err
	}
	page, err := store.DeliveryList(ctx, p)
	switch {
	case err != nil:
		return res, err
	case len(page.Deliveries) > 0:
	case p.Status != "" || p.Cursor != "":
		return result(page, "", "No deliveries match. List them without a filter to see them all."), nil
	default:
		return result(page, "", "No deliveries yet. A node adds one when it has a result to pass on, as to a chat."), nil
	}
	next := morePages(page.NextCursor)
	if slices.ContainsFunc(page.Deliveries, func(d agora.Delivery) bool { return d.Status == agora.DeliveryFailed }) {
		next = strings.TrimSpace("Try a failed one again with `agora retry ID`.\n" + next)
	}
	return result(page, deliveryTable(page.Deliveries), next), nil
}

func deliveryTable(deliveries []agora.Delivery) string {
	const maxErrorBytes = 100
	rows := [][]string{{"ID", "STATUS", "DISPATCH", "NODE", "ATTEMPTS", "UPDATED", "ERROR"}}
	for _, d := range deliveries {
		rows = append(rows, []string{
			ShortDeliveryID(d.ID), string(d.Status), ShortID(d.DispatchID), d.NodeID,
			strconv.Itoa(d.Attempt), age(d.UpdatedAt), line(string(d.Error), maxErrorBytes),
		})
	}
	return Table(rows)
}

// DeliveryIDPrefix starts every delivery's id.
const DeliveryIDPrefix = "delivery-"

// ShortDeliveryID is [ShortID] for a delivery.
func ShortDeliveryID(id string) string { return ShortID(strings.TrimPrefix(id, DeliveryIDPrefix)) }
