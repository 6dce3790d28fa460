package hub_test

import (
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

// These tests are the behaviour suite of agora.Service: each runs on the hub
// itself and through REST, on both databases.
func TestMain(m *testing.M) { goleak.VerifyTestMain(postgres.Tests{M: m}) }

const longWait = 25_000

func create(t *testing.T, s agora.Service, request agora.Request) (agora.Dispatch, error) {
	return s.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: request})
}

func send(t *testing.T, s agora.Service, prompt string) agora.Dispatch {
	return check.Must(create(t, s, agora.Request{Prompt: prompt}))
}

func get(t *testing.T, s agora.Service, id string) agora.Dispatch {
	return check.Must(s.DispatchGet(t.Context(), agora.DispatchGetParams{ID: id}))
}

func text(s string) agora.Event { return agora.Event{Type: agora.EventText, Text: s} }

// logOf returns the events of a dispatch that has ended, and checks their numbers.
func logOf(t *testing.T, s agora.Service, id string, after int64) []agora.Event {
	t.Helper()
	var all []agora.Event
	for events, err := range s.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: id, After: after}) {
		all = append(all, check.Must(events, err)...)
	}
	for i, e := range all {
		if e.Seq != after+int64(i)+1 {
			t.Errorf("event %d after %d has number %d", i, after, e.Seq)
		}
	}
	return all
}

// story is a log in short: text events as their text, others as <type>.
func story(events []agora.Event) string {
	var b strings.Builder
	for _, e := range events {
		if e.Type == agora.EventText {
			b.WriteString(e.Text)
		} else {
			b.WriteString("<" + string(e.Type) + ">")
		}
	}
	return b.String()
}

// async runs f and returns a function that waits for its result.
func async[T any](f func() (T, error)) func() (T, error) {
	var v T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		v, err = f()
	}()
	return func() (T, error) {
		<-done
		return v, err
	}
}

func ids(dispatches []agora.Dispatch) []string {
	var out []string
	for _, d := range dispatches {
		out = append(out, d.ID)
	}
	return out
}

// eachDatabase is for what the transport does not change.
func eachDatabase(t *testing.T, test func(*testing.T, *testkit.Store)) {
	t.Run("SQLite", func(t *testing.T) { test(t, testkit.StartStore(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, testkit.StartStore(t, testkit.OnPostgres(t))) })
}
