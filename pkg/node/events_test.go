package node

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

func TestEventsAreBatchedByBackPressure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks sync.WaitGroup
		defer tasks.Wait()
		sent, acknowledge := make(chan agora.Report), make(chan error)
		defer close(acknowledge)
		queue := &eventQueue{tasks: &tasks, send: func(r agora.Report) error {
			sent <- r
			return <-acknowledge
		}}
		sink := &transcript{queue: queue}
		check := func(got agora.Report, offset int64, events ...agora.Event) {
			t.Helper()
			if diff := cmp.Diff(agora.Report{Offset: offset, Events: events}, got); diff != "" {
				t.Error(diff)
			}
		}

		start := time.Now()
		sink.Emit(runtime.Text("a"))
		check(<-sent, 0, runtime.Text("a"))
		if waited := time.Since(start); waited > time.Millisecond {
			t.Errorf("a lone chunk waited %v", waited)
		}

		call := agora.Event{Type: agora.EventToolCall, Tool: "ls"}
		for _, e := range []agora.Event{runtime.Text("b"), runtime.Text("c"), call, runtime.Text("d")} {
			sink.Emit(e)
			time.Sleep(time.Second)
		}
		acknowledge <- nil
		check(<-sent, 1, runtime.Text("bc"), call, runtime.Text("d"))

		// The result does not wait for the report in flight, and repeats it unchanged.
		sink.Emit(runtime.Text("e"))
		if answer, _ := sink.close(""); answer != "abcde" {
			t.Errorf("answer = %q", answer)
		}
		sink.Emit(runtime.Text("too late"))
		_, unsent := queue.close()
		check(unsent, 1, runtime.Text("bc"), call, runtime.Text("d"), runtime.Text("e"))
	})
}

func TestTranscript(t *testing.T) {
	const block = `<agora-evidence>{}</agora-evidence>`
	for name, tc := range map[string]struct{ streamed, final, live, answer, block string }{
		"TextIsKeptAsItIs":   {streamed: " M a.go\n", live: " M a.go\n", answer: " M a.go\n"},
		"BlockIsCut":         {streamed: "yes\n" + block + "\n", live: "yes\n\n", answer: "yes", block: "{}"},
		"UnterminatedBlock":  {streamed: "a<agora-evidence>{", live: "a<agora-evidence>{", answer: "a<agora-evidence>{"},
		"OnlyAFinalAnswer":   {final: "yes " + block, live: "yes ", answer: "yes", block: "{}"},
		"FinalAnswerWins":    {streamed: "hm. yes", final: "yes " + block, live: "hm. yes", answer: "yes", block: "{}"},
		"BlockOnlyInTheText": {streamed: "hm" + block, final: "yes", live: "hm", answer: "yes", block: "{}"},
		"InvalidUTF8":        {streamed: "a\xffb", live: "a\uFFFDb", answer: "a\uFFFDb"},
	} {
		t.Run(name, func(t *testing.T) {
			// Time stands still here, so any report would be one too many.
			synctest.Test(t, func(t *testing.T) {
				var tasks sync.WaitGroup
				sink := &transcript{queue: &eventQueue{tasks: &tasks, send: func(r agora.Report) error {
					t.Errorf("an agent that answered at once cost a report: %v", r)
					return nil
				}}}
				sink.Emit(runtime.Text(tc.streamed))
				answer, block := sink.close(tc.final)
				var live strings.Builder
				_, unsent := sink.queue.close()
				for _, e := range unsent.Events {
					live.WriteString(e.Text)
				}
				tasks.Wait()
				if live.String() != tc.live || answer != tc.answer || block != tc.block {
					t.Errorf("live %q, answer %q, block %q; want %q, %q, %q", &live, answer, block, tc.live, tc.answer, tc.block)
				}
			})
		})
	}
}

func TestOutputPastTheLimitStopsTheAgent(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	queue := &eventQueue{stop: stop, held: true, size: agora.MaxLogBytes - 100}
	queue.add(runtime.Text("fits"))
	if ctx.Err() != nil {
		t.Fatal(context.Cause(ctx))
	}
	queue.add(runtime.Text(strings.Repeat("x", 100)))
	_, kept := queue.close()
	if cause := context.Cause(ctx); runtime.ReasonOf(cause) != agora.FailOutputLimit || len(kept.Events) != 1 || kept.Events[0].Text != "fits" {
		t.Errorf("stopped by %v, keeping %v", cause, kept.Events)
	}
}

func TestTheClockStandsWhileAnyAskIsOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c clock
		start, expired := time.Now(), make(chan time.Time)
		c.start(10*time.Second, func() { expired <- time.Now() })
		for _, step := range []func(){c.pause, c.pause, c.resume, c.resume} {
			time.Sleep(4 * time.Second)
			step()
		}
		if took := (<-expired).Sub(start); took != 22*time.Second {
			t.Errorf("expired after %v, want its 10s and the 12s that it stood", took)
		}
	})
}
