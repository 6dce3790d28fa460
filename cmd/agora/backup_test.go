//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// keepBusy runs dispatches from several callers until the server dies. Its
// result returns those that have been answered so far.
func keepBusy(t *testing.T, store agora.Service) (answered func() []agora.Dispatch) {
	var callers sync.WaitGroup
	var mu sync.Mutex
	var all []agora.Dispatch
	for caller := range 4 {
		callers.Go(func() {
			for n := 0; ; n++ {
				request := agora.Request{Prompt: fmt.Sprint("job ", caller, "/", n)}
				d, err := store.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: request, WaitMS: 20_000})
				if err != nil || d.Status != agora.Completed {
					return
				}
				mu.Lock()
				all = append(all, d)
				mu.Unlock()
			}
		})
	}
	t.Cleanup(callers.Wait)
	return func() []agora.Dispatch {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(all)
	}
}

// checkHistory checks that every dispatch ends with its own answer and a whole log, and returns them by id.
func checkHistory(t *testing.T, store agora.Service) map[string]agora.Dispatch {
	t.Helper()
	all := map[string]agora.Dispatch{}
	for page := (agora.Page{}); ; {
		list, err := store.DispatchList(t.Context(), agora.DispatchListParams{Page: page})
		check.OK(t, err)
		for _, d := range list.Dispatches {
			log := logOf(t, store, d.ID)
			last := log[len(log)-1]
			check.Equal(t, "events, results and the answer", []any{len(log), count(log, agora.EventFinished), last.Outcome.Answer()}, []any{int(last.Seq), 1, d.Prompt})
			all[d.ID] = d
		}
		if page.Cursor = string(list.NextCursor); page.Cursor == "" {
			return all
		}
	}
}

func TestABackupUnderLoadRestoresAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	db := filepath.Join(m.Dir, "elsewhere", "my.db")
	server := m.Serve("agora", "start", "--db", db)
	token := clientToken(m, "load")
	answered := keepBusy(t, rest(t, server.URL, token))
	check.Eventually(t, "work is answered", func() bool { return len(answered()) > 100 })

	before := answered()
	check.Contains(t, m.Run("agora", "backup", "saved.db"), db)
	check.Equal(t, "the backup's mode", mode(t, filepath.Join(m.Dir, "saved.db")), 0o600)
	during := len(answered())
	check.Eventually(t, "the load goes on", func() bool { return len(answered()) > during+10 })
	after := detach(m, "after the backup")
	m.Run("agora", "tokens", "revoke", "load")
	check.Contains(t, m.Start("agora", "restore", "saved.db").Exits(1).Stderr.String(), "in use by a server", "agora restore saved.db --db "+db)
	server.Kill()
	if len(read(t, db+"-wal")) == 0 {
		t.Fatal("the killed server left no log")
	}

	kept := proc.RunJSON[map[string]string](m, "agora", "restore", "saved.db", "--db", db, "--json")["kept"]
	server = m.Serve("agora", "start", "--db", db)
	check.Fails(t, check.Err(rest(t, server.URL, token).Whoami(t.Context(), agora.None{})), agora.ErrBadToken, "revoked")
	restored := checkHistory(t, rest(t, server.URL, clientToken(m, "load")))
	for _, d := range before {
		check.Equal(t, "an acknowledged dispatch", restored[d.ID], d)
	}
	m.Start("agora", "follow", after).Exits(1)
	server.Kill()

	m.Serve("agora", "start", "--db", kept)
	check.Equal(t, "work in the store that was replaced", m.Run("agora", "follow", after), "after the backup\n")
}

func TestABackupKeepsAsksUsersAndSessions(t *testing.T) {
	t.Parallel()
	ctx, m, s := t.Context(), proc.NewMachine(t), testkit.StartStore(t)
	w := s.Worker("box")
	_, err := s.Admin().DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "x"}})
	check.OK(t, err)
	ask := w.Ask(w.Claim(), testkit.Permission("bash", `{"command":"ls"}`), "")
	s.AddUser(agora.RoleAdmin)
	session := testkit.SignIn(t, s.URL, agora.RoleAdmin)
	m.Run("agora", "backup", "saved.db", "--db", s.Settings.DB)
	s.Stop()

	s.Settings.DB = filepath.Join(m.Dir, "restored.db")
	m.Run("agora", "restore", "saved.db", "--db", s.Settings.DB)
	s.Start()
	decided, err := session.AskDecide(ctx, agora.AskDecideParams{ID: ask.ID, Verdict: agora.Allow})
	check.OK(t, err)
	check.Equal(t, "the ask", []any{decided.Status, decided.Call}, []any{agora.AskAllowed, ask.Call})
	testkit.SignIn(t, s.URL, agora.RoleAdmin)
}

func TestABackupThatRunsOutOfSpaceLeavesNothing(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	m.Serve("agora", "start")
	m.Run("agora", "run", strings.Repeat("long ", 20_000))
	stderr := m.Start("sh", "-c", "ulimit -f 100; exec agora backup saved.db").Exits(1).Stderr.String()
	check.Contains(t, stderr, "No backup was made")
	left, err := os.ReadDir(m.Dir)
	check.OK(t, err)
	check.Equal(t, "files left", len(left), 0)
}
