//go:build unix

package coord_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) { os.Exit(proc.Main(postgres.Tests{M: m})) }

// server is a real agora-store, and the admin's client of it.
type server struct {
	agora.Service
	process   proc.Server
	machine   proc.Machine
	db, token string
}

func serve(t *testing.T, db, token string) *server {
	s := &server{machine: proc.NewMachine(t).With("AGORA_API_TOKEN=" + token), db: db, token: token}
	s.start()
	return s
}

func (s *server) start() {
	s.process = s.machine.Serve("agora-store", "--db", s.db, "--listen", "127.0.0.1:0")
	s.Service = check.Must(client.New(s.process.URL, s.token, nil))
}

func newToken() string { return rand.Text() + rand.Text() }

func awaitEnd(t *testing.T, s agora.Service, run agora.Run) agora.Run {
	ctx, cancel := context.WithTimeout(t.Context(), check.Patience)
	defer cancel()
	for !run.Status.Terminal() {
		run = check.Must(s.RunGet(ctx, agora.RunGetParams{ID: run.ID, AfterVersion: run.Version, WaitMS: 25_000}))
	}
	return run
}

// The agent measures $1. As an arbitrator it cites evidence only if the task lets it.
const measurer = `prompt=$(cat) cites='"e"'
case $prompt in *'latency is 12ms'*) case $prompt in *hearsay*) cites= ;; esac ;; esac
echo "I measured $1. <agora-evidence>{\"claims\":[{\"id\":\"c\",\"statement\":\"The latency is $1\",\"evidence_ids\":[$cites]}],
	\"evidence\":[{\"id\":\"e\",\"kind\":\"measurement\",\"uri\":\"$AGORA_NODE_ID.log\"}]}</agora-evidence>"`

func TestACouncilOfRealNodesIsVerifiedOnlyByEvidence(t *testing.T) {
	t.Parallel()
	s := serve(t, filepath.Join(t.TempDir(), "store.db"), newToken())
	p := agora.RunCreateParams{RunRequest: agora.RunRequest{Mode: agora.ModeCouncil, Budget: agora.Budget{MaxAgents: 2, MaxDispatches: 3}}}
	for id, latency := range map[string]string{"one": "12ms", "two": "15 ms"} {
		issued := check.Must(s.CredentialIssue(t.Context(), agora.CredentialIssueParams{NodeID: id, Scopes: agora.NodeScopes()}))
		machine := proc.NewMachine(t).With("AGORA_NODE_API_TOKEN=" + issued.Token)
		machine.WriteFile("agent.sh", measurer)
		machine.Start("agora", "node", "--id", id, "--server", s.process.URL, "--agent", "bench=exec:sh agent.sh '"+latency+"'").Stdout.Await("is online")
		p.Candidates = append(p.Candidates, agora.Candidate{RuntimeTargetRef: agora.TargetRef(id, "bench")})
	}
	for prompt, verified := range map[string]bool{"Measure the latency.": true, "Go by hearsay.": false} {
		p.Prompt = prompt
		run := awaitEnd(t, s, check.Must(s.RunCreate(t.Context(), p)))
		check.Contains(t, outline(run), "completed/completed bench:completed bench:completed bench:completed")
		got := run.Synthesis
		if got.Verified != verified || len(got.Conflicts) != 1 || got.Conflicts[0].Resolved != verified || !run.Members[2].SelfReview ||
			strings.Contains(got.UnverifiedReason, "evidence") == verified || run.Usage.TotalTokens != nil || run.KnownUsage.TotalTokens != nil {
			t.Errorf("%s: %s", prompt, agora.ObjectOf(run))
		}
	}
}

// council is a run on a node that the test works by hand, through any server.
type council struct {
	t    *testing.T
	beat agora.NodeHeartbeatParams
	ask  agora.RunCreateParams
}

func newCouncil(t *testing.T, s agora.Service) *council {
	c := &council{t, testkit.Heartbeat("n", "a", "b", "c"), ask(agora.ModeCouncil, "a", "b", "c")}
	c.beat.LeaseSeconds, c.ask.IdempotencyKey, c.ask.VerifierTargetRef = agora.MaxLeaseSeconds, "first", "dsh:n:c"
	check.Must(s.NodeHeartbeat(t.Context(), c.beat))
	return c
}

// claim returns the call that completes the next member, which may be repeated.
func (c *council) claim(s agora.Service, statement string) func(agora.Service) error {
	d := check.Must(s.DispatchClaim(c.t.Context(), agora.DispatchClaimParams{NodeID: "n", InstanceID: c.beat.InstanceID, LeaseSeconds: agora.MaxLeaseSeconds})).Dispatch
	if d == nil {
		c.t.Fatal("a member was lost")
	}
	return func(s agora.Service) error {
		return check.Err(s.DispatchComplete(c.t.Context(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: measured(statement)}))
	}
}

func (c *council) create(s agora.Service) error { return check.Err(s.RunCreate(c.t.Context(), c.ask)) }

// mustHaveRun checks that the store holds n whole councils, each counted once, and nothing else.
func (c *council) mustHaveRun(s agora.Service, n int) {
	c.t.Helper()
	runs := check.Must(s.RunList(c.t.Context(), agora.RunListParams{})).Runs
	dispatches := check.Must(s.DispatchList(c.t.Context(), agora.DispatchListParams{Brief: true})).Dispatches
	cards := check.Must(s.ScorecardList(c.t.Context(), agora.ScorecardListParams{})).Scorecards
	if len(runs) != n || len(dispatches) != 3*n || len(cards) != 3 || int(cards[0].Observations) != n {
		c.t.Fatalf("%d runs, %d dispatches and the scorecards %+v after %d councils", len(runs), len(dispatches), cards, n)
	}
	for _, run := range runs {
		if run.Status != agora.RunCompleted || len(run.Members) != 3 || len(run.Synthesis.Conflicts) != 1 || !run.Synthesis.Verified {
			c.t.Errorf("run = %s", agora.ObjectOf(run))
		}
	}
}

// walk takes a council through its steps, each of which is left to take.
func (c *council) walk(s *server, take func(step func(agora.Service) error)) {
	take(c.create)
	for _, statement := range []string{fast, slow, slow} {
		take(c.claim(s, statement))
	}
	c.mustHaveRun(s, 1)
}

func TestARunSurvivesAKillAfterEachStep(t *testing.T) {
	t.Parallel()
	s := serve(t, filepath.Join(t.TempDir(), "store.db"), newToken())
	newCouncil(t, s).walk(s, func(step func(agora.Service) error) {
		check.OK(t, step(s))
		s.process.Kill()
		s.start()
		check.OK(t, step(s)) // as one who never got the answer would
	})
}

func TestARunSurvivesAKillInTheMiddleOfEachStep(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), serve(t, postgres.Database(t), newToken())
	db := check.Must(pgx.Connect(ctx, s.db))
	defer db.Close(ctx)
	newCouncil(t, s).walk(s, func(step func(agora.Service) error) {
		// The lock holds the step up as it writes the run, when a member's result is already written.
		check.Must(db.Exec(ctx, `BEGIN; LOCK TABLE runs IN EXCLUSIVE MODE`))
		answered, doomed := make(chan error), s.Service
		go func() { answered <- step(doomed) }()
		check.Eventually(t, "the step is under way", func() (waits bool) {
			check.OK(t, db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&waits))
			return waits
		})
		s.process.Kill()
		check.Fails(t, <-answered, agora.ErrUnavailable)
		check.Must(db.Exec(ctx, `ROLLBACK`))
		s.start()
		check.OK(t, step(s))
	})
}

func TestTwoServersStepARunAtOnce(t *testing.T) {
	t.Parallel()
	const councils = 8
	one := serve(t, postgres.Database(t), newToken())
	two := serve(t, one.db, one.token)
	c := newCouncil(t, one)
	// atOnce makes every call on both servers, which get them in opposite orders.
	atOnce := func(calls ...func(agora.Service) error) {
		var all sync.WaitGroup
		for i := range calls {
			for s, call := range map[*server]func(agora.Service) error{one: calls[i], two: calls[len(calls)-1-i]} {
				all.Go(func() {
					if err := call(s); err != nil {
						t.Error(err)
					}
				})
			}
		}
		all.Wait()
	}
	for range councils {
		c.ask.IdempotencyKey = agora.Optional(rand.Text())
		atOnce(c.create)
		run := check.Must(two.RunCreate(t.Context(), c.ask))
		reconcile := func(s agora.Service) error { return check.Err(s.RunReconcile(t.Context(), agora.IDParams{ID: run.ID})) }
		atOnce(c.claim(one, fast), reconcile, c.claim(two, slow))

		// Only the other server takes the last step, and a reader must be woken by it.
		run = check.Must(two.RunGet(t.Context(), agora.RunGetParams{ID: run.ID}))
		woken := make(chan agora.Run)
		go func() {
			woken <- check.Must(two.RunGet(t.Context(), agora.RunGetParams{ID: run.ID, AfterVersion: run.Version, WaitMS: 25_000}))
		}()
		check.OK(t, c.claim(one, slow)(one))
		check.Contains(t, string((<-woken).Status), "completed")
	}
	c.mustHaveRun(two, councils)
}
