package a2a

import (
	"context"
	"strconv"

	"github.com/agora/agora/pkg/agora"
)

// feed is one reader's stream: a snapshot of the task, then its log as updates.
//
// The frames depend only on the snapshot and the log, and each one's id is a
// [place]. So any server can resume a stream: it reads the log from the start
// again, and leaves out the frames that the reader has seen.
type feed struct {
	caller        *caller
	job           *job
	snapshot      snapshot
	historyLength *int
	// seen is where a resumed stream goes on from. It is nil in a new one.
	seen *place
	// stop is nil for a subscriber, who stays while the task waits for input.
	stop *interruption

	out *frameWriter
	// hasText says that the reader holds text of the current attempt.
	hasText bool
	asks    openAsks
}

// run writes the stream to the task's end or its interruption, with one flush per batch of events.
// It returns the problem that cut the stream short, unless the reader has gone.
func (f *feed) run(ctx context.Context, out *frameWriter) *problem {
	f.out = out
	if f.seen == nil {
		f.seen = &place{snapshot: f.snapshot}
		out.add(*f.seen, update{Task: f.job.task(f.historyLength)})
	}
	// An idle stream should not pin a long prompt.
	f.job.Prompt, f.job.Metadata, f.job.sent, f.job.Outcome = "", nil, message{}, agora.Outcome{}
	if !out.flush() {
		return f.cutShort(ctx, out.err)
	}
	for events, err := range agora.Follow(ctx, f.caller.store, agora.DispatchFollowParams{ID: f.job.ID}, f.caller.logIfInternal) {
		if err != nil {
			return f.cutShort(ctx, err)
		}
		for i := 0; i < len(events) && !f.interrupted(); i++ {
			f.add(events[i:])
		}
		if !out.flush() || f.interrupted() {
			return f.cutShort(ctx, out.err)
		}
	}
	return nil
}

func (f *feed) interrupted() bool { return f.stop != nil && f.stop.reached }

func (f *feed) cutShort(ctx context.Context, err error) *problem {
	if err == nil {
		return nil
	}
	return f.caller.explain(ctx, err).whileWatching(f.job.ID)
}

// add sends the frames of the first of events.
func (f *feed) add(events []agora.Event) {
	e := &events[0]
	// A reply's stream starts at the reply, which may leave another ask open.
	atReply := e.Seq == f.job.repliedAt
	if changed := f.asks.track(e); atReply || (changed && e.Seq > f.snapshot.lastEvent && !stopsAttempt(events)) {
		f.addAsk(e)
		return
	}
	// The snapshot stands for all that came before it, except the answer so far.
	if e.Seq <= f.snapshot.lastEvent && (e.Type != agora.EventText || e.Attempt != f.snapshot.attempt) {
		return
	}
	switch e.Type {
	case agora.EventText:
		f.addText(e)
	case agora.EventStarted:
		if f.hasText {
			f.send(f.within(e, 1), f.textUpdate("", false))
			f.hasText = false
		}
		fallthrough
	case agora.EventResumed:
		f.addStatus(e, f.job.status(agora.Claimed, "", e.Seq, e.At))
	case agora.EventRequeued:
		f.addStatus(e, f.job.status(agora.Pending, e.Reason, e.Seq, e.At))
	case agora.EventFinished:
		for i, a := range finalArtifacts(e.Outcome) {
			// Hermes's bridge looks for the answer in the last chunk.
			f.send(f.within(e, i+1), f.artifactUpdate(artifactUpdate{Artifact: a, LastChunk: i == 0}))
		}
		f.addStatus(e, f.job.endStatus(e.Outcome, e.Seq, e.At))
	case agora.EventThinking, agora.EventToolCall, agora.EventToolResult, agora.EventTurnStart, agora.EventTurnEnd:
		f.send(f.after(e), f.artifactUpdate(artifactUpdate{Artifact: activityArtifact(e)}))
	}
}

// mostFrames returns the most frames that add gives for e.
func mostFrames(e *agora.Event) int {
	switch e.Type {
	case agora.EventStarted, agora.EventAsked, agora.EventSettled:
		return 2
	case agora.EventFinished:
		return len(finalArtifacts(e.Outcome)) + 1
	default:
		return 1
	}
}

// after returns the place after e's last frame.
func (f *feed) after(e *agora.Event) place { return place{event: e.Seq, snapshot: f.snapshot} }

// within returns the place after some of e's frames, but not all.
func (f *feed) within(e *agora.Event, frames int) place {
	return place{event: e.Seq - 1, frames: frames, snapshot: f.snapshot}
}

// send adds a frame, unless the reader has it.
func (f *feed) send(id place, u update) {
	if id.isAfter(*f.seen) {
		f.out.add(id, u)
	}
}

func (f *feed) addText(e *agora.Event) {
	switch id := f.after(e); {
	case !id.isAfter(*f.seen):
	case f.hasText:
		f.out.addChunk(id, e.Text, f.textUpdate)
	default:
		f.out.add(id, f.textUpdate(e.Text, false))
	}
	f.hasText = true
}

func (f *feed) addStatus(e *agora.Event, s status) {
	f.send(f.after(e), update{StatusUpdate: &statusUpdate{
		TaskID: f.job.ID, ContextID: string(f.job.ContextID), Status: s, interrupts: f.interrupted(),
	}})
}

func (f *feed) textUpdate(text string, appended bool) update {
	return f.artifactUpdate(artifactUpdate{
		Artifact: artifact{ArtifactID: "stream-text", Name: "StreamText", Parts: textParts(text)},
		Append:   appended,
	})
}

func (f *feed) artifactUpdate(u artifactUpdate) update {
	u.TaskID, u.ContextID = f.job.ID, string(f.job.ContextID)
	return update{ArtifactUpdate: &u}
}

// activity is dsh-a2a-server's descriptor of what an agent does beside
// answering, with the call's id and its error flag added.
type activity struct {
	Kind      agora.EventType `json:"kind"`
	Turn      int             `json:"turn,omitzero"`
	Step      int             `json:"step,omitzero"`
	Name      string          `json:"name,omitzero"`
	CallID    string          `json:"callId,omitzero"`
	Arguments string          `json:"arguments,omitzero"`
	Text      string          `json:"text,omitzero"`
	IsError   bool            `json:"isError,omitzero"`
	Reason    string          `json:"reason,omitzero"`
}

func activityArtifact(e *agora.Event) artifact {
	a := activity{Kind: e.Type, Turn: e.Turn, Step: e.Step, Name: e.Tool, CallID: e.CallID, IsError: e.IsError, Reason: e.Reason}
	if e.Type == agora.EventToolCall {
		a.Arguments = e.Text
	} else {
		a.Text = e.Text
	}
	return artifact{
		ArtifactID: "event-" + strconv.FormatInt(e.Seq, 10),
		Name:       "StreamEvent",
		Parts:      []part{dataPart(a)},
	}
}
