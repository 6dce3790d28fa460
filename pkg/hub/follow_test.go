package hub_test

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestRetriedReportsAreHarmless(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		send(t, s.Admin(), "p")
		d := w.Claim()
		report := func(offset int64, events ...agora.Event) (agora.Reported, error) {
			return w.Service.DispatchReport(t.Context(), agora.DispatchReportParams{Fence: d.Fence(), Report: agora.Report{Offset: offset, Events: events}})
		}
		check.Equal(t, "count", check.Must(report(0, text("a"), text("b"))).Count, 2)
		check.Equal(t, "a repeat", check.Must(report(0, text("a"))).Count, 2)
		check.Equal(t, "an overlap", check.Must(report(1, text("b"), text("c"))).Count, 3)
		check.Fails(t, check.Err(report(9, text("z"))), agora.ErrInvalid, "offset")
		check.Fails(t, check.Err(report(3, agora.Event{Type: agora.EventFinished})), agora.ErrInvalid, "events.0")
		check.Must(w.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{
			Fence: d.Fence(), Outcome: testkit.Answer("abcd"), Report: agora.Report{Offset: 2, Events: []agora.Event{text("c"), text("d")}},
		}))

		all := logOf(t, s.Admin(), d.ID, 0)
		check.Equal(t, "log", story(all), "<started>abcd<finished>")
		for after := range len(all) + 1 {
			check.Equal(t, fmt.Sprint("after ", after), story(logOf(t, s.Admin(), d.ID, int64(after))), story(all[after:]))
		}
		for _, err := range s.Admin().DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: d.ID, After: 99}) {
			check.Fails(t, err, agora.ErrInvalid, "after")
		}
	})
}

func TestReadersAgreeWhileOneStalls(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, admin := s.Worker("n"), s.Admin()
		send(t, admin, "p")
		d := w.Claim()
		next, stop := iter.Pull2(admin.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: d.ID}))
		defer stop()
		stalled, _, _ := next()
		stalled = slices.Clone(stalled)

		var readers []func() ([]agora.Event, error)
		for range 5 {
			readers = append(readers, async(func() ([]agora.Event, error) { return logOf(t, admin, d.ID, 0), nil }))
		}
		want := "<started>"
		for i := range 100 {
			chunk := fmt.Sprint(i, strings.Repeat("x", 10_000))
			w.Report(d, text(chunk), text("\n"))
			want += chunk + "\n"
		}
		w.Complete(d, "done")
		for _, reader := range readers {
			check.Equal(t, "a live reader", story(check.Must(reader())) == want+"<finished>", true)
		}
		for events, err, more := next(); more; events, err, more = next() {
			stalled = append(stalled, check.Must(events, err)...)
		}
		check.Equal(t, "the stalled reader", string(check.Must(agora.EncodeJSON(stalled))) == string(check.Must(agora.EncodeJSON(check.Must(readers[0]())))), true)
	})
}

func TestFollowRidesOutARestart(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, client := s.Worker("n"), s.Client("c")
		send(t, client, "p")
		d := w.Claim()
		w.Report(d, text("before"))
		var all []agora.Event
		restart := func(error) {
			s.Start()
			w.Report(d, text(" after"))
			w.Complete(d, "before after")
		}
		for events, err := range agora.Follow(t.Context(), client, agora.DispatchFollowParams{ID: d.ID}, restart) {
			if all = append(all, check.Must(events, err)...); len(all) == 2 {
				s.Stop()
			}
		}
		check.Equal(t, "log", story(all), "<started>before after<finished>")
	})
}

func TestLogIsCappedButTheResultIsNot(t *testing.T) {
	s := testkit.StartStore(t)
	w := s.Worker("n")
	send(t, s.Admin(), "p")
	d := w.Claim()
	s.Stop() // to leave the log 2 MiB of room
	db := check.Must(store.Open(t.Context(), s.Settings.DB, nil))
	err := db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(store.SQL(`UPDATE dispatches SET reported_bytes = ?`), agora.MaxLogBytes-2<<20)
		return nil
	})
	if err = errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	s.Start()
	report := agora.Report{Events: slices.Repeat([]agora.Event{text(strings.Repeat("x", agora.MaxEventBytes))}, 15)}
	for ; err == nil; report.Offset += 15 {
		_, err = w.Service.DispatchReport(t.Context(), agora.DispatchReportParams{Fence: d.Fence(), Report: report})
	}
	check.Fails(t, err, agora.ErrTooLarge, "256 MiB")
	check.Equal(t, "events stored", get(t, s.Admin(), d.ID).LastEvent, 1+2*15)
	report.Offset -= 15
	done := check.Must(w.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: testkit.Answer("kept"), Report: report}))
	check.Equal(t, "answer", done.Answer(), "kept")
}
