package action

import (
	"cmp"
	"fmt"

	"github.com/agora/agora/pkg/agora"
)

// AnswerWindow is how many bytes of an answer one call of the tool returns. A
// whole one could overflow a model's context, or its client's buffer.
const AnswerWindow = 48 << 10

// window returns d with only the size bytes of its answer that start at offset,
// and says how to read on if that is not all. The copies of long text go too.
func window(d agora.Dispatch, offset, size int) (agora.Dispatch, string) {
	d.Prompt = agora.Clip(d.Prompt, size)
	answer := d.Answer()
	if offset == 0 && len(answer) <= size {
		return d, ""
	}
	start := len(agora.Clip(answer, offset))
	envelope := *cmp.Or(d.ResultEnvelope, &agora.Envelope{Schema: agora.EnvelopeSchema})
	envelope.Answer = agora.Clip(answer[start:], size)
	d.ResultEnvelope, d.Result, d.Prompt = &envelope, nil, agora.Clip(d.Prompt, agora.BriefPromptBytes)

	end := start + len(envelope.Answer)
	next := fmt.Sprintf("This is bytes %d to %d of the answer's %d.", start, end, len(answer))
	if end < len(answer) {
		next += fmt.Sprintf(` To read on, call %s with action "dispatch_status", dispatch_id %q and offset %d.`, ToolName, cell(d.ID), end)
	}
	return d, next
}
