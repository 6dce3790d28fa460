package action_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// deadLetter completes a dispatch, and fails its delivery.
func (f fixture) deadLetter(reason string) agora.Delivery {
	ctx, node := f.t.Context(), f.worker.Service
	f.dispatch("tell the chat")
	check.Must(node.DispatchComplete(ctx, agora.DispatchCompleteParams{
		Fence: f.worker.Claim().Fence(), Outcome: agora.Outcome{Status: agora.Completed}, DeliveryPayload: agora.Object(`{}`),
	}))
	claimed := check.Must(node.DeliveryClaim(ctx, agora.DeliveryClaimParams{NodeID: "box", InstanceID: f.worker.Beat.InstanceID})).Delivery
	return check.Must(node.DeliveryComplete(ctx, agora.DeliveryCompleteParams{Fence: claimed.Fence(), Status: agora.DeliveryFailed, Error: reason}))
}

// shortSteps is a real store whose lists and prunes take many calls.
type shortSteps struct {
	agora.Service
	prune func(cursor string) (next agora.Optional, err error)
}

func (s shortSteps) DeliveryList(ctx context.Context, p agora.DeliveryListParams) (agora.DeliveryList, error) {
	p.Limit = 1
	return s.Service.DeliveryList(ctx, p)
}

func (s shortSteps) Prune(ctx context.Context, p agora.PruneParams) (pruned agora.Pruned, err error) {
	next, err := s.prune(p.Cursor)
	if p.Cursor = ""; err == nil {
		pruned, err = s.Service.Prune(ctx, p)
	}
	pruned.NextCursor = next
	return pruned, err
}

func TestADeadLetterIsRetriedByTheIDThatIsListed(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ctx, admin := t.Context(), f.store.Admin()
		check.Contains(t, check.Must(action.Deliveries(ctx, admin, agora.DeliveryListParams{})).Text, "No deliveries yet")
		letter := f.deadLetter("the bot\n\x1b[31mis gone")
		f.deadLetter("newer")

		first := check.Must(action.Deliveries(ctx, admin, agora.DeliveryListParams{Page: agora.Page{Limit: 1}}))
		check.Contains(t, first.Text, "newer", "agora retry ID", "--cursor "+string(first.Data.NextCursor))
		rest := check.Must(action.Deliveries(ctx, admin, agora.DeliveryListParams{Page: agora.Page{Cursor: string(first.Data.NextCursor)}}))
		row := strings.Split(rest.Text, "\n")[1]
		check.Contains(t, row, "failed", action.ShortID(letter.DispatchID), "box", "the bot is gone")

		listed := strings.Fields(row)[0]
		refused(t, check.Err(action.Retry(ctx, f.spy, "delivery-"+listed)), agora.ErrForbidden, "admin")
		refused(t, check.Err(action.Retry(ctx, admin, letter.DispatchID)), agora.ErrConflict, "is completed", "agora deliveries --status failed")
		if d := check.Must(action.Retry(ctx, shortSteps{Service: admin}, listed)).Data.Delivery; d.ID != letter.ID || d.Status != agora.DeliveryPending {
			t.Fatalf("retried %+v", d)
		}
		refused(t, check.Err(action.Retry(ctx, admin, listed)), agora.ErrNotFound, "no dispatch or failed delivery")
		refused(t, check.Err(action.Retry(ctx, admin, letter.ID)), agora.ErrConflict, "is pending")
		check.Contains(t, check.Must(action.Deliveries(ctx, admin, agora.DeliveryListParams{Status: agora.DeliveryDelivered})).Text, "No deliveries match")
	})
}

func TestAClientRetriesItsDispatchOnce(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.dispatch("flaky").DispatchID
		f.worker.Fail(f.worker.Claim(), "no luck")
		again := check.Must(action.Retry(t.Context(), f.spy, action.ShortID(id)))
		check.Contains(t, again.Text, "is sent again as "+again.Data.Dispatch.ID, "agora follow "+action.ShortID(again.Data.Dispatch.ID))

		f.worker.Fail(f.worker.Claim(), "no luck")
		repeat := check.Must(action.Retry(t.Context(), f.spy, strings.TrimPrefix(id, "dispatch-")))
		check.Contains(t, repeat.Text, "was already sent again as "+again.Data.Dispatch.ID, "agora retry "+action.ShortID(again.Data.Dispatch.ID))
		if stored := f.stored(); len(stored) != 2 || stored[0].Prompt != "flaky" {
			t.Errorf("stored %+v", stored)
		}
		for _, bad := range []string{"", "delivery-", "a\x1b[0m", strings.Repeat("a", 37)} {
			refused(t, check.Err(action.Retry(t.Context(), f.spy, bad)), agora.ErrInvalid, "must be the id")
		}
	})
}

func TestRetryDoesNotGuessBetweenADispatchAndADelivery(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		dispatches := map[string]string{}
		for {
			letter := f.deadLetter("gone")
			dispatches[action.ShortID(letter.DispatchID)[:1]] = letter.DispatchID
			if start := action.ShortDeliveryID(letter.ID)[:1]; dispatches[start] != "" {
				refused(t, check.Err(action.Retry(t.Context(), f.store.Admin(), start)), agora.ErrInvalid, "more than one", letter.ID, dispatches[start])
				return
			}
		}
	})
}

func TestPruneAddsUpItsCalls(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		finishOldWork := func() {
			f.worker.Heartbeat()
			f.dispatch("old")
			f.worker.Complete(f.worker.Claim(), "done")
			f.store.Advance(2 * time.Hour)
		}
		var log []string
		note := func(line string) { log = append(log, line) }
		store := shortSteps{f.store.Admin(), func(cursor string) (agora.Optional, error) {
			note("from " + cursor)
			finishOldWork()
			return map[string]agora.Optional{"": "1", "1": "2"}[cursor], nil
		}}
		note(check.Must(action.Prune(t.Context(), store, time.Hour, false, note)).Text)
		const want = "[from  Deleted 1 dispatch with 2 events so far from 1 Deleted 2 dispatches with 4 events so far from 2 Deleted 3 dispatches with 6 events.]"
		if got := fmt.Sprint(log); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}

		finishOldWork()
		store.prune = func(cursor string) (agora.Optional, error) {
			if cursor != "" {
				return "", agora.Errorf(agora.ErrUnavailable, "the server left")
			}
			return "1", nil
		}
		refused(t, check.Err(action.Prune(t.Context(), store, time.Hour, false, note)), agora.ErrUnavailable, "the server left", "Deleted 1 dispatch", "Run it again")
	})
}

func TestNoModelIsOfferedAnOperatorsCommands(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.env.Store = f.store.Admin()
		for _, name := range []string{"prune", "retry", "deliveries", "audit"} {
			refused(t, check.Err(action.Call(t.Context(), f.env, args{"action": name})), agora.ErrInvalid, "dispatch_status")
		}
	})
}
