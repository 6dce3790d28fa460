package a2a

import (
	"cmp"
	"strconv"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// job is a dispatch that was made through A2A, and the message that made it.
type job struct {
	agora.Dispatch
	sent message
	// repliedAt is the event of the message being served, if that was a reply.
	repliedAt int64
}

var states = map[agora.Status]sdk.TaskState{
	agora.Pending:   sdk.TaskStateSubmitted,
	agora.Claimed:   sdk.TaskStateWorking,
	agora.Completed: sdk.TaskStateCompleted,
	agora.Failed:    sdk.TaskStateFailed,
	agora.Cancelled: sdk.TaskStateCanceled,
}

var waitNotes = map[agora.WaitReason]string{
	agora.WaitNodeOffline:   "Waiting for the agent's node to come online.",
	agora.WaitAgentMissing:  "Waiting for a node to be started with the agent.",
	agora.WaitWorkspaceBusy: "Waiting for other work in its workspace to end.",
	agora.WaitContextBusy:   "Waiting for an earlier task of its context to end.",
	agora.WaitNodeFull:      "Waiting for the agent's node to finish other work.",
}

// task returns j as it stands. Its history is one message long at most.
func (j *job) task(historyLength *int) *task {
	t := &task{ID: j.ID, ContextID: string(j.ContextID), Metadata: j.taskMetadata()}
	if historyLength == nil || *historyLength > 0 {
		t.History = []message{j.sent}
	}
	switch at := cmp.Or(j.CompletedAt, j.UpdatedAt); {
	case j.Status.Terminal():
		t.Status, t.Artifacts = j.endStatus(&j.Outcome, j.LastEvent, at), finalArtifacts(&j.Outcome)
	case j.Ask != nil:
		t.Status, t.Artifacts = j.askStatus(j.Ask, at), []artifact{askArtifact(j.Ask)}
	default:
		t.Status = j.status(j.Status, j.note(), j.LastEvent, at)
	}
	return t
}

// taskMetadata returns the message's metadata, with the target that got the work.
func (j *job) taskMetadata() map[string]any {
	metadata := map[string]any{}
	if len(j.sent.Metadata) > 0 {
		var members map[string]jsontext.Value
		_ = agora.DecodeJSON(j.sent.Metadata, &members) // it was decoded as an object before
		for name, value := range members {
			metadata[name] = value
		}
	}
	metadata["runtimeTargetRef"] = j.RuntimeTargetRef
	return metadata
}

// note says why j waits to start, or how far it has come.
func (j *job) note() string {
	switch p := j.LatestProgress; {
	case j.Status == agora.Pending:
		return waitNotes[j.Waiting]
	case j.Status == agora.Claimed && p != nil && p.Attempt == j.Attempt:
		return cmp.Or(string(p.Message), p.Phase)
	default:
		return ""
	}
}

// status returns j's state as of event seq. A note becomes the agent's message.
func (j *job) status(state agora.Status, note string, seq int64, at agora.Time) status {
	s := status{State: string(states[state]), Timestamp: at}
	if note != "" {
		s.Message = &message{
			MessageID: j.ID + "-status-" + strconv.FormatInt(seq, 10),
			ContextID: string(j.ContextID), TaskID: j.ID, Role: roleAgent, Parts: textParts(note),
		}
	}
	return s
}

// endStatus returns the last status of work that ended with o.
func (j *job) endStatus(o *agora.Outcome, seq int64, at agora.Time) status {
	s := j.status(o.Status, reason(o), seq, at)
	if s.Message != nil && o.Failure != nil {
		s.Message.Metadata = agora.ObjectOf(map[string]any{"failure": o.Failure})
	}
	return s
}

// askStatus returns the status of j while it waits for a.
func (j *job) askStatus(a *agora.Ask, at agora.Time) status {
	s := j.status(agora.Claimed, a.Prompt(), 0, at)
	s.State = string(sdk.TaskStateInputRequired)
	s.Message.MessageID, s.Message.Metadata = a.ID, agora.ObjectOf(map[string]any{"ask": a})
	return s
}

// askArtifact repeats an open ask for clients that never show a status message.
func askArtifact(a *agora.Ask) artifact {
	return artifact{ArtifactID: "question", Name: "Question", Parts: textParts(a.Prompt())}
}

// reason says why work ended without an answer or without hearing a steer, or returns "".
func reason(o *agora.Outcome) string {
	switch o.Status {
	case agora.Failed:
		text := cmp.Or(string(o.Error), "The agent failed and gave no reason.")
		// The remedy for an agent's own error only points back at the error.
		if f := o.Failure; f != nil && f.Reason != agora.FailAgentError && f.Remedy != "" {
			text += "\n\n" + f.Remedy
		}
		return text
	case agora.Cancelled:
		return string(o.Error)
	default:
		return o.UnheardNotice()
	}
}

// finalArtifacts starts with the answer or, because some clients never show a
// status message, the reason for a failure.
func finalArtifacts(o *agora.Outcome) []artifact {
	if o.Status == agora.Failed {
		return []artifact{{ArtifactID: "error", Name: "Error", Parts: textParts(reason(o))}}
	}
	if o.Status != agora.Completed {
		return nil
	}
	answer, e := o.Answer(), o.ResultEnvelope
	all := []artifact{{ArtifactID: "result", Name: "Result", Parts: textParts(answer)}}
	if e == nil {
		all[0].Metadata = &support{Result: o.Result}
		return all
	}
	all[0].Metadata = &support{Claims: e.Claims, Evidence: e.Evidence, Confidence: e.Confidence, Usage: e.Usage, Truncated: e.Truncated}
	// Hermes would pass over a blank answer and show the evidence in its place.
	if len(e.Claims)+len(e.Evidence) > 0 && strings.TrimSpace(answer) != "" {
		all = append(all, evidenceArtifact(e))
	}
	return all
}

// evidenceArtifact holds the claims and evidence as data, then a file for each
// piece of evidence that has a URL. It has no text, which could pass for the answer.
func evidenceArtifact(e *agora.Envelope) artifact {
	parts := []part{dataPart(support{Claims: e.Claims, Evidence: e.Evidence})}
	for _, v := range e.Evidence {
		if isAbsoluteURL(v.URI) {
			parts = append(parts, part{URL: &v.URI, partLabels: partLabels{Metadata: agora.ObjectOf(map[string]string{"evidenceId": v.ID})}})
		}
	}
	return artifact{ArtifactID: "evidence", Name: "Evidence", Parts: parts}
}

func dataPart(v any) part {
	return part{Data: new(jsontext.Value(agora.ObjectOf(v))), partLabels: partLabels{MediaType: mediaJSON}}
}
