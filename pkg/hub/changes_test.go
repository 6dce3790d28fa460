package hub_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// reader keeps a cursor in the change feed.
type reader struct {
	t *testing.T
	s agora.Service
	agora.ChangesParams
}

func (r *reader) next(waitMS int) []agora.Topic {
	r.WaitMS = waitMS
	changes := check.Must(r.s.Changes(r.t.Context(), r.ChangesParams))
	r.After = changes.Cursor
	return changes.Topics
}

func (r *reader) want(what, topics string) {
	r.t.Helper()
	check.Equal(r.t, what, fmt.Sprint(r.next(0)), "["+topics+"]")
}

func TestChangesSayWhatToFetchAgain(t *testing.T) {
	const all, clients = "asks credentials deliveries dispatches govern merges nodes runs tasks", "asks dispatches govern merges nodes runs tasks"
	s := testkit.StartStore(t)
	w, owner := s.Worker("n"), s.Client("owner")
	admin, other := &reader{t: t, s: s.Admin()}, &reader{t: t, s: s.Client("other")}
	s.Advance(0) // records the use of tokens, which is next due in a minute
	admin.want("with no cursor", all)
	other.want("a client with no cursor", clients)
	admin.want("while idle", "")

	s.Client("third")
	admin.want("after a token was issued", "credentials")
	other.want("a client, after a token was issued", "")
	check.Must(owner.TaskCreate(t.Context(), agora.TaskCreateParams{Title: "t"}))
	admin.want("after a task was made", "tasks")
	other.want("a client, after another's task was made", clients)

	held := async(func() ([]agora.Topic, error) { return admin.next(longWait), nil })
	send(t, owner, "p")
	check.Equal(t, "a held request", fmt.Sprint(check.Must(held())), "[dispatches nodes]")
	d := w.Claim()
	s.Advance(time.Second)
	check.OK(t, s.Server.Sample(t.Context()))
	admin.next(0)
	other.next(0)
	admin.DispatchID, admin.Event, other.DispatchID = d.ID, d.LastEvent, d.ID
	held = async(func() ([]agora.Topic, error) { return admin.next(longWait), nil })
	w.Report(d, text("a"))
	check.Equal(t, "after an agent's text", fmt.Sprint(check.Must(held())), "[log]")
	other.want("a client that names another's log", "")

	admin.DispatchID = ""
	s.Advance(100 * time.Second)
	admin.want("after a node went stale", "credentials dispatches nodes")
	s.Stop()
	s.Start()
	admin.want("after a restart", all)
	admin.After = strings.Repeat("x.1_", 1000)
	admin.want("with a made-up cursor", all)
	check.Equal(t, "the cursor stays short", len(admin.After) < 100, true)
}

func TestChangesCrossServers(t *testing.T) {
	a := testkit.StartStore(t, testkit.OnPostgres(t))
	b := a.Replica()
	r := &reader{t: t, s: a.Admin()}
	r.next(0)
	onA := r.After
	r.s = b.Admin()
	check.Equal(t, "topics on a server that is new to the reader", len(r.next(0)), 9)
	check.Equal(t, "the cursor keeps its place on the first server", strings.Contains(r.After, onA), true)
	check.Must(a.Admin().TaskCreate(t.Context(), agora.TaskCreateParams{Title: "t"}))
	check.Equal(t, "told of the other server's task", slices.Contains(r.next(longWait), agora.TopicTasks), true)
	r.s = a.Admin()
	check.Equal(t, "told again by the first", slices.Contains(r.next(0), agora.TopicTasks), true)
}

func TestLogPages(t *testing.T) {
	s := testkit.StartStore(t)
	w, owner := s.Worker("n"), s.Client("owner")
	send(t, owner, "p")
	d := w.Claim()
	read := func(who agora.Service, after int64, limit int) (agora.LogPage, error) {
		return who.DispatchLog(t.Context(), agora.DispatchLogParams{DispatchFollowParams: agora.DispatchFollowParams{ID: d.ID, After: after}, Limit: limit})
	}
	check.Equal(t, "at the end of a live log", string(agora.ObjectOf(check.Must(read(owner, 1, 0)))), `{"events":[],"last_event":1,"ended":false}`)
	for range 3 {
		w.Report(d, slices.Repeat([]agora.Event{text(strings.Repeat("x", 8000))}, 100)...)
	}
	w.Complete(d, "answer")

	var page agora.LogPage
	var after int64
	pages := 0
	for ; !page.Ended; pages++ {
		page = check.Must(read(owner, after, 0))
		check.Equal(t, "the page is bounded", len(agora.ObjectOf(page)) < agora.LogPageBytes+agora.MaxEventBytes, true)
		for _, e := range page.Events {
			after++
			check.Equal(t, "seq", e.Seq, after)
		}
	}
	check.Equal(t, "pages", pages, 3)
	check.Equal(t, "events", after, page.LastEvent)
	check.Equal(t, "the answer", page.Events[len(page.Events)-1].Outcome.Answer(), "answer")
	page = check.Must(read(owner, 150, 2))
	check.Equal(t, "a window", fmt.Sprint(len(page.Events), page.Events[0].Seq, page.Ended), "2 151 false")
	check.Fails(t, check.Err(read(s.Client("other"), 0, 0)), agora.ErrNotFound)
	check.Fails(t, check.Err(read(owner, after+1, 0)), agora.ErrInvalid, "after")
}
