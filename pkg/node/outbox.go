package node

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// The values of [Outbox] that are left zero.
const (
	DefaultOutboxPoll         = 30 * time.Second
	DefaultOutboxLeaseSeconds = 60
)

// maxResendSeconds caps the pause between tries, which starts at a second and doubles.
const maxResendSeconds = 600

// Outbox configures the posting of answers to chats. An answer that is to be
// posted is stored with its result, and waits there for a chat service.
type Outbox struct {
	// Chat returns the chat service, or nil while there is none. It is required.
	Chat func() Chat
	// Poll is how often to look for deliveries that this process does not know
	// of, such as those that an operator has put back.
	Poll time.Duration
	// LeaseSeconds is how long one try may take.
	LeaseSeconds int
}

func (o *Outbox) withDefaults() *Outbox {
	if o == nil {
		return nil
	}
	return &Outbox{Chat: o.Chat, Poll: cmp.Or(o.Poll, DefaultOutboxPoll), LeaseSeconds: cmp.Or(o.LeaseSeconds, DefaultOutboxLeaseSeconds)}
}

func (o *Options) deliveryClaim(self identity) agora.DeliveryClaimParams {
	return agora.DeliveryClaimParams{NodeID: o.ID, InstanceID: self.InstanceID, LeaseSeconds: o.Outbox.LeaseSeconds}
}

const presentationProtocol = "dsh-agora.presentation/v1"

// presentation is the payload of a delivery.
type presentation struct {
	Protocol         string                   `json:"protocol"`
	RuntimeTargetRef string                   `json:"runtime_target_ref"`
	Text             string                   `json:"text"`
	Target           agora.PresentationTarget `json:"target"`
}

// presentation returns the delivery that goes with an outcome, or nil.
func (n *Node) presentation(d *agora.Dispatch, outcome agora.Outcome) agora.Object {
	var origin agora.ChatOrigin
	if n.opts.Outbox == nil || len(d.Metadata) == 0 || agora.DecodeJSON(d.Metadata, &origin) != nil {
		return nil
	}
	if origin.Target.Mode != agora.PresentAtDestination || strings.TrimSpace(outcome.Answer()) == "" {
		return nil
	}
	return agora.ObjectOf(presentation{Protocol: presentationProtocol, RuntimeTargetRef: d.RuntimeTargetRef, Text: outcome.Answer(), Target: origin.Target})
}

// serveOutbox posts what is due, one at a time, for as long as the node is alive.
func (n *Node) serveOutbox() {
	for {
		for n.postNext() {
		}
		if !n.sendNow.wait(n.alive, n.opts.Outbox.Poll) {
			return
		}
	}
}

// postNext makes one try at the oldest due delivery, and reports whether there was one.
func (n *Node) postNext() bool {
	var chat Chat
	var claim agora.DeliveryClaim
	err := retry(n.alive, fatalAtStart, func() (err error) {
		if chat = n.chat(); chat != nil {
			claim, err = call(n.alive, &n.link, uploadTime(agora.MaxAnswerBytes), n.store.DeliveryClaim, n.opts.deliveryClaim(n.state.identity))
		}
		return err
	})
	if err != nil || claim.Delivery == nil {
		return false
	}
	report := n.post(chat, claim.Delivery)
	// A node that is stopping still reports, or the next would wait out the lease.
	parting, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(n.alive, func() { time.AfterFunc(partingTimeout/2, cancel) })()
	err = retry(parting, fatalAtStart, func() error {
		_, err := call(parting, &n.link, callTimeout, n.store.DeliveryComplete, report)
		return err
	})
	if err != nil {
		n.log.Warn("could not record how a chat reply went; it will be offered to the chat service again", "delivery", report.ID, "error", err)
	} else if report.Status == agora.DeliveryRetry {
		time.AfterFunc(time.Duration(report.RetryDelaySeconds)*time.Second, n.sendNow.ring)
	}
	return n.alive.Err() == nil
}

// post hands a delivery to the chat service, and returns what to tell the store.
func (n *Node) post(chat Chat, d *agora.Delivery) agora.DeliveryCompleteParams {
	report := agora.DeliveryCompleteParams{Fence: d.Fence(), Status: agora.DeliveryDelivered}
	var p presentation
	if agora.DecodeJSON(d.Payload, &p) != nil || p.Protocol != presentationProtocol || p.Target.Provider == "" || p.Target.ConversationRef == "" {
		report.Status, report.Error = agora.DeliveryFailed, "the payload is not a "+presentationProtocol+" with a provider and a conversation"
		return report
	}
	receipt, err := n.send(chat, d.DispatchID, p)
	if err != nil {
		n.log.Warn("could not post an answer to its chat", "dispatch", d.DispatchID, "attempt", d.Attempt, "error", err)
		report.Status, report.Error = agora.DeliveryRetry, "the chat service: "+string(failureReason(err.Error()))
		report.RetryDelaySeconds = min(1<<min(d.Attempt-1, 20), maxResendSeconds)
	} else if encoded := agora.ObjectOf(receipt); len(encoded) <= agora.MaxMetadataBytes {
		report.Receipt = encoded
	}
	return report
}

func (n *Node) send(chat Chat, dispatchID string, p presentation) (agora.ChatReceipt, error) {
	ctx, cancel := context.WithTimeoutCause(n.alive, time.Duration(n.opts.Outbox.LeaseSeconds)*time.Second, errors.New("no answer within the delivery's lease"))
	defer cancel()
	bots, err := chat.Bots(ctx)
	if err != nil {
		return agora.ChatReceipt{}, cmp.Or(context.Cause(ctx), err)
	}
	_, agentRef, _ := agora.SplitTargetRef(p.RuntimeTargetRef)
	bot, err := pickBot(bots, p.Target.Provider, agentRef)
	if err != nil {
		return agora.ChatReceipt{}, err
	}
	receipt, err := chat.Send(ctx, agora.ChatMessage{
		ChatPlace: p.Target.ChatPlace, BotRef: agora.Optional(bot.BotRef), Text: p.Text, IdempotencyKey: "agora:" + dispatchID + ":result",
	})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return receipt, err
}
