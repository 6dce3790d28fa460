package hub_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
)

// world is a store and its model. Each step draws a request, makes it of both,
// and compares the answers.
type world struct {
	model
	store   *testkit.Store
	callers map[string]agora.Service // by principal name
	// These keep what has been superseded or pruned, so that it is tried again.
	everyDispatch []*modelDispatch
	everyAttempt  []*modelAttempt
	everySender   []*modelSender
	tokens        map[string]bool
	logsRead      map[*modelDispatch]int // how many events have been compared
	serial        int
}

var modelOwners = []string{"client:a", "client:b", "admin"}

func newWorld(t *rapid.T, s *testkit.Store, reached map[transition]int) *world {
	w := &world{
		model: model{reached: reached, nodes: []*modelNode{{id: "small", capacity: 1}, {id: "large", capacity: 3}}},
		store: s, tokens: map[string]bool{}, logsRead: map[*modelDispatch]int{},
		callers: map[string]agora.Service{"admin": s.Admin(), "client:a": s.Client("a"), "client:b": s.Client("b")},
	}
	w.pass(0)
	for _, n := range w.nodes {
		w.callers[agora.NodeName(n.id)] = s.Node(n.id)
		w.beat(t, n, testkit.Heartbeat(n.id), w.unique("instance"), 1)
	}
	return w
}

func (w *world) step(t *rapid.T) {
	var steps []func(*rapid.T)
	add := func(weight int, possible bool, step func(*rapid.T)) {
		if possible {
			steps = append(steps, slices.Repeat([]func(*rapid.T){step}, weight)...)
		}
	}
	dispatched, claimed := len(w.everyDispatch) > 0, len(w.everyAttempt) > 0
	add(16, true, w.stepCreate)
	add(16, true, w.stepClaim)
	add(5, claimed, w.stepRenew)
	add(7, claimed, w.stepReport)
	add(6, claimed, w.stepProgress)
	add(11, claimed, w.stepComplete)
	add(3, dispatched, w.stepCancel)
	add(3, dispatched, w.stepRetry)
	add(7, true, w.stepAdvance)
	add(8, true, w.stepHeartbeat)
	add(1, true, w.stepRemove)
	add(1, true, w.stepOutage)
	add(6, len(w.deliveries) > 0, w.stepClaimDelivery)
	add(6, len(w.everySender) > 0, w.stepCompleteDelivery)
	add(1, len(w.deliveries) > 0, w.stepWearOutDelivery)
	add(2, len(w.deliveries) > 0, w.stepRetryDelivery)
	add(2, dispatched, w.stepPrune)
	oneOf(t, "step", steps...)(t)
}

// agree fails unless the store and the model both accept or both refuse a
// request, with the same code. It reports whether they accept.
func agree(t *rapid.T, request any, got, want error) bool {
	t.Helper()
	t.Logf("%T%s: %v", request, lazily{request}, got)
	if !errors.Is(got, want) {
		t.Fatalf("%T: the store answers %v, but the model %v", request, got, want)
	}
	return got == nil
}

// lazily prints a request without its unset fields, if rapid prints it at all.
type lazily struct{ request any }

func (l lazily) String() string {
	return unsetField.ReplaceAllString(fmt.Sprintf("%+v", l.request), "$2")
}

var unsetField = regexp.MustCompile(`\w+:(0|false|\[]|<nil>)?(?: |(}))`)

func (w *world) unique(kind string) string {
	w.serial++
	return fmt.Sprint(kind, "-", w.serial)
}

func (w *world) worker(nodeID string) agora.Service { return w.callers[agora.NodeName(nodeID)] }

// pass moves the store's clock, and sweeps.
func (w *world) pass(n ticks) { w.store.Advance(time.Duration(n) * 100 * time.Second) }

func drawPeriod(t *rapid.T) ticks { return oneOf[ticks](t, "period", 1, 2, 3) }

func (w *world) drawNode(t *rapid.T) *modelNode { return oneOf(t, "node", w.nodes...) }

// drawInstance returns the node's instance or, rarely, one that is not.
func (w *world) drawInstance(t *rapid.T, n *modelNode) string {
	if oneIn(t, 20, "intruder") {
		return w.unique("instance")
	}
	return n.instance
}

// drawFence returns f or, rarely, a forgery of it.
func (w *world) drawFence(t *rapid.T, f agora.Fence) agora.Fence {
	if !oneIn(t, 10, "forged") {
		return f
	}
	if oneIn(t, 2, "by another node") {
		f.NodeID = where(w.nodes, func(n *modelNode) bool { return n.id != f.NodeID })[0].id
	} else {
		f.ClaimToken = w.unique("token")
	}
	return f
}

func (w *world) drawAttempt(t *rapid.T) (*modelAttempt, agora.Fence) {
	a := favouring(t, "attempt", w.everyAttempt, func(a *modelAttempt) bool { return !a.dispatch.status.Terminal() })
	return a, w.drawFence(t, a.fence)
}

// drawCaller returns d's owner or, sometimes, anyone.
func drawCaller(t *rapid.T, d *modelDispatch) string {
	return oneOf(t, "caller", append([]string{d.owner, d.owner, d.owner}, modelOwners...)...)
}

// drawReport returns some of an attempt's events: mostly the next ones, but
// also ones that the store has, and ones that would leave a gap.
func drawReport(t *rapid.T, a *modelAttempt) agora.Report {
	offset := max(0, a.reported+oneOf(t, "offset", 0, 0, 0, 0, -1, -1, -2, 1))
	r := agora.Report{Offset: int64(offset)}
	for i := range oneOf(t, "events", 1, 2, 3) {
		r.Events = append(r.Events, text(fmt.Sprint("piece ", offset+i)))
	}
	return r
}

// adopt learns the id of a dispatch that is new, and compares an answer about it.
func (w *world) adopt(t *rapid.T, got agora.Dispatch, d *modelDispatch) {
	if d.id == "" {
		d.id = got.ID
		w.everyDispatch = append(w.everyDispatch, d)
	}
	same(t, "the answer", viewOfDispatch(got), d.view())
}

// adoptToken learns the token of a new claim, which no other may have had.
func (w *world) adoptToken(t *rapid.T, f *agora.Fence, token agora.Optional) {
	if token == "" || w.tokens[string(token)] {
		t.Fatalf("a new claim has the token %q", token)
	}
	f.ClaimToken, w.tokens[string(token)] = string(token), true
}

func (w *world) stepCreate(t *rapid.T) {
	d := &modelDispatch{
		owner: oneOf(t, "owner", modelOwners...), node: w.drawNode(t), prompt: oneOf(t, "prompt", "this", "that"),
		key: oneOf(t, "key", "", "", "", "k1", "k2"), maxAttempts: oneOf(t, "max attempts", 1, 2, 3, 3),
	}
	p := agora.DispatchCreateParams{Request: agora.Request{
		RuntimeTargetRef: agora.TargetRef(d.node.id, "default"), Prompt: d.prompt, IdempotencyKey: agora.Optional(d.key), MaxAttempts: d.maxAttempts,
	}}
	got, err := w.callers[d.owner].DispatchCreate(t.Context(), p)
	if d, want := w.create(d); agree(t, p, err, want) {
		w.adopt(t, got, d)
	}
}

func (w *world) stepCancel(t *rapid.T) {
	d := favouring(t, "dispatch", w.everyDispatch, func(d *modelDispatch) bool { return !d.status.Terminal() })
	caller, p := drawCaller(t, d), agora.DispatchCancelParams{ID: d.id}
	got, err := w.callers[caller].DispatchCancel(t.Context(), p)
	if agree(t, p, err, w.cancel(caller, d)) {
		w.adopt(t, got, d)
	}
}

func (w *world) stepRetry(t *rapid.T) {
	d := favouring(t, "dispatch", w.everyDispatch, func(d *modelDispatch) bool { return d.status == agora.Failed || d.status == agora.Cancelled })
	caller, p := drawCaller(t, d), agora.IDParams{ID: d.id}
	got, err := w.callers[caller].DispatchRetry(t.Context(), p)
	if next, want := w.retry(caller, d); agree(t, p, err, want) {
		w.adopt(t, got, next)
	}
}

func (w *world) stepClaim(t *rapid.T) {
	n, lease := w.drawNode(t), drawPeriod(t)
	p := agora.DispatchClaimParams{NodeID: n.id, InstanceID: w.drawInstance(t, n), LeaseSeconds: lease.seconds(), Max: oneOf(t, "max", 0, 0, 1, 2, 10)}
	if p.Max > 0 {
		p.Boot = n.boot - oneOf[int64](t, "earlier boot", 0, 0, 0, 0, 0, 0, 0, 1)
		// Leaving out a live claim is what a node does that never got the answer.
		for _, d := range w.work(n, agora.Claimed) {
			if d.attempts[len(d.attempts)-1].heard || !oneIn(t, 2, "answer lost") {
				p.Holding = append(p.Holding, d.id)
			}
		}
		for _, d := range w.work(n, agora.Pending) {
			if len(d.attempts) > 0 && oneIn(t, 2, "still running") {
				p.Holding = append(p.Holding, d.id)
			}
		}
	}
	claims, err := w.worker(n.id).DispatchClaim(t.Context(), p)
	got := claims.Dispatches
	if p.Max == 0 && claims.Dispatch != nil {
		got = []agora.Dispatch{*claims.Dispatch}
	}
	won, want := w.claim(n, p, lease, ids(got))
	agree(t, p, err, want)
	same(t, "dispatches claimed", len(got), len(won))
	for i, a := range won {
		w.adopt(t, got[i], a.dispatch)
		if a.fence.ClaimToken == "" {
			w.adoptToken(t, &a.fence, got[i].ClaimToken)
			w.everyAttempt = append(w.everyAttempt, a)
		}
		same(t, "the claim's fence", got[i].Fence(), a.fence)
	}
}

func (w *world) stepRenew(t *rapid.T) {
	a, fence := w.drawAttempt(t)
	lease := drawPeriod(t)
	p := agora.DispatchRenewParams{Fence: fence, LeaseSeconds: lease.seconds()}
	got, err := w.worker(fence.NodeID).DispatchRenew(t.Context(), p)
	if agree(t, p, err, w.renew(a, fence, lease)) {
		w.adopt(t, got, a.dispatch)
	}
}

func (w *world) stepReport(t *rapid.T) {
	a, fence := w.drawAttempt(t)
	p := agora.DispatchReportParams{Fence: fence, Report: drawReport(t, a)}
	got, err := w.worker(fence.NodeID).DispatchReport(t.Context(), p)
	if agree(t, p, err, w.report(a, fence, p.Report)) {
		same(t, "events that the store has", got.Count, int64(a.reported))
	}
}

func (w *world) stepProgress(t *rapid.T) {
	a, fence := w.drawAttempt(t)
	p := agora.ProgressAddParams{Fence: fence, Sequence: oneOf(t, "sequence", 1, 2, 3), ProgressNote: agora.ProgressNote{Phase: w.unique("phase")}}
	got, err := w.worker(fence.NodeID).ProgressAdd(t.Context(), p)
	if agree(t, p, err, w.addProgress(a, p)) {
		if line := progressLine(got.Attempt, got.Sequence, got.Phase); got.Sequence != p.Sequence || !slices.Contains(a.dispatch.progress, line) {
			t.Fatalf("the answer is %q, but the ledger is %q", line, a.dispatch.progress)
		}
	}
}

func (w *world) stepComplete(t *rapid.T) {
	a, fence := w.drawAttempt(t)
	p := agora.DispatchCompleteParams{Fence: fence, Outcome: testkit.Answer(w.unique("answer"))}
	if oneIn(t, 5, "failed") {
		p.Status, p.Error = agora.Failed, "it broke"
	}
	if oneIn(t, 3, "last events") {
		p.Report = drawReport(t, a)
	}
	if oneIn(t, 2, "delivery") {
		p.DeliveryPayload = agora.ObjectOf(map[string]string{"text": p.Answer()})
	}
	got, err := w.worker(fence.NodeID).DispatchComplete(t.Context(), p)
	if agree(t, p, err, w.complete(a, p)) {
		w.adopt(t, got, a.dispatch)
	}
}

func (w *world) stepAdvance(t *rapid.T) {
	n := oneOf[ticks](t, "ticks", 1, 1, 2)
	t.Logf("%d ticks pass", n)
	w.pass(n)
	w.advance(n)
}

func (w *world) stepOutage(t *rapid.T) {
	n := oneOf[ticks](t, "ticks", 0, 2, 5)
	t.Logf("the store is down for %d ticks", n)
	w.store.Stop()
	for _, n := range w.nodes {
		n.served = nil
	}
	w.pass(n)
	w.store.Start()
	w.pass(0)
	w.outage(n)
}

func (w *world) stepHeartbeat(t *rapid.T) {
	n := w.drawNode(t)
	instance := n.instance
	if oneIn(t, 4, "another instance") {
		instance = w.unique("instance")
	}
	p := testkit.Heartbeat(n.id)
	if p.Leaving = oneIn(t, 8, "leaving"); oneIn(t, 12, "another agent") {
		p.Agents[0].AgentRef = "other"
	}
	w.beat(t, n, p, instance, max(1, n.boot+oneOf[int64](t, "boot", 0, 0, 0, 0, 0, 1, 1, -1)))
}

func (w *world) beat(t *rapid.T, n *modelNode, p agora.NodeHeartbeatParams, instance string, boot int64) {
	lease := drawPeriod(t)
	p.InstanceID, p.Boot, p.LeaseSeconds, p.Capacity.MaxConcurrent = instance, boot, lease.seconds(), n.capacity
	got, err := w.worker(n.id).NodeHeartbeat(t.Context(), p)
	if agree(t, p, err, w.heartbeat(n, p, lease)) {
		same(t, "online", got.Presence == agora.Online, w.online(n))
	}
}

func (w *world) stepRemove(t *rapid.T) {
	n := w.drawNode(t)
	p := agora.NodeRemoveParams{NodeID: n.id, KeepTokens: true}
	got, err := w.callers["admin"].NodeRemove(t.Context(), p)
	agree(t, p, err, nil)
	same(t, "removed", got.Removed, w.remove(n))
}

func (w *world) stepClaimDelivery(t *rapid.T) {
	n := w.drawNode(t)
	w.takeDelivery(t, n, w.drawInstance(t, n), drawPeriod(t))
}

func (w *world) takeDelivery(t *rapid.T, n *modelNode, instance string, lease ticks) *modelSender {
	p := agora.DeliveryClaimParams{NodeID: n.id, InstanceID: instance, LeaseSeconds: lease.seconds()}
	got, err := w.worker(n.id).DeliveryClaim(t.Context(), p)
	s, want := w.claimDelivery(n, instance, lease)
	agree(t, p, err, want)
	same(t, "a delivery was claimed", got.Delivery != nil, s != nil)
	if s != nil {
		same(t, "the answer", viewOfDelivery(*got.Delivery), s.delivery.view())
		w.adoptToken(t, &s.fence, got.Delivery.ClaimToken)
		same(t, "the claim's fence", got.Delivery.Fence(), s.fence)
		w.everySender = append(w.everySender, s)
	}
	return s
}

func (w *world) stepCompleteDelivery(t *rapid.T) {
	s := favouring(t, "sender", w.everySender, func(s *modelSender) bool { return s.delivery.sender == s })
	status := oneOf(t, "status", agora.DeliveryDelivered, agora.DeliveryRetry, agora.DeliveryRetry, agora.DeliveryFailed)
	w.settleDelivery(t, s, w.drawFence(t, s.fence), status, drawPeriod(t))
}

func (w *world) settleDelivery(t *rapid.T, s *modelSender, fence agora.Fence, status agora.DeliveryStatus, delay ticks) {
	p := agora.DeliveryCompleteParams{Fence: fence, Status: status, Error: "no route", RetryDelaySeconds: delay.seconds()}
	got, err := w.worker(fence.NodeID).DeliveryComplete(t.Context(), p)
	if agree(t, p, err, w.completeDelivery(s, p, delay)) {
		same(t, "the answer", viewOfDelivery(got), s.delivery.view())
	}
}

// stepWearOutDelivery fails to send until the attempts run out, which single
// steps would hardly ever do.
func (w *world) stepWearOutDelivery(t *rapid.T) {
	n := w.drawNode(t)
	for range agora.MaxDeliveryAttempts {
		s := w.takeDelivery(t, n, n.instance, 1)
		if s == nil {
			return
		}
		if !oneIn(t, 2, "sender dies") {
			w.settleDelivery(t, s, s.fence, agora.DeliveryRetry, 1)
		}
		w.pass(1)
		w.advance(1)
	}
}

func (w *world) stepRetryDelivery(t *rapid.T) {
	v := favouring(t, "delivery", w.deliveries, func(v *modelDelivery) bool { return v.status == agora.DeliveryFailed })
	p := agora.IDParams{ID: v.id}
	got, err := w.callers["admin"].DeliveryRetry(t.Context(), p)
	if agree(t, p, err, w.retryDelivery(v)) {
		same(t, "the answer", viewOfDelivery(got), v.view())
	}
}

func (w *world) stepPrune(t *rapid.T) {
	olderThan := drawPeriod(t)
	p := agora.PruneParams{OlderThanSeconds: int64(olderThan.seconds()), DryRun: oneIn(t, 3, "dry run")}
	var total agora.Pruned
	for more := true; more; more = p.Cursor != "" {
		got, err := w.callers["admin"].Prune(t.Context(), p)
		agree(t, p, err, nil)
		total.Dispatches, total.Events, p.Cursor = total.Dispatches+got.Dispatches, total.Events+got.Events, string(got.NextCursor)
	}
	same(t, "pruned", total, w.prune(olderThan, p.DryRun))
}
