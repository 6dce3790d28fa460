package hub_test

import (
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// This file is the model: what docs/architecture.md, docs/rest.md and the
// contracts in pkg/agora promise, with no I/O. It must not copy the hub's logic.

// ticks is the model's time. One is 100 s of the store's.
type ticks int

// seconds is a period that has run out after exactly n ticks, which leaves 90 s
// for the real time that a case takes.
func (n ticks) seconds() int { return int(n)*100 - 10 }

// transition names one rule of the model. The standard run must reach them all.
type transition string

var transitions []transition

func rule(name transition) transition {
	transitions = append(transitions, name)
	return name
}

type model struct {
	now        ticks
	nodes      []*modelNode
	dispatches []*modelDispatch // oldest first, without the pruned
	deliveries []*modelDelivery // likewise
	reached    map[transition]int
}

type modelNode struct {
	id         string
	capacity   int
	registered bool
	left       bool
	agentless  bool // its last heartbeat listed another agent
	instance   string
	boot       int64
	expires    ticks
	served     []string // the owners that it has given a slot, in order, since the server started
}

type modelDispatch struct {
	id, owner, prompt, key string
	node                   *modelNode
	maxAttempts            int
	status                 agora.Status
	answer                 string
	attempts               []*modelAttempt
	lease, expires, ended  ticks
	log, progress          []string
	retriedAs              *modelDispatch
	pruned                 bool
}

type modelAttempt struct {
	dispatch     *modelDispatch
	number       int
	fence        agora.Fence
	reported     int
	sequences    []int
	heard        bool // its node has written, so the claim's answer arrived
	won, wasLate bool
}

type modelDelivery struct {
	id, payload    string
	dispatch       *modelDispatch
	status         agora.DeliveryStatus
	attempt        int
	sender         *modelSender // of the latest claim, while its word counts
	lease, expires ticks
	due            ticks
}

func (v *modelDelivery) unsent() bool {
	return v.status == agora.DeliveryPending || v.status == agora.DeliveryClaimed
}

// modelSender is one claim on a delivery.
type modelSender struct {
	delivery *modelDelivery
	fence    agora.Fence
}

func logLine(attempt int, kind agora.EventType, detail string) string {
	return fmt.Sprintf("attempt %d: %s %s", attempt, kind, detail)
}

func resultLine(status agora.Status, answer string) string { return string(status) + " " + answer }

func (d *modelDispatch) record(kind agora.EventType, detail string) {
	d.log = append(d.log, logLine(len(d.attempts), kind, detail))
}

func (m *model) finish(d *modelDispatch, status agora.Status, answer string) {
	d.status, d.answer, d.ended = status, answer, m.now
	d.record(agora.EventFinished, resultLine(status, answer))
}

func (m *model) work(n *modelNode, status agora.Status) []*modelDispatch {
	return where(m.dispatches, func(d *modelDispatch) bool { return d.node == n && d.status == status })
}

func (m *model) online(n *modelNode) bool { return n.registered && m.now < n.expires }

func (m *model) waiting(d *modelDispatch) agora.WaitReason {
	switch {
	case d.status != agora.Pending:
		return ""
	case !m.online(d.node):
		return agora.WaitNodeOffline
	case d.node.agentless:
		return agora.WaitAgentMissing
	case len(m.work(d.node, agora.Claimed)) >= d.node.capacity:
		return agora.WaitNodeFull
	}
	return agora.WaitQueued
}

var (
	created        = rule("create: pending")
	createdAgain   = rule("create: a key returns its dispatch")
	createConflict = rule("create: a key with another request conflicts")
	createNoNode   = rule("create: no such node")
	createNoAgent  = rule("create: no such agent")
)

// create returns the dispatch that a request stands for, which is d if it is new.
func (m *model) create(d *modelDispatch) (*modelDispatch, error) {
	for _, first := range m.dispatches {
		if d.key == "" || first.key != d.key || first.owner != d.owner {
			continue
		}
		if first.prompt != d.prompt || first.node != d.node {
			m.reached[createConflict]++
			return nil, agora.ErrConflict
		}
		m.reached[createdAgain]++
		return first, nil
	}
	if !d.node.registered {
		m.reached[createNoNode]++
		return nil, agora.ErrNotFound
	} else if d.node.agentless {
		m.reached[createNoAgent]++
		return nil, agora.ErrInvalid
	}
	m.reached[created]++
	d.status = agora.Pending
	m.dispatches = append(m.dispatches, d)
	return d, nil
}

var (
	hidden           = rule("caller: someone else's or a pruned dispatch is not found")
	cancelledPending = rule("cancel: pending to cancelled")
	cancelledClaimed = rule("cancel: claimed to cancelled")
	cancelledEnded   = rule("cancel: what has ended is unchanged")
	retried          = rule("retry: a new dispatch")
	retriedAgain     = rule("retry: the same new dispatch")
	retryRefused     = rule("retry: only what failed or was cancelled")
)

func (m *model) find(caller string, d *modelDispatch) error {
	if d.pruned || caller != d.owner && caller != "admin" {
		m.reached[hidden]++
		return agora.ErrNotFound
	}
	return nil
}

func (m *model) cancel(caller string, d *modelDispatch) error {
	if err := m.find(caller, d); err != nil {
		return err
	}
	switch d.status {
	case agora.Pending:
		m.reached[cancelledPending]++
	case agora.Claimed:
		m.reached[cancelledClaimed]++
	default:
		m.reached[cancelledEnded]++
		return nil
	}
	m.finish(d, agora.Cancelled, "")
	return nil
}

func (m *model) retry(caller string, d *modelDispatch) (*modelDispatch, error) {
	if err := m.find(caller, d); err != nil {
		return nil, err
	}
	if d.status != agora.Failed && d.status != agora.Cancelled {
		m.reached[retryRefused]++
		return nil, agora.ErrConflict
	}
	if d.retriedAs != nil && !d.retriedAs.pruned {
		m.reached[retriedAgain]++
		return d.retriedAs, nil
	}
	next, err := m.create(&modelDispatch{owner: d.owner, prompt: d.prompt, node: d.node, maxAttempts: d.maxAttempts})
	if err == nil {
		m.reached[retried]++
		d.retriedAs = next
	}
	return next, err
}

var (
	claimedFirst   = rule("claim: pending to claimed")
	claimedNext    = rule("claim: a newer attempt")
	claimResent    = rule("claim: a lost answer is sent again")
	claimSkipped   = rule("claim: what the node holds is not handed out")
	claimFull      = rule("claim: the node is full")
	claimLeft      = rule("claim: the node has left")
	claimAgentless = rule("claim: the agent is missing")
	claimNoNode    = rule("claim: no such node")
	claimIntruder  = rule("claim: not the node's instance")
)

func (m *model) mayClaim(n *modelNode, instance string, boot int64) error {
	switch {
	case !n.registered:
		m.reached[claimNoNode]++
		return agora.ErrNotFound
	case instance != n.instance || boot != 0 && boot != n.boot:
		m.reached[claimIntruder]++
		return agora.ErrConflict
	}
	return nil
}

// claim returns the attempts in the answer. A new one has no token yet. Where
// the store has a choice, the model follows the ids that it sent.
func (m *model) claim(n *modelNode, p agora.DispatchClaimParams, lease ticks, sent []string) (won []*modelAttempt, err error) {
	if err := m.mayClaim(n, p.InstanceID, p.Boot); err != nil {
		return nil, err
	}
	live := m.work(n, agora.Claimed)
	if lost := where(live, func(d *modelDispatch) bool { return !slices.Contains(p.Holding, d.id) }); p.Max > 0 && len(lost) > 0 {
		m.reached[claimResent]++
		// Which ones, and in what order, is not promised.
		slices.SortFunc(lost, func(a, b *modelDispatch) int { return slices.Index(sent, b.id) - slices.Index(sent, a.id) })
		for _, d := range slices.Backward(lost[:min(len(lost), p.Max)]) {
			won = append(won, d.attempts[len(d.attempts)-1])
		}
		return won, nil
	}
	room := n.capacity - len(live)
	defer func() {
		slices.SortFunc(won, func(a, b *modelAttempt) int {
			return slices.Index(m.dispatches, a.dispatch) - slices.Index(m.dispatches, b.dispatch)
		})
	}()
	for pending := m.work(n, agora.Pending); len(pending) > 0; {
		d := n.next(pending, live)
		pending, live = where(pending, func(o *modelDispatch) bool { return o != d }), append(live, d)
		switch {
		case len(won) == max(p.Max, 1):
			return won, nil
		case n.left:
			m.reached[claimLeft]++
			return nil, nil
		case n.agentless:
			m.reached[claimAgentless]++
			return nil, nil
		case room <= 0:
			m.reached[claimFull]++
			return won, nil
		}
		n.served = append(slices.DeleteFunc(n.served, func(owner string) bool { return owner == d.owner }), d.owner)
		switch {
		case slices.Contains(p.Holding, d.id):
			m.reached[claimSkipped]++
			room-- // it still runs there
			continue
		case len(d.attempts) == 0:
			m.reached[claimedFirst]++
		default:
			m.reached[claimedNext]++
		}
		a := &modelAttempt{dispatch: d, number: len(d.attempts) + 1, fence: agora.Fence{NodeID: n.id, ID: d.id, InstanceID: p.InstanceID}}
		d.attempts, d.status, d.lease, d.expires = append(d.attempts, a), agora.Claimed, lease, m.now+lease
		d.record(agora.EventStarted, "")
		won, room = append(won, a), room-1
	}
	return won, nil
}

// next returns the oldest dispatch of the owner with the fewest slots, or else served least lately.
func (n *modelNode) next(pending, running []*modelDispatch) *modelDispatch {
	slots := map[string]int{}
	for _, d := range running {
		slots[d.owner]++
	}
	return slices.MinFunc(pending, func(a, b *modelDispatch) int {
		if more := slots[a.owner] - slots[b.owner]; more != 0 {
			return more
		}
		return slices.Index(n.served, a.owner) - slices.Index(n.served, b.owner)
	})
}

var (
	forged           = rule("fence: a token that was never issued")
	fencedSuperseded = rule("fence: a newer attempt was claimed")
	fencedEnded      = rule("fence: the dispatch has ended")
	renewed          = rule("renew: a longer lease")
	resumed          = rule("renew: pending to claimed")
	reportedNew      = rule("report: new events")
	reportedAgain    = rule("report: a retry adds nothing")
	reportedOverlap  = rule("report: an overlap adds the rest")
	reportedGap      = rule("report: a gap is refused")
	reportedUnleased = rule("report: after the lease ran out")
	progressed       = rule("progress: a new entry")
	progressedAgain  = rule("progress: a repeat")
	progressedBack   = rule("progress: going back conflicts")
)

// fence says whether f may write for attempt a.
func (m *model) fence(a *modelAttempt, f agora.Fence) error {
	switch d := a.dispatch; {
	case f != a.fence:
		m.reached[forged]++
	case d.status.Terminal():
		m.reached[fencedEnded]++
	case a.number < len(d.attempts):
		m.reached[fencedSuperseded]++
	default:
		a.heard = true
		return nil
	}
	return agora.ErrFenced
}

func (m *model) renew(a *modelAttempt, f agora.Fence, lease ticks) error {
	if err := m.fence(a, f); err != nil {
		return err
	}
	d := a.dispatch
	if d.status == agora.Pending {
		m.reached[resumed]++
		d.record(agora.EventResumed, "")
	} else {
		m.reached[renewed]++
	}
	d.status, d.lease, d.expires = agora.Claimed, lease, m.now+lease
	return nil
}

func (m *model) report(a *modelAttempt, f agora.Fence, r agora.Report) error {
	if err := m.fence(a, f); err != nil {
		return err
	}
	known := a.reported - int(r.Offset)
	switch {
	case known < 0:
		m.reached[reportedGap]++
		return agora.ErrInvalid
	case known >= len(r.Events):
		m.reached[reportedAgain]++
		return nil
	case a.dispatch.status == agora.Pending:
		m.reached[reportedUnleased]++
	case known > 0:
		m.reached[reportedOverlap]++
	default:
		m.reached[reportedNew]++
	}
	for _, e := range r.Events[known:] {
		a.dispatch.record(e.Type, e.Text)
		a.reported++
	}
	return nil
}

func progressLine(attempt, sequence int, phase string) string {
	return fmt.Sprintf("attempt %d, entry %d: %s", attempt, sequence, phase)
}

func (m *model) addProgress(a *modelAttempt, p agora.ProgressAddParams) error {
	if err := m.fence(a, p.Fence); err != nil {
		return err
	}
	switch {
	case slices.Contains(a.sequences, p.Sequence):
		m.reached[progressedAgain]++
	case len(a.sequences) > 0 && p.Sequence < slices.Max(a.sequences):
		m.reached[progressedBack]++
		return agora.ErrConflict
	default:
		m.reached[progressed]++
		a.sequences = append(a.sequences, p.Sequence)
		a.dispatch.progress = append(a.dispatch.progress, progressLine(a.number, p.Sequence, p.Phase))
		a.dispatch.record(agora.EventProgress, p.Phase)
	}
	return nil
}

var (
	completed         = rule("complete: claimed to completed")
	completedFailure  = rule("complete: claimed to failed")
	completedUnleased = rule("complete: after the lease ran out")
	completedAgain    = rule("complete: the first result stays")
	completedForged   = rule("complete: a token that was never issued")
	lateSuperseded    = rule("complete: late, beside a newer attempt")
	lateEnded         = rule("complete: late, after the end")
	lateAgain         = rule("complete: late again")
	deliveryQueued    = rule("complete: with a delivery")
)

func (m *model) complete(a *modelAttempt, p agora.DispatchCompleteParams) error {
	d := a.dispatch
	switch {
	case p.Fence != a.fence || d.pruned:
		m.reached[completedForged]++
		return agora.ErrFenced
	case a.won:
		m.reached[completedAgain]++
		return nil
	case a.wasLate:
		m.reached[lateAgain]++
		return agora.ErrLate
	case d.status.Terminal() || a.number < len(d.attempts):
		if d.status.Terminal() {
			m.reached[lateEnded]++
		} else {
			m.reached[lateSuperseded]++
		}
		a.wasLate = true
		d.log = append(d.log, logLine(a.number, agora.EventLateResult, resultLine(p.Status, p.Answer())))
		return agora.ErrLate
	}
	_ = m.report(a, p.Fence, p.Report) // bad last events are dropped, and the result is kept
	switch {
	case d.status == agora.Pending:
		m.reached[completedUnleased]++
	case p.Status == agora.Failed:
		m.reached[completedFailure]++
	default:
		m.reached[completed]++
	}
	a.won = true
	m.finish(d, p.Status, p.Answer())
	if p.Status == agora.Completed && p.DeliveryPayload != nil {
		m.reached[deliveryQueued]++
		m.deliveries = append(m.deliveries, &modelDelivery{dispatch: d, payload: string(p.DeliveryPayload), status: agora.DeliveryPending})
	}
	return nil
}

var (
	leaseLost     = rule("sweep: claimed to pending")
	exhausted     = rule("lost on the last attempt: claimed to failed")
	spared        = rule("outage: a lease gets one more period")
	nodeRestarted = rule("node: a restart releases a claim")
	nodeLeft      = rule("node: leaving releases a claim")
	nodeTakenOver = rule("node: a takeover releases a claim")
	nodeDefended  = rule("node: another instance conflicts while it is online")
	nodeRemoved   = rule("node: removal cancels its work")
)

func (m *model) lose(d *modelDispatch, why transition) {
	if len(d.attempts) == d.maxAttempts {
		m.reached[exhausted]++
		m.finish(d, agora.Failed, "")
		return
	}
	m.reached[why]++
	d.status = agora.Pending
	d.record(agora.EventRequeued, "")
}

func (m *model) advance(by ticks) {
	m.now += by
	for _, d := range m.dispatches {
		if d.status == agora.Claimed && d.expires <= m.now {
			m.lose(d, leaseLost)
		}
	}
	for _, v := range m.deliveries {
		if v.status == agora.DeliveryClaimed && v.expires <= m.now {
			m.sendLater(v, 0, deliveryLapsed)
		}
	}
}

func (m *model) outage(length ticks) {
	m.now += length
	for _, d := range m.dispatches {
		if d.status == agora.Claimed {
			if d.expires <= m.now {
				m.reached[spared]++
			}
			d.expires = m.now + d.lease
		}
	}
	for _, v := range m.deliveries {
		v.expires = m.now + v.lease
	}
}

func (m *model) heartbeat(n *modelNode, p agora.NodeHeartbeatParams, lease ticks) error {
	var released transition
	switch other := p.InstanceID != n.instance || p.Boot < n.boot; {
	case other && n.registered && (m.online(n) || p.Leaving):
		m.reached[nodeDefended]++
		return agora.ErrConflict
	case other:
		released = nodeTakenOver
	case p.Boot > n.boot:
		released = nodeRestarted
	case p.Leaving:
		released = nodeLeft
	}
	if released != "" {
		for _, d := range m.work(n, agora.Claimed) {
			m.lose(d, released)
		}
	}
	if p.Leaving {
		lease = 0
	}
	n.left, n.agentless = p.Leaving, p.Agents[0].AgentRef != "default"
	n.registered, n.instance, n.boot, n.expires = true, p.InstanceID, p.Boot, m.now+lease
	return nil
}

func (m *model) remove(n *modelNode) (removed bool) {
	n.served = nil
	for _, d := range append(m.work(n, agora.Pending), m.work(n, agora.Claimed)...) {
		m.reached[nodeRemoved]++
		m.finish(d, agora.Cancelled, "")
	}
	for _, v := range m.deliveries {
		if v.dispatch.node == n && v.unsent() {
			m.reached[deliveryOrphaned]++
			v.status, v.sender = agora.DeliveryFailed, nil
		}
	}
	removed, n.registered = n.registered, false
	return removed
}

var (
	deliveryClaimed   = rule("delivery: pending to claimed")
	deliveryNotDue    = rule("delivery: not due yet")
	deliveryDelivered = rule("delivery: claimed to delivered")
	deliveryFailed    = rule("delivery: claimed to failed")
	deliveryPutOff    = rule("delivery: claimed to pending, for a retry")
	deliveryLapsed    = rule("delivery: claimed to pending, by the sweep")
	deliveryExhausted = rule("delivery: a dead letter after the last attempt")
	deliveryOrphaned  = rule("delivery: a dead letter when its node is removed")
	deliveryRepeated  = rule("delivery: the first word stays")
	deliveryFenced    = rule("delivery: fenced")
	deliveryRevived   = rule("delivery: failed to pending")
	deliveryNotDead   = rule("delivery: only a dead letter is retried")
)

func (m *model) claimDelivery(n *modelNode, instance string, lease ticks) (*modelSender, error) {
	if err := m.mayClaim(n, instance, 0); err != nil {
		return nil, err
	}
	for _, v := range m.deliveries {
		if v.dispatch.node != n || v.status != agora.DeliveryPending {
			continue
		} else if v.due > m.now {
			m.reached[deliveryNotDue]++
			continue
		}
		m.reached[deliveryClaimed]++
		v.status, v.attempt, v.lease, v.expires = agora.DeliveryClaimed, v.attempt+1, lease, m.now+lease
		v.sender = &modelSender{v, agora.Fence{NodeID: n.id, ID: v.id, InstanceID: instance}}
		return v.sender, nil
	}
	return nil, nil
}

func (m *model) sendLater(v *modelDelivery, delay ticks, why transition) {
	v.status, v.due = agora.DeliveryPending, m.now+delay
	if v.attempt == agora.MaxDeliveryAttempts {
		v.status, why = agora.DeliveryFailed, deliveryExhausted
	}
	m.reached[why]++
}

func (m *model) completeDelivery(s *modelSender, p agora.DeliveryCompleteParams, delay ticks) error {
	v := s.delivery
	switch {
	case p.Fence != s.fence || v.sender != s || v.dispatch.pruned:
		m.reached[deliveryFenced]++
		return agora.ErrFenced
	case !v.unsent():
		m.reached[deliveryRepeated]++
	case p.Status == agora.DeliveryRetry:
		m.sendLater(v, delay, deliveryPutOff)
	case p.Status == agora.DeliveryFailed:
		m.reached[deliveryFailed]++
		v.status = p.Status
	default:
		m.reached[deliveryDelivered]++
		v.status = p.Status
	}
	return nil
}

func (m *model) retryDelivery(v *modelDelivery) error {
	if v.status != agora.DeliveryFailed || !v.dispatch.node.registered {
		m.reached[deliveryNotDead]++
		return agora.ErrConflict
	}
	m.reached[deliveryRevived]++
	v.status, v.attempt, v.due, v.sender = agora.DeliveryPending, 0, m.now, nil
	return nil
}

var (
	prunedOld       = rule("prune: old finished work goes")
	prunedDryRun    = rule("prune: a dry run only counts")
	pruneRecent     = rule("prune: recent work stays")
	pruneUnfinished = rule("prune: unfinished work stays")
	pruneUnsent     = rule("prune: work with an unsent delivery stays")
)

func (m *model) prune(olderThan ticks, dryRun bool) (count agora.Pruned) {
	for _, d := range m.dispatches {
		unsent := slices.ContainsFunc(m.deliveries, func(v *modelDelivery) bool { return v.dispatch == d && v.unsent() })
		outcome := prunedOld
		switch {
		case !d.status.Terminal():
			outcome = pruneUnfinished
		case m.now-d.ended < olderThan:
			outcome = pruneRecent
		case unsent:
			outcome = pruneUnsent
		case dryRun:
			outcome = prunedDryRun
		}
		m.reached[outcome]++
		if d.pruned = outcome == prunedOld; d.pruned || outcome == prunedDryRun {
			count.Dispatches++
			count.Events += int64(len(d.log))
		}
	}
	m.dispatches = where(m.dispatches, func(d *modelDispatch) bool { return !d.pruned })
	m.deliveries = where(m.deliveries, func(v *modelDelivery) bool { return !v.dispatch.pruned })
	return count
}
