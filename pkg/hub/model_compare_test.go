package hub_test

import (
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func same[T any](t *rapid.T, what string, store, model T) {
	t.Helper()
	if !reflect.DeepEqual(store, model) {
		t.Fatalf("%s (-model +store):\n%s", what, cmp.Diff(model, store))
	}
}

// dispatchView is what the model predicts of a dispatch.
type dispatchView struct {
	ID, Owner, Node, Prompt, Answer string
	Status                          agora.Status
	Attempt, MaxAttempts, Events    int
}

func viewOfDispatch(d agora.Dispatch) dispatchView {
	return dispatchView{d.ID, d.Owner, d.NodeID, d.Prompt, d.Answer(), d.Status, d.Attempt, d.MaxAttempts, int(d.LastEvent)}
}

func (d *modelDispatch) view() dispatchView {
	return dispatchView{d.id, d.owner, d.node.id, d.prompt, d.answer, d.status, len(d.attempts), d.maxAttempts, len(d.log)}
}

// deliveryView is what the model predicts of a delivery.
type deliveryView struct {
	ID, Dispatch, Node, Payload string
	Status                      agora.DeliveryStatus
	Attempt                     int
}

func viewOfDelivery(v agora.Delivery) deliveryView {
	return deliveryView{v.ID, v.DispatchID, v.NodeID, string(v.Payload), v.Status, v.Attempt}
}

func (v *modelDelivery) view() deliveryView {
	return deliveryView{v.id, v.dispatch.id, v.dispatch.node.id, v.payload, v.status, v.attempt}
}

// compare checks every dispatch, what is new in the logs, and the outbox.
func (w *world) compare(t *rapid.T) {
	listed := w.list(t, "admin", agora.DispatchListParams{})
	same(t, "dispatches stored", len(listed), len(w.dispatches))
	for i, d := range w.dispatches {
		same(t, "dispatch", viewOfDispatch(listed[i]), d.view())
		same(t, "why "+d.id+" waits", listed[i].Waiting, w.waiting(d))
		same(t, "the token that a reader sees", listed[i].ClaimToken, "")
		w.compareLog(t, d, w.logsRead[d])
	}
	outbox := check.Must(w.callers["admin"].DeliveryList(t.Context(), agora.DeliveryListParams{Page: agora.Page{Limit: 200}})).Deliveries
	same(t, "deliveries stored", len(outbox), len(w.deliveries))
	for i, v := range w.deliveries {
		got := outbox[len(outbox)-1-i]
		if v.id == "" {
			v.id = got.ID
		}
		same(t, "delivery", viewOfDelivery(got), v.view())
	}
}

// list returns all the pages of a list, oldest first.
func (w *world) list(t *rapid.T, caller string, p agora.DispatchListParams) (all []agora.Dispatch) {
	for more := true; more; more = p.Cursor != "" {
		page := check.Must(w.callers[caller].DispatchList(t.Context(), p))
		all, p.Cursor = append(all, page.Dispatches...), string(page.NextCursor)
	}
	slices.Reverse(all)
	return all
}

func (w *world) compareLog(t *rapid.T, d *modelDispatch, after int) {
	if after == len(d.log) {
		return
	}
	var lines []string
	for events, err := range w.callers[d.owner].DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: d.id, After: int64(after)}) {
		for _, e := range check.Must(events, err) {
			detail := e.Text
			if e.Outcome != nil {
				detail = resultLine(e.Outcome.Status, e.Outcome.Answer())
			} else if e.Progress != nil {
				detail = e.Progress.Phase
			}
			lines = append(lines, logLine(e.Attempt, e.Type, detail))
			same(t, "the event's number", int(e.Seq), after+len(lines))
		}
		// The log of a dispatch that has ended must stop by itself.
		if !d.status.Terminal() && after+len(lines) >= len(d.log) {
			break
		}
	}
	same(t, "the log of "+d.id, lines, d.log[after:])
	w.logsRead[d] = len(d.log)
}

// compareHistory ends a case. It rereads each log and ledger whole, since nothing
// in them may have changed, and checks every filter of the list and the counts.
func (w *world) compareHistory(t *rapid.T) {
	for _, d := range w.dispatches {
		w.compareLog(t, d, 0)
		var ledger []string
		for _, p := range check.Must(w.callers[d.owner].ProgressList(t.Context(), agora.ProgressListParams{ID: d.id})).Events {
			ledger = append(ledger, progressLine(p.Attempt, p.Sequence, p.Phase))
		}
		same(t, "the ledger of "+d.id, ledger, d.progress)
	}
	for _, caller := range []string{"admin", "client:a"} {
		for _, node := range []string{"", w.nodes[0].id} {
			for _, status := range []agora.Status{"", agora.Pending, agora.Claimed, agora.Completed, agora.Failed, agora.Cancelled} {
				w.compareList(t, caller, agora.DispatchListParams{NodeID: node, Status: status, Page: agora.Page{Limit: 4}})
			}
		}
	}
	stats := check.Must(w.callers["admin"].Stats(t.Context(), agora.None{}))
	for status, got := range map[agora.Status]int64{agora.Pending: stats.DispatchesPending, agora.Claimed: stats.DispatchesClaimed} {
		same(t, "dispatches "+string(status), int(got), len(where(w.dispatches, func(d *modelDispatch) bool { return d.status == status })))
	}
	for status, got := range map[agora.DeliveryStatus]int64{
		agora.DeliveryPending: stats.DeliveriesPending, agora.DeliveryClaimed: stats.DeliveriesClaimed, agora.DeliveryFailed: stats.DeliveriesFailed,
	} {
		same(t, "deliveries "+string(status), int(got), len(where(w.deliveries, func(v *modelDelivery) bool { return v.status == status })))
	}
}

func (w *world) compareList(t *rapid.T, caller string, p agora.DispatchListParams) {
	var want []string
	for _, d := range w.dispatches {
		if (caller == "admin" || caller == d.owner) && (p.NodeID == "" || p.NodeID == d.node.id) && (p.Status == "" || p.Status == d.status) {
			want = append(want, d.id)
		}
	}
	if len(want) == 0 && p.NodeID != "" && !w.nodes[0].registered {
		agree(t, p, check.Err(w.callers[caller].DispatchList(t.Context(), p)), agora.ErrNotFound)
		return
	}
	same(t, "the list of "+caller+" for "+p.NodeID+" "+string(p.Status), ids(w.list(t, caller, p)), want)
}
