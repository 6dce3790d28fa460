package a2a

import (
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Hermes's bridge passes over a JSON-RPC error, in a stream or in place of one,
// so its user would get no answer at all. Every other client needs the error as
// plain JSON, so the bridge is told from them by all that is known of it.

// ignoresErrors reports whether the call is a streaming send such as the bridge
// makes, with a context, platform/chat, that the frames of p can name.
func (c *call) ignoresErrors(p *problem) bool {
	m := c.streamed
	return m != nil && strings.HasPrefix(c.r.UserAgent(), "Python-urllib/") && c.r.Header.Get("Accept") == "" &&
		m.TaskID == "" && strings.Contains(m.ContextID, "/") && p.field != "message.contextId"
}

// addRefusal shows p as the end of a task that failed. No such task is stored.
func (w *frameWriter) addRefusal(m *message, p *problem) {
	j := job{Dispatch: agora.Dispatch{ID: "refused", Request: agora.Request{ContextID: agora.Optional(m.ContextID)}}}
	failed := &agora.Outcome{Status: agora.Failed, Error: agora.Optional(p.message)}
	w.add(place{}, update{ArtifactUpdate: &artifactUpdate{TaskID: j.ID, ContextID: m.ContextID, Artifact: finalArtifacts(failed)[0], LastChunk: true}})
	w.add(place{}, update{StatusUpdate: &statusUpdate{TaskID: j.ID, ContextID: m.ContextID, Status: j.endStatus(failed, 0, 0)}})
}
