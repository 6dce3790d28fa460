package a2a

import (
	"bytes"

	"github.com/agora/agora/pkg/agora"
)

// bodies returns the notification for each way that j can end: its last status,
// whose message is the answer or the reason.
func (p *pushConfig) bodies(j *job) agora.PushBodies {
	// A status holds no text for a time, so this one stands in until it is encoded.
	const standIn agora.Time = 1
	timestamp := func(value any) []byte { return append([]byte(`"timestamp":`), agora.ObjectOf(value)...) }
	body := func(end agora.Status) agora.Object {
		last := &statusUpdate{TaskID: j.ID, ContextID: string(j.ContextID), Status: j.status(end, agora.PushText, 0, standIn)}
		last.Status.Message.MessageID = j.ID + "-push"
		var notification any = update{StatusUpdate: last}
		if p.form != nil {
			notification = p.form(last)
		}
		return bytes.Replace(agora.ObjectOf(notification), timestamp(standIn), timestamp(agora.PushTime), 1)
	}
	return agora.PushBodies{Completed: body(agora.Completed), Failed: body(agora.Failed), Cancelled: body(agora.Cancelled)}
}
