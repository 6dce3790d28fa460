package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
)

// site is one running Agora with a database of its own. The benchmark plays its
// clients and, with the admin's token, its nodes.
type site struct {
	dialect      *dialect
	program, dir string
	location     string // of the database
	dropDatabase func()
	server       *server
	tokens       map[string]string // by client, and "admin"

	loadedAt time.Time        // when the history was complete
	finished []string         // the ids of the whole history
	running  []agora.Dispatch // claimed and never completed
}

func (s *site) open(ctx context.Context, scratch string, history int) (err error) {
	if s.dir, err = os.MkdirTemp(scratch, "site-"); err != nil {
		return err
	}
	if s.location, s.dropDatabase, err = s.dialect.create(s.dir); err != nil {
		return err
	}
	s.tokens = map[string]string{"admin": rand.Text() + rand.Text()}
	if err := s.start(ctx); err != nil {
		return err
	}
	return s.load(ctx, history)
}

func (s *site) start(ctx context.Context) (err error) {
	s.server, err = startAgora(ctx, s.program, s.dir, s.tokens["admin"], "--no-node", "--db", s.location)
	return err
}

// stopped runs f while no server has the database.
func (s *site) stopped(ctx context.Context, f func() error) error {
	s.server.kill()
	if err := f(); err != nil {
		return err
	}
	return s.start(ctx)
}

func (s *site) close() {
	if s.server != nil {
		s.server.kill()
	}
	if s.dropDatabase != nil {
		s.dropDatabase()
	}
	_ = os.RemoveAll(s.dir)
}

func (s *site) get(ctx context.Context, caller, path string, reply any) (time.Duration, error) {
	return s.server.rest(ctx, s.tokens[caller], http.MethodGet, path, "", reply)
}

func (s *site) post(ctx context.Context, caller, path string, params, reply any) (time.Duration, error) {
	return s.server.rest(ctx, s.tokens[caller], http.MethodPost, path, string(agora.ObjectOf(params)), reply)
}

const instanceID = "bench"

func nodePath(node string, rest ...string) string {
	return "/api/runtime-nodes/" + node + "/" + strings.Join(rest, "/")
}

func (s *site) register(ctx context.Context, node string) error {
	profile := agora.ObjectOf(agora.Profile{
		Protocol: agora.NodeProtocol, HostFramework: agora.HostFramework, RuntimeProvider: agora.RuntimeProvider, InstanceID: instanceID,
		PluginVersion: "bench", Agents: []agora.Agent{{AgentRef: "agent"}}, Capacity: agora.Capacity{MaxConcurrent: 2 * loadClients},
	})
	_, err := s.server.rest(ctx, s.tokens["admin"], http.MethodPut, nodePath(node, "heartbeat"), string(profile), &agora.Node{})
	return err
}

// prose returns text of about the given length that no other request has.
func prose(length int) string {
	const sentence = " Find out why the nightly build fails, and say how to mend it."
	return rand.Text() + strings.Repeat(sentence, length/len(sentence))
}

func (s *site) create(ctx context.Context, client, node string) (time.Duration, error) {
	request := agora.Request{RuntimeTargetRef: agora.TargetRef(node, "agent"), Prompt: prose(200), IdempotencyKey: agora.Optional(rand.Text())}
	return s.post(ctx, client, "/api/runtime-dispatches", agora.DispatchCreateParams{Request: request}, &agora.Dispatch{})
}

// claim takes the node's oldest dispatch, which must exist.
func (s *site) claim(ctx context.Context, node string) (agora.Dispatch, time.Duration, error) {
	var claims agora.Claims
	took, err := s.post(ctx, "admin", nodePath(node, "dispatches", "claim"), agora.DispatchClaimParams{InstanceID: instanceID}, &claims)
	if err != nil {
		return agora.Dispatch{}, 0, err
	} else if claims.Dispatch == nil {
		return agora.Dispatch{}, 0, fmt.Errorf("node %s got nothing, though it has work", node)
	}
	return *claims.Dispatch, took, nil
}

func (s *site) complete(ctx context.Context, d agora.Dispatch, status agora.Status, delivery agora.Object) (time.Duration, error) {
	p := agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: agora.Outcome{Status: status}, DeliveryPayload: delivery}
	if answer := prose(200); status == agora.Completed {
		p.ResultEnvelope = &agora.Envelope{Schema: agora.EnvelopeSchema, Answer: answer}
		p.Events = []agora.Event{{Type: agora.EventText, Text: answer}}
	} else {
		p.Error = "the agent exited with status 1"
	}
	return s.post(ctx, "admin", nodePath(d.NodeID, "dispatches", d.ID, "complete"), p, &d)
}

func (s *site) deliver(ctx context.Context, node string) error {
	var claim agora.DeliveryClaim
	if _, err := s.post(ctx, "admin", nodePath(node, "deliveries", "claim"), agora.DeliveryClaimParams{InstanceID: instanceID}, &claim); err != nil {
		return err
	} else if claim.Delivery == nil {
		return fmt.Errorf("node %s got no delivery, though it has one", node)
	}
	p := agora.DeliveryCompleteParams{Fence: claim.Delivery.Fence(), Status: agora.DeliveryDelivered}
	_, err := s.post(ctx, "admin", nodePath(node, "deliveries", p.ID, "complete"), p, claim.Delivery)
	return err
}

// renewRunning keeps the running dispatches claimed through a phase.
func (s *site) renewRunning(ctx context.Context) error {
	for _, d := range s.running {
		p := agora.DispatchRenewParams{Fence: d.Fence(), LeaseSeconds: agora.MaxLeaseSeconds}
		if _, err := s.post(ctx, "admin", nodePath(d.NodeID, "dispatches", d.ID, "renew"), p, &agora.Dispatch{}); err != nil {
			return err
		}
	}
	return nil
}

// loadClients is how many requests are in flight while a store is being filled.
const loadClients = 32

func inParallel(ctx context.Context, count int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(loadClients)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
