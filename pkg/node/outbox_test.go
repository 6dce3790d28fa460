package node_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit/check"
)

// chat is a chat service whose every send the test answers.
type chat struct {
	present atomic.Bool
	bots    atomic.Pointer[[]agora.Bot] // nil makes listing fail
	listed  atomic.Int32
	sent    chan agora.ChatMessage
	verdict chan error
}

func (c *chat) Bots(context.Context) ([]agora.Bot, error) {
	defer c.listed.Add(1)
	if bots := c.bots.Load(); bots != nil {
		return *bots, nil
	}
	return nil, errors.New("not logged in")
}

func (c *chat) Send(ctx context.Context, m agora.ChatMessage) (agora.ChatReceipt, error) {
	c.sent <- m
	select {
	case err := <-c.verdict:
		return agora.ChatReceipt{ProviderMessageRefs: []string{"post-1"}}, err
	case <-ctx.Done():
		return agora.ChatReceipt{}, ctx.Err()
	}
}

// withChat gives the node a chat service, and a poll too slow to come to the rescue.
func (r *rig) withChat() *chat {
	c := &chat{sent: make(chan agora.ChatMessage, 10), verdict: make(chan error, 10)}
	c.present.Store(true)
	c.bots.Store(&[]agora.Bot{
		{Provider: "slack", BotRef: "elsewhere", AgentRef: "a", Connected: true},
		{Provider: "discord", BotRef: "away", AgentRef: "a"},
		{Provider: "discord", BotRef: "shared", Connected: true},
		{Provider: "discord", BotRef: "own", AgentRef: "a", Connected: true},
	})
	r.opts.Outbox = &node.Outbox{Poll: time.Hour, Chat: func() node.Chat {
		if !c.present.Load() {
			return nil
		}
		return c
	}}
	return c
}

var place = agora.ChatPlace{Provider: "discord", ConversationRef: "general", ThreadRef: "t1"}

var parrot = runtime.Func(func(_ context.Context, job runtime.Job, _ runtime.Sink) (runtime.Result, error) {
	if job.Prompt == "fail" {
		return runtime.Result{Answer: "half done"}, errors.New("broken")
	}
	return runtime.Result{Answer: strings.TrimPrefix(job.Prompt, "say")}, nil
})

func (r *rig) sendFromChat(prompt, mode string, at agora.ChatPlace) string {
	r.Helper()
	origin := agora.ChatOrigin{Target: agora.PresentationTarget{Mode: mode, ChatPlace: at}}
	return r.ended(r.create(agora.Request{Prompt: prompt, Metadata: agora.ObjectOf(origin)})).ID
}

func (r *rig) deliveries() []agora.Delivery {
	r.Helper()
	list, err := r.store.Admin().DeliveryList(r.Context(), agora.DeliveryListParams{})
	check.OK(r, err)
	return list.Deliveries
}

func (r *rig) newestDelivery(status agora.DeliveryStatus) agora.Delivery {
	r.Helper()
	check.Eventually(r, "the delivery is "+string(status), func() bool { return r.deliveries()[0].Status == status })
	return r.deliveries()[0]
}

func TestChatReplyIsRetriedUnderOneKey(t *testing.T) {
	eachTransport(t, func(r *rig) {
		c := r.withChat()
		r.start(parrot)
		id := r.sendFromChat("hello", agora.PresentAtDestination, place)
		want := agora.ChatMessage{ChatPlace: place, BotRef: "own", Text: "hello", IdempotencyKey: "agora:" + id + ":result"}
		for _, verdict := range []error{errors.New(""), nil} {
			if diff := cmp.Diff(want, receive(r, c.sent)); diff != "" {
				r.Errorf("message (-want +got):\n%s", diff)
			}
			r.completed(id, 1, "hello")
			c.verdict <- verdict
		}
		if d := r.newestDelivery(agora.DeliveryDelivered); d.Attempt != 2 || string(d.Receipt) != `{"provider_message_refs":["post-1"]}` {
			r.Errorf("delivered in attempt %d with receipt %s", d.Attempt, d.Receipt)
		}
	})
}

func TestOnlyAnAnswerForTheDestinationBotIsPosted(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.withChat()
		r.start(parrot)
		r.sendFromChat("hello", agora.PresentAtSource, place)
		r.sendFromChat("say ", agora.PresentAtDestination, place)
		r.sendFromChat("fail", agora.PresentAtDestination, place)
		r.completed(r.create(agora.Request{Prompt: "odd", Metadata: agora.Object(`{"presentation_target":7}`)}), 1, "odd")
		if all := r.deliveries(); len(all) != 0 {
			r.Fatalf("deliveries = %+v, want none", all)
		}
		r.completed(r.sendFromChat("nowhere", agora.PresentAtDestination, agora.ChatPlace{}), 1, "nowhere")
		r.newestDelivery(agora.DeliveryFailed)
	})
}

func TestChatReplyWaitsForAServiceAndOutlastsAnOutage(t *testing.T) {
	eachTransport(t, func(r *rig) {
		c := r.withChat()
		c.present.Store(false)
		first := r.start(parrot)
		r.sendFromChat("hello", agora.PresentAtDestination, place)
		r.abort(first)
		n := r.start(parrot)
		if d := r.deliveries()[0]; d.Attempt != 0 {
			r.Errorf("with no chat service, the delivery was tried %d times", d.Attempt)
		}
		c.present.Store(true)
		n.ChatChanged()
		receive(r, c.sent)
		r.store.Stop()
		c.verdict <- nil
		check.Eventually(r, "the node knows of the outage", func() bool { return errors.Is(n.Status().Err, agora.ErrUnavailable) })
		r.store.Start()
		if d := r.newestDelivery(agora.DeliveryDelivered); d.Attempt != 1 {
			r.Errorf("delivered in attempt %d, want 1", d.Attempt)
		}
		check.Eventually(r, "the node is back", func() bool { return n.Status().Err == nil && n.Status().LastHeartbeat != 0 })
	})
}

func TestStoppingNodeHandsItsDeliveryBack(t *testing.T) {
	eachTransport(t, func(r *rig) {
		c := r.withChat()
		n := r.start(parrot)
		r.sendFromChat("hello", agora.PresentAtDestination, place)
		receive(r, c.sent)
		r.abort(n)
		r.store.Advance(2 * time.Second)
		r.start(parrot)
		receive(r, c.sent)
	})
}

func TestHeartbeatCarriesMetadataAndCurrentBots(t *testing.T) {
	eachTransport(t, func(r *rig) {
		c := r.withChat()
		r.opts.Metadata, r.opts.HeartbeatInterval = agora.Object(`{"rack":4}`), 10*time.Millisecond
		r.start(parrot)
		published := func() agora.Node {
			self, err := r.store.Admin().NodeGet(r.Context(), agora.NodeParams{NodeID: nodeID})
			check.OK(r, err)
			return self
		}
		if self := published(); len(self.Bots) != 4 || string(self.Metadata) != `{"rack":4}` {
			r.Errorf("bots = %v, metadata = %s", self.Bots, self.Metadata)
		}
		c.bots.Store(&[]agora.Bot{{Provider: "nameless"}, {Provider: "slack", BotRef: "new"}})
		check.Eventually(r, "only the good bot is listed", func() bool { return len(published().Bots) == 1 })

		c.bots.Store(nil)
		before := c.listed.Load()
		check.Eventually(r, "two more heartbeats have begun", func() bool { return c.listed.Load() > before+2 })
		if bots := published().Bots; len(bots) != 1 || bots[0].BotRef != "new" {
			r.Errorf("after a failed listing, bots = %v", bots)
		}
		c.present.Store(false)
		check.Eventually(r, "no bot is listed", func() bool { return len(published().Bots) == 0 })
	})
}
