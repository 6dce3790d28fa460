package action

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// AnswerWindow is how many bytes of an answer the tool or a [Command] returns at
// once. A whole one could overflow a model's context, or its client's buffer.
const AnswerWindow = 48 << 10

// copyBytes is the most room given to a field that repeats what the reader has,
// such as its own prompt.
const copyBytes = 2 << 10

// toolRows is the most entries of a list that one result shows a model.
const toolRows = 50

// ReadOn is the input of an action whose result may come in parts.
type ReadOn struct {
	Offset int `json:"offset,omitzero" jsonschema:"minimum=0" jsonschema_description:"Where to go on in a long answer or list, as the last result said."`
}

func (in ReadOn) check() error {
	if in.Offset < 0 {
		return agora.Invalidf("offset", "must not be negative")
	}
	return nil
}

// inParts reports whether the reader gets a long result in parts.
func (env Env) inParts() bool { return env.Surface == Tool || env.command != "" }

func (env Env) partBytes() int { return cmp.Or(env.AnswerBytes, AnswerWindow) }

// part returns the bounds of the part of text that starts at offset.
func (env Env) part(text string, offset int) (start, end int) {
	start = len(agora.Clip(text, offset))
	return start, start + len(agora.Clip(text[start:], env.partBytes()))
}

// envelopeOf returns a copy of d's envelope, or one with the answer of a worker that sent none.
func envelopeOf(d agora.Dispatch) agora.Envelope {
	if d.ResultEnvelope != nil {
		return *d.ResultEnvelope
	}
	return agora.Envelope{Schema: agora.EnvelopeSchema, Answer: d.Answer()}
}

// window returns d with only the stretch of its result that starts at offset,
// and says how to read on if that is not all. Offsets count the answer's bytes,
// and then the findings: the claims and the evidence.
func window(env Env, d agora.Dispatch, offset int) (agora.Dispatch, string) {
	size, envelope := env.partBytes(), envelopeOf(d)
	answer := envelope.Answer
	start, end := env.part(answer, offset)
	envelope.Answer = answer[start:end]

	findings := len(envelope.Claims) + len(envelope.Evidence)
	first, last := min(max(offset-len(answer), 0), findings), 0
	if end == len(answer) {
		last = fitFindings(envelope, first, size/2)
	}
	claims := len(envelope.Claims)
	envelope.Claims = envelope.Claims[min(first, claims):min(last, claims)]
	envelope.Evidence = envelope.Evidence[max(first-claims, 0):max(last-claims, 0)]

	var notes []string
	if end-start < len(answer) && first == 0 {
		notes = append(notes, fmt.Sprintf("This is bytes %d to %d of the answer's %d.", start, end, len(answer)))
	}
	if last > first && last-first < findings {
		notes = append(notes, fmt.Sprintf("These are items %d to %d of %d claims and pieces of evidence.", first+1, last, findings))
	}
	if next := end + last; next < len(answer)+findings {
		notes = append(notes, env.Surface.say(
			fmt.Sprintf("Read on with `%s dispatch-status --offset %d %s`.", env.command, next, cell(d.ID)),
			fmt.Sprintf(`To read on, call %s with action "dispatch_status", dispatch_id %q and offset %d.`, ToolName, cell(d.ID), next),
		))
	}
	if d.Ask != nil && d.Ask.Size() > size {
		d.Ask = new(*d.Ask)
		d.Ask.Inquiry = agora.Inquiry{}
		notes = append(notes, fmt.Sprintf("What it asks is too long to show here; `agora follow %s` shows it whole.", cell(d.ID)))
	}
	if len(d.Prompt) > copyBytes {
		d.Prompt = agora.Clip(d.Prompt, agora.BriefPromptBytes)
	}
	if len(d.Metadata) > copyBytes {
		d.Metadata = nil
	}
	if p := d.LatestProgress; p != nil && len(p.Details) > copyBytes {
		d.LatestProgress = new(*p)
		d.LatestProgress.Details = nil
	}
	if offset > 0 || len(notes) > 0 || len(d.Result) > copyBytes {
		d.ResultEnvelope, d.Result = &envelope, nil
	}
	return d, strings.Join(notes, " ")
}

// fitFindings returns where the findings from first on have filled room. It
// takes at least one, so that a reader always advances.
func fitFindings(e agora.Envelope, first, room int) (last int) {
	for last = first; last < len(e.Claims)+len(e.Evidence); last++ {
		if last < len(e.Claims) {
			room -= len(agora.ObjectOf(e.Claims[last]))
		} else {
			room -= len(agora.ObjectOf(e.Evidence[last-len(e.Claims)]))
		}
		if room < 0 && last > first {
			break
		}
	}
	return last
}

// listWindow returns the entries from offset on. The tool gets those that fit,
// at least one, and is told how to read on.
func listWindow[T any](env Env, all []T, offset int) ([]T, string) {
	rest, room := all[min(offset, len(all)):], env.partBytes()
	if env.Surface != Tool {
		return rest, ""
	}
	for i, entry := range rest {
		if room -= len(agora.ObjectOf(entry)); i == toolRows || (room < 0 && i > 0) {
			return rest[:i], fmt.Sprintf("There are %d later entries. Repeat with offset %d.", len(rest)-i, offset+i)
		}
	}
	return rest, ""
}
