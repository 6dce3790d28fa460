package hub_test

import (
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

var payload = agora.Object(`{"text":"hello"}`)

func finishWithDelivery(t *testing.T, w *testkit.Worker, d agora.Dispatch, status agora.Status) {
	check.Must(w.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: agora.Outcome{Status: status}, DeliveryPayload: payload}))
}

func claimDelivery(t *testing.T, w *testkit.Worker) *agora.Delivery {
	return check.Must(w.Service.DeliveryClaim(t.Context(), agora.DeliveryClaimParams{NodeID: w.Beat.NodeID, InstanceID: w.Beat.InstanceID})).Delivery
}

func TestDeliveryLifeCycle(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "fails")
		send(t, s.Admin(), "works")
		finishWithDelivery(t, w, w.Claim(), agora.Failed)
		check.Equal(t, "a failure's delivery", claimDelivery(t, w), nil)
		d := w.Claim()
		finishWithDelivery(t, w, d, agora.Completed)
		finishWithDelivery(t, w, d, agora.Completed)
		result := get(t, s.Admin(), d.ID)

		first := claimDelivery(t, w)
		check.Equal(t, "claimed", []any{first.DispatchID, first.Payload, first.Attempt}, []any{d.ID, payload, 1})
		check.Equal(t, "a repeated completion's delivery", claimDelivery(t, w), nil)
		check.Must(w.Service.DeliveryComplete(t.Context(), agora.DeliveryCompleteParams{Fence: first.Fence(), Status: agora.DeliveryRetry, Error: "chat is down", RetryDelaySeconds: 300}))
		check.Equal(t, "before it is due", claimDelivery(t, w), nil)
		s.Advance(300 * time.Second)
		lost := claimDelivery(t, w)
		s.Advance(61 * time.Second)
		last := claimDelivery(t, w)

		report := agora.DeliveryCompleteParams{Fence: lost.Fence(), Status: agora.DeliveryDelivered, Receipt: agora.Object(`{"refs":["m"]}`)}
		check.Fails(t, check.Err(w.Service.DeliveryComplete(t.Context(), report)), agora.ErrFenced)
		for _, change := range []func(*agora.Fence){func(f *agora.Fence) { f.NodeID = "other" }, func(f *agora.Fence) { f.InstanceID = "other" }} {
			report.Fence = last.Fence()
			change(&report.Fence)
			check.Fails(t, check.Err(s.Admin().DeliveryComplete(t.Context(), report)), agora.ErrFenced)
		}
		report.Fence = last.Fence()
		sent := check.Must(w.Service.DeliveryComplete(t.Context(), report))
		check.Equal(t, "sent", []any{sent.Status, sent.Attempt, sent.Receipt, string(sent.ClaimToken)}, []any{agora.DeliveryDelivered, 3, report.Receipt, ""})
		report.Status, report.Error = agora.DeliveryFailed, "changed my mind"
		check.Equal(t, "a repeat", check.Must(w.Service.DeliveryComplete(t.Context(), report)), sent)
		check.Equal(t, "the outbox", check.Must(s.Admin().DeliveryList(t.Context(), agora.DeliveryListParams{})).Deliveries, []agora.Delivery{sent})
		check.Equal(t, "the result", get(t, s.Admin(), d.ID), result)
	})
}

func TestDeliveryBecomesADeadLetter(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		finishWithDelivery(t, w, w.Claim(), agora.Completed)
		for d := claimDelivery(t, w); d != nil; d = claimDelivery(t, w) {
			check.Must(w.Service.DeliveryComplete(t.Context(), agora.DeliveryCompleteParams{Fence: d.Fence(), Status: agora.DeliveryRetry, Error: "no bot", RetryDelaySeconds: 1}))
			s.Advance(time.Second)
		}
		dead := check.Must(s.Admin().DeliveryList(t.Context(), agora.DeliveryListParams{Status: agora.DeliveryFailed})).Deliveries
		check.Equal(t, "reason", string(dead[0].Error), "gave up after 20 attempts: no bot")
	})
}

func TestARemovedNodesDeliveriesBecomeDeadLetters(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		finishWithDelivery(t, w, w.Claim(), agora.Completed)
		check.Must(s.Admin().NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n"}))
		d := check.Must(s.Admin().DeliveryList(t.Context(), agora.DeliveryListParams{})).Deliveries[0]
		check.Equal(t, "delivery", []any{d.Status, string(d.Error)}, []any{agora.DeliveryFailed, "its node was removed"})
		check.Fails(t, check.Err(s.Admin().DeliveryRetry(t.Context(), agora.IDParams{ID: d.ID})), agora.ErrConflict, "removed")
	})
}
