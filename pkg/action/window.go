package action

import (
	"cmp"
	"fmt"

	"github.com/agora/agora/pkg/agora"
)

// AnswerWindow is how many bytes of an answer the tool or a [Command] returns at
// once. A whole one could overflow a model's context, or its client's buffer.
const AnswerWindow = 48 << 10

// window returns d with only the stretch of its answer that starts at offset,
// and says how to read on if that is not all. The copies of long text go too.
func window(env Env, d agora.Dispatch, offset int) (agora.Dispatch, string) {
	size := cmp.Or(env.AnswerBytes, AnswerWindow)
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
		next += env.Surface.say(
			fmt.Sprintf(" Read on with `%s dispatch-status --offset %d %s`.", env.command, end, cell(d.ID)),
			fmt.Sprintf(` To read on, call %s with action "dispatch_status", dispatch_id %q and offset %d.`, ToolName, cell(d.ID), end),
		)
	}
	return d, next
}
