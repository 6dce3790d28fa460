package a2a

import (
	"bytes"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
)

// bodies returns the notification for each way that j can end or be interrupted:
// a status whose message is the answer, the reason or what is asked.
func (p *pushConfig) bodies(j *job) agora.PushBodies {
	// A status holds no text for a time, so this one stands in until it is encoded.
	const standIn agora.Time = 1
	timestamp := func(value any) []byte { return append([]byte(`"timestamp":`), agora.ObjectOf(value)...) }
	body := func(state sdk.TaskState, messageID string) agora.Object {
		last := &statusUpdate{TaskID: j.ID, ContextID: string(j.ContextID), Status: j.status(agora.Claimed, agora.PushText, 0, standIn)}
		last.Status.State, last.Status.Message.MessageID = string(state), messageID
		var notification any = update{StatusUpdate: last}
		if p.form != nil {
			notification = p.form(last)
		}
		return bytes.Replace(agora.ObjectOf(notification), timestamp(standIn), timestamp(agora.PushTime), 1)
	}
	ended := func(end agora.Status) agora.Object { return body(states[end], j.ID+"-push") }
	return agora.PushBodies{
		Completed: ended(agora.Completed), Failed: ended(agora.Failed), Cancelled: ended(agora.Cancelled),
		Asked: body(sdk.TaskStateInputRequired, agora.PushAskID),
	}
}
