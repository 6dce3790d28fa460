package a2a_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// open starts a stream and claims its work.
func (f *fixture) open(messageID string) (reply, agora.Dispatch) {
	f.t.Helper()
	stream := f.call("SendStreamingMessage", send(messageID))
	stream.expect("task SUBMITTED")
	d := f.worker.Claim()
	stream.expect("WORKING")
	return stream, d
}

// requeued returns the frame for the latest attempt that d lost.
func (f *fixture) requeued(d agora.Dispatch, after int64) string {
	f.t.Helper()
	for events, err := range f.store.Admin().DispatchFollow(f.t.Context(), agora.DispatchFollowParams{ID: d.ID, After: after}) {
		check.OK(f.t, err)
		for _, e := range events {
			if e.Type == agora.EventRequeued {
				return "SUBMITTED " + e.Reason
			}
		}
	}
	f.t.Fatal("the dispatch was not requeued")
	return ""
}

func TestStreamSequence(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		stream := f.call("SendStreamingMessage", send("m1"))
		frames := stream.expect("task SUBMITTED")
		check.Is(t, frames[0].data.Get("result.task.history.0.parts").Raw, `[{"text":"hello"}]`)
		d := f.worker.Claim()
		frames = append(frames, stream.expect("WORKING")...)

		// Each frame is read before the next event exists, so none is held back.
		for _, step := range []struct {
			event agora.Event
			want  string
		}{
			{agora.Event{Type: agora.EventTurnStart, Turn: 1}, `StreamEvent = {"kind":"turn_start","turn":1}`},
			{agora.Event{Type: agora.EventThinking, Turn: 1, Step: 1, Text: "hm"}, `StreamEvent = {"kind":"thinking","turn":1,"step":1,"text":"hm"}`},
			{text("Look"), `StreamText = "Look"`},
			{text("ing\n\"text\":\"\""), `StreamText += "ing\n\"text\":\"\""`},
			{agora.Event{Type: agora.EventToolCall, Tool: "bash", CallID: "c1", Text: `{"cmd":"ls"}`},
				`StreamEvent = {"kind":"tool_call","name":"bash","callId":"c1","arguments":"{\"cmd\":\"ls\"}"}`},
			{agora.Event{Type: agora.EventToolResult, Tool: "bash", CallID: "c1", Text: "no", IsError: true},
				`StreamEvent = {"kind":"tool_result","name":"bash","callId":"c1","text":"no","isError":true}`},
			{text(strings.Repeat("long ", 1000)), `StreamText += "` + strings.Repeat("long ", 1000) + `"`},
			{text("."), `StreamText += "."`},
			{agora.Event{Type: agora.EventTurnEnd, Turn: 1, Reason: "completed"}, `StreamEvent = {"kind":"turn_end","turn":1,"reason":"completed"}`},
		} {
			f.worker.Report(d, step.event)
			frames = append(frames, stream.expect(step.want)...)
		}
		f.worker.Complete(d, "Found.")
		frames = append(frames, stream.expect(`Result = "Found." last`, "COMPLETED", end)...)

		var ids []string
		for _, frame := range frames {
			ids = append(ids, frame.id)
		}
		check.Is(t, strings.Join(ids, ","), "0,1,2,3,4,5,6,7,8,9,10,10.1,11")
		check.Is(t, f.dispatches()[0].LastEvent, 11)
		ofTask := `{"artifactUpdate":{"taskId":"` + d.ID + `","contextId":"context-m1",`
		check.Is(t, frames[2].data.Get("result").Raw, ofTask+
			`"artifact":{"artifactId":"event-2","name":"StreamEvent","parts":[{"data":{"kind":"turn_start","turn":1},"mediaType":"application/json"}]}}}`)
		check.Is(t, frames[9].data.Get("result").Raw, ofTask+
			`"artifact":{"artifactId":"stream-text","name":"StreamText","parts":[{"text":"."}]},"append":true}}`)
		check.Is(t, f.onTask("GetTask", d.ID).result().Get("artifacts.#.name").Raw, `["Result"]`)

		replay := f.call("SendStreamingMessage", send("m1"))
		for _, want := range frames {
			got, _ := replay.next()
			check.Is(t, got.id+got.data.Raw, want.id+want.data.Raw)
		}
		replay.expect(end)
	})
}

func TestStreamEndings(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		stream, d := f.open("fails")
		f.worker.Fail(d, "exit status 3")
		stream.expect(`Error = "exit status 3" last`, "FAILED exit status 3", end)

		stream, d = f.open("is silent")
		f.worker.Complete(d, "")
		stream.expect(`Result = "" last`, "COMPLETED", end)

		stream, d = f.open("is cancelled")
		f.onTask("CancelTask", d.ID).result()
		stream.expect("CANCELED cancelled by caller", end)
	})
}

func TestRetryReplacesTheTextEvenWithNothing(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		stream, d := f.open("m1")
		for _, word := range []string{"first", "second"} {
			f.worker.Report(d, text(word), text(" try"))
			stream.expect(`StreamText = "`+word+`"`, `StreamText += " try"`)
			f.worker.Restart()
			stream.expect(f.requeued(d, d.LastEvent))
			d = f.worker.Claim()
			stream.expect(`StreamText = ""`, "WORKING")
		}
		f.worker.Complete(d, "third")
		stream.expect(`Result = "third" last`, "COMPLETED", end)
	})
}

func TestSubscribeSendsOnlyTheCurrentAttemptsText(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		id := f.submit("m1").Get("id").Str
		f.worker.Report(f.worker.Claim(), text("lost"))
		f.worker.Restart()
		between := f.onTask("SubscribeToTask", id)
		between.expect("task SUBMITTED", `StreamText = "lost"`)

		d := f.worker.Claim()
		f.worker.Report(d, text("a"), agora.Event{Type: agora.EventThinking, Text: "hm"}, text("b"))
		between.expect(`StreamText = ""`, "WORKING", `StreamText = "a"`)
		between.hangUp()

		late := f.onTask("SubscribeToTask", id)
		late.expect("task WORKING", `StreamText = "a"`, `StreamText += "b"`)
		f.worker.Report(d, text("c"))
		f.worker.Complete(d, "abc")
		late.expect(`StreamText += "c"`, `Result = "abc" last`, "COMPLETED", end)

		f.onTask("SubscribeToTask", id).refused(200, -32004, "GetTask")
	})
}

func TestSubscribersJoiningMidStreamMissNothing(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		id := f.submit("m1").Get("id").Str
		d := f.worker.Claim()
		var want []string
		for i := range 200 {
			want = append(want, fmt.Sprintf(`StreamText += "%d"`, i))
		}
		want[0] = `StreamText = "0"`

		written := make(chan struct{})
		go func() {
			defer close(written)
			for i := range want {
				f.worker.Report(d, text(strconv.Itoa(i)))
			}
		}()
		var streams []reply
		for range 20 {
			streams = append(streams, f.onTask("SubscribeToTask", id))
		}
		<-written
		f.worker.Complete(d, "done")
		for _, stream := range streams {
			stream.expect("task WORKING")
			stream.expect(want...)
			stream.expect(`Result = "done" last`, "COMPLETED", end)
		}
	})
}
