//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) { os.Exit(proc.Main(m)) }

const password = "hunter2"

// says checks how a command ends, and that it keeps the password to itself.
func says(t *testing.T, p *proc.Process, code int, wants ...string) {
	t.Helper()
	output := p.Exits(code).Stdout.String() + p.Stderr.String()
	for _, want := range wants {
		if !strings.Contains(output, want) || strings.Contains(output, password) {
			t.Fatalf("want %q and no password in:\n%s", want, output)
		}
	}
}

func newTarget(t *testing.T) string {
	_, url := postgres.Own(t)
	return strings.Replace(url, "agora@", "agora:"+password+"@", 1)
}

// readAll returns all that the service shows of a store with the node "box".
func readAll(ctx context.Context, admin agora.Service) []any {
	dispatches := check.Must(admin.DispatchList(ctx, agora.DispatchListParams{}))
	all := []any{
		dispatches, check.Must(admin.NodeList(ctx, agora.Page{})), check.Must(admin.TargetList(ctx, agora.Page{})),
		check.Must(admin.DeliveryList(ctx, agora.DeliveryListParams{})), check.Must(admin.AuditList(ctx, agora.Page{})),
		check.Must(admin.AskList(ctx, agora.AskListParams{})),
		check.Must(admin.CredentialList(ctx, agora.CredentialListParams{})), check.Must(admin.CredentialList(ctx, agora.CredentialListParams{NodeID: "box"})),
	}
	for _, d := range dispatches.Dispatches {
		all = append(all, check.Must(admin.ProgressList(ctx, agora.ProgressListParams{ID: d.ID})))
		if d.LastEvent == 0 {
			continue
		}
		for batch, err := range admin.DispatchFollow(ctx, agora.DispatchFollowParams{ID: d.ID}) {
			for _, e := range check.Must(batch, err) {
				all = append(all, e)
			}
			if batch[len(batch)-1].Seq == d.LastEvent {
				break
			}
		}
	}
	return all
}

func TestACopyCarriesEverythingOver(t *testing.T) {
	t.Parallel()
	ctx, target, s := t.Context(), newTarget(t), testkit.StartStore(t, func(settings *config.Server) {
		settings.PublicURL = "http://agora.example" // so that an ask's link outlives the port
	})
	source, admin, client, revoked, w := s.Settings.DB, s.Admin(), s.Client("me"), s.Client("gone"), s.Worker("box")
	send := func(prompt string) agora.Dispatch {
		return check.Must(client.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{
			Prompt: prompt + " 数据\x00\\N", IdempotencyKey: agora.Optional(prompt), Metadata: agora.Object(`{"n":12345678901234567890}`),
		}}))
	}
	check.Must(admin.DispatchCancel(ctx, agora.DispatchCancelParams{ID: send("pruned, to leave a gap").ID}))
	s.Advance(2 * time.Second)
	check.Equal(t, "pruned", check.Must(admin.Prune(ctx, agora.PruneParams{OlderThanSeconds: 1})).Dispatches, 1)
	for _, c := range check.Must(admin.CredentialList(ctx, agora.CredentialListParams{})).Credentials {
		if c.Client == "gone" {
			check.Must(admin.CredentialRevoke(ctx, agora.CredentialParams{ID: c.ID}))
		}
	}
	completed, outcome := send("completed"), testkit.Answer(strings.Repeat("long\x00", 100_000))
	outcome.SessionID = "session"
	check.Must(w.Service.DispatchComplete(ctx, agora.DispatchCompleteParams{Fence: w.Claim().Fence(), Outcome: outcome, DeliveryPayload: agora.Object(`{}`)}))
	send("failed")
	w.Fail(w.Claim(), "no luck")
	check.Must(admin.DispatchCancel(ctx, agora.DispatchCancelParams{ID: send("cancelled").ID}))
	send("running")
	running := w.Claim()
	w.Report(running, agora.Event{Type: agora.EventText, Text: "before"})
	check.Must(w.Service.ProgressAdd(ctx, agora.ProgressAddParams{Fence: running.Fence(), Sequence: 1, ProgressNote: agora.ProgressNote{Phase: "working"}}))
	w.Ask(running, testkit.Question("Which colour?"), "")
	reply := agora.DispatchReplyParams{ID: running.ID, Text: "blue", IdempotencyKey: "reply"}
	replied := check.Must(client.DispatchReply(ctx, reply))
	permission := w.Ask(running, testkit.Permission("bash", `{"command":"ls"}`), "")
	s.AddUser(agora.RoleMember)
	session := testkit.SignIn(t, s.URL, agora.RoleMember)
	pending := send("pending")
	s.Stop()
	s.Start() // it knows of no token in use, so its sweeps write nothing
	want := readAll(ctx, admin)

	m := proc.NewMachine(t).With("AGORA_DB=" + target)
	says(t, m.Start("agora-store", "copy", "--from", source), 1, "store.db is in use by a server")
	s.Stop()
	file := check.Must(os.ReadFile(source))
	says(t, m.Start("agora-store", "copy", "--from", source), 0, "dispatches       5 of 5 rows", "tables match", "AGORA_DB")
	check.Equal(t, "the source is unchanged", bytes.Equal(check.Must(os.ReadFile(source)), file), true)
	says(t, m.Start("agora-store", "copy", "--from", source), 1, "is not empty", "createdb")

	s.Settings.DB = target
	s.Start()
	check.Equal(t, "the database", check.Must(admin.Stats(ctx, agora.None{})).Database, "postgres")
	check.Equal(t, "the store", readAll(ctx, admin), want)
	_, err := revoked.Whoami(ctx, agora.None{})
	check.Equal(t, "a revoked token", agora.Public(err).Code, agora.ErrBadToken)
	check.Equal(t, "an idempotency key", send("completed").ID, completed.ID)
	check.Equal(t, "a reply's key", check.Must(client.DispatchReply(ctx, reply)).Event, replied.Event)
	check.Equal(t, "who decided", check.Must(session.AskDecide(ctx, agora.AskDecideParams{ID: permission.ID, Verdict: agora.Allow})).DecidedBy, "user:member")
	testkit.SignIn(t, s.URL, agora.RoleAdmin)
	w.Ask(running, testkit.Question("Which shade?"), "")
	check.Must(client.DispatchReply(ctx, agora.DispatchReplyParams{ID: running.ID, Text: "navy"}))

	check.Must(w.Service.DispatchRenew(ctx, agora.DispatchRenewParams{Fence: running.Fence()}))
	w.Report(running, agora.Event{Type: agora.EventText, Text: "after"})
	check.Must(w.Service.DispatchComplete(ctx, agora.DispatchCompleteParams{Fence: running.Fence(), Outcome: testkit.Answer("done"), DeliveryPayload: agora.Object(`{}`)}))
	ended := check.Must(client.DispatchGet(ctx, agora.DispatchGetParams{ID: running.ID}))
	check.Equal(t, "the live claim", []any{ended.Answer(), ended.Attempt}, []any{"done", 1})

	fresh := send("new")
	check.Equal(t, "the order of claims", []string{w.Claim().ID, w.Claim().ID}, []string{pending.ID, fresh.ID})
	check.Equal(t, "the newest delivery", check.Must(admin.DeliveryList(ctx, agora.DeliveryListParams{})).Deliveries[0].DispatchID, running.ID)
	entries := len(check.Must(admin.AuditList(ctx, agora.Page{})).Entries)
	s.ClientToken("new")
	check.Equal(t, "the newest audit entry", check.Must(admin.AuditList(ctx, agora.Page{})).Entries[0].Seq, int64(entries+1))
}

func TestAHomeMovesToPostgreSQL(t *testing.T) {
	t.Parallel()
	target, m := newTarget(t), proc.NewMachine(t)
	moved := m.With("AGORA_DB=" + target)
	m.Run("agora", "init")
	source := filepath.Join(m.Dir, "configured.db")
	check.OK(t, os.WriteFile(filepath.Join(m.Home, "agora.json"), fmt.Appendf(nil, `{"db": %q}`, source), 0o600))
	server := m.Serve("agora", "start")
	id := proc.RunJSON[agora.Dispatch](m, "agora", "run", "--json", "on SQLite").ID
	server.Kill()

	other := proc.NewMachine(t).With("AGORA_DB=" + target).Serve("agora-store")
	says(t, moved.Start("agora-store", "copy"), 1, "postgres is in use by a server")
	other.Kill()
	done := proc.RunJSON[copied](m, "agora-store", "copy", "--to", target, "--json")
	check.Equal(t, "from and to", []string{done.From, done.To}, []string{source, "postgres:///postgres"})

	moved.Serve("agora", "start")
	check.Equal(t, "old work", m.Run("agora", "follow", id), "on SQLite\n")
	check.Equal(t, "new work", m.Run("agora", "run", "on PostgreSQL"), "on PostgreSQL\n")
	says(t, m.Start("agora", "backup", "saved.db"), 1, "pg_dump")
	check.Equal(t, "the password is in the home", bytes.Contains(check.Must(os.ReadFile(filepath.Join(m.Home, "server.json"))), []byte(password)), false)
}

func TestCopyNamesAMistakeWithoutThePassword(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	url := "postgres://agora:" + password + "@/agora?host=" + m.Dir // where no server listens
	says(t, m.Start("agora-store", "copy"), 2, "in AGORA_DB or with --to")
	says(t, m.Start("agora-store", "copy", url), 2, "takes no arguments")
	says(t, m.Start("agora-store", "copy", "--to", "password="+password), 2, "postgres://USER@HOST/NAME")
	says(t, m.Start("agora-store", "copy", "--to", url+"&bad=%zz"), 1, "must look like")
	says(t, m.Start("agora-store", "copy", "--to", url, "--from", url), 1, "not a SQLite file")
	says(t, m.Start("agora-store", "copy", "--to", url), 1, "there is no such file", "--from")
	m.Serve("agora-store").Kill()
	says(t, m.Start("agora-store", "copy", "--to", url), 1, "connect to postgres:///agora")
}
