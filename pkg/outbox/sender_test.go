//go:build unix

package outbox_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/outbox"
	"github.com/agora/agora/pkg/service"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) { os.Exit(proc.Main(postgres.Tests{M: m})) }

// pushCancelled makes a dispatch with a push to url, and ends it. The body is the reason.
func pushCancelled(t *testing.T, s agora.Service, url, reason string) {
	beat := testkit.Heartbeat("box")
	beat.InstanceID = "the-same-each-time"
	check.Must(s.NodeHeartbeat(t.Context(), beat))
	pushCancelledAs(t, s, url, reason)
}

// pushCancelledAs is pushCancelled for a caller who cannot register the node.
func pushCancelledAs(t *testing.T, s agora.Service, url, reason string) {
	ctx, body := t.Context(), agora.ObjectOf(map[string]string{"text": agora.PushText})
	d := check.Must(s.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}}))
	check.Must(s.PushSet(ctx, agora.PushSetParams{
		DispatchID: d.ID, Bodies: agora.PushBodies{Completed: body, Failed: body, Cancelled: body},
		Push: agora.Push{ID: "p", PushReceiver: agora.PushReceiver{URL: url + "/secret", Authorization: "Bearer secret", Token: "secret"}},
	}))
	check.Must(s.DispatchCancel(ctx, agora.DispatchCancelParams{ID: d.ID, Reason: reason}))
}

func TestPushSurvivesAKillAndLogsNoSecret(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-this-test"
	receiver := testkit.StartReceiver(t)
	machine := proc.NewMachine(t).With("AGORA_API_TOKEN="+token, "AGORA_ALLOW_PUSH_TO=127.0.0.1")
	first := machine.Serve("agora-store")
	pushCancelled(t, check.Must(client.New(first.URL, token, nil)), receiver.URL, "stop")
	receiver.Answer(http.StatusTemporaryRedirect)
	first.Stderr.Await("a push failed")
	first.Kill()
	if log := first.Stderr.String(); strings.Contains(log, "secret") {
		t.Errorf("the log holds a secret:\n%s", log)
	}
	machine.Serve("agora-store")
	if got := receiver.Answer(http.StatusOK); got.Path != "/secret" || got.Body != `{"text":"stop"}` {
		t.Errorf("got %+v, want the same push again", got)
	}
}

func TestAnAttemptThatAStopCutsShortIsRepeated(t *testing.T) {
	t.Parallel()
	s, receiver := testkit.StartStore(t, testkit.AllowLocalPushes), testkit.StartReceiver(t)
	pushCancelled(t, s.Admin(), receiver.URL, "stop")
	receiver.Hold()
	s.Stop()
	s.Start()
	receiver.Answer(http.StatusOK)
}

func TestServersShareThePushes(t *testing.T) {
	t.Parallel()
	a, receiver := testkit.StartStore(t, testkit.AllowLocalPushes, testkit.OnPostgres(t)), testkit.StartReceiver(t)
	servers := []*testkit.Store{a, a.Replica(), a.Replica()}
	const pushes = 30
	for i := range pushes {
		pushCancelled(t, servers[i%len(servers)].Admin(), receiver.URL, strconv.Itoa(i))
	}
	seen := map[string]bool{}
	for range pushes {
		seen[receiver.Answer(http.StatusOK).Body] = true
	}
	if len(seen) != pushes {
		t.Errorf("%d of the first %d pushes were distinct", len(seen), pushes)
	}
}

// bareHub is a hub with no sender, and a clock that the test moves.
type bareHub struct {
	*hub.Hub
	t      *testing.T
	policy outbox.Policy
	admin  agora.Service
	skew   atomic.Int64
}

func eachHub(t *testing.T, test func(*testing.T, *bareHub)) {
	for name, location := range map[string]func(testing.TB) string{
		"SQLite":     func(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") },
		"PostgreSQL": postgres.Database,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := &bareHub{t: t, policy: check.Must(outbox.ParsePolicy([]string{"127.0.0.1"}))}
			db := check.Must(store.Open(t.Context(), location(t), &store.Options{Skew: func() time.Duration { return time.Duration(h.skew.Load()) }}))
			defer db.Close()
			h.Hub = hub.New(db, hub.Options{PushPolicy: h.policy})
			h.admin = service.For(h.As(agora.Admin()))
			test(t, h)
		})
	}
}

func noneReserved(string) int { return 0 }

func (h *bareHub) claim(after time.Duration, want int) []agora.PushAttempt {
	h.t.Helper()
	h.skew.Add(int64(after))
	claimed, _, err := h.ClaimPushes(h.t.Context(), 10, noneReserved, time.Hour, time.Minute)
	if err != nil || len(claimed) != want {
		h.t.Fatalf("claimed %v, %v; want %d", claimed, err, want)
	}
	return claimed
}

func (h *bareHub) prune(want int64) {
	h.t.Helper()
	h.skew.Add(int64(time.Minute))
	if got := check.Must(h.admin.Prune(h.t.Context(), agora.PruneParams{OlderThanSeconds: 1})).Dispatches; got != want {
		h.t.Fatalf("pruned %d dispatches, want %d", got, want)
	}
}

func TestALostAttemptIsRepeatedAndFenced(t *testing.T) {
	eachHub(t, func(t *testing.T, h *bareHub) {
		if _, wait, err := h.ClaimPushes(t.Context(), 10, noneReserved, time.Hour, time.Minute); err != nil || wait != time.Minute {
			t.Fatalf("an empty outbox asks to wait %v, %v", wait, err)
		}
		pushCancelled(t, h.admin, testkit.StartReceiver(t).URL, "stop")
		lost := h.claim(0, 1)[0]
		h.claim(time.Minute, 0)
		second := h.claim(time.Hour, 1)[0]
		if _, _, err := h.LoadPush(t.Context(), lost); !errors.Is(err, agora.ErrFenced) || h.SettlePush(lost, 0) != nil {
			t.Fatalf("loading a lost attempt: %v", err)
		}
		h.prune(0)
		check.OK(t, h.SettlePush(second, 0))
		h.claim(24*time.Hour, 0)
		h.prune(1)
		if _, _, err := h.LoadPush(t.Context(), second); !errors.Is(err, agora.ErrFenced) {
			t.Errorf("the push outlived its dispatch: %v", err)
		}
	})
}

func TestDeleteStopsRetries(t *testing.T) {
	eachHub(t, func(t *testing.T, h *bareHub) {
		pushCancelled(t, h.admin, testkit.StartReceiver(t).URL, "stop")
		a := h.claim(0, 1)[0]
		check.Must(h.admin.PushDelete(t.Context(), agora.PushDeleteParams{DispatchID: a.DispatchID, ID: a.ID}))
		h.claim(2*time.Hour, 0)
	})
}

func TestGivesUpAfterTwentyAttempts(t *testing.T) {
	eachHub(t, func(t *testing.T, h *bareHub) {
		receiver := testkit.StartReceiver(t)
		pushCancelled(t, h.admin, receiver.URL, "stop")
		for range 19 {
			h.claim(2*time.Hour, 1)
		}
		h.skew.Add(int64(2 * time.Hour))
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var sending sync.WaitGroup
		sending.Go(func() { outbox.Run(ctx, h, h.policy, slog.New(slog.NewTextHandler(stopOnWrite(stop), nil))) })
		receiver.Answer(http.StatusInternalServerError)
		sending.Wait()
		h.claim(24*time.Hour, 0)
	})
}

// stopOnWrite ends a sender once it has logged how an attempt went.
type stopOnWrite func()

func (stop stopOnWrite) Write(line []byte) (int, error) { stop(); return len(line), nil }

func TestAReceiverThatHangsDelaysNoOtherCaller(t *testing.T) {
	eachHub(t, func(t *testing.T, h *bareHub) {
		const shared, reserved = 128, 8
		hung, sound := testkit.StartReceiver(t), testkit.StartReceiver(t)
		for range shared + 1 {
			pushCancelled(t, h.admin, hung.URL, "stop")
		}
		ctx, stop := context.WithCancel(t.Context())
		var sending sync.WaitGroup
		defer sending.Wait()
		defer stop()
		// An attempt that runs out of time is logged, which ends the sender.
		sending.Go(func() { outbox.Run(ctx, h, h.policy, slog.New(slog.NewTextHandler(stopOnWrite(stop), nil))) })
		for range shared {
			hung.Hold()
		}
		other := service.For(h.As(agora.Principal{Name: agora.ClientName("other"), Scopes: []agora.Scope{agora.ScopeClient}}))
		for range reserved + 1 {
			pushCancelledAs(t, other, sound.URL, "stop")
		}
		for range reserved {
			sound.Hold()
		}
		h.claim(0, 2) // each caller's last one was left waiting
	})
}
