package action

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// DispatchText describes d in full, safely for a terminal.
func DispatchText(d agora.Dispatch) string { return dispatchText(d, nil) }

func dispatchText(d agora.Dispatch, ledger []agora.Progress) string {
	var s sheet
	s.field("Dispatch", cell(d.ID))
	s.field("Status", state(d))
	s.field("Target", cell(d.RuntimeTargetRef))
	s.field("Pool", cell(d.Pool))
	s.field("Workspace", cell(d.WorkspaceAlias))
	s.field("Context", cell(d.ContextID))
	s.field("Session", cell(d.SessionID))
	if d.Attempt > 0 {
		s.field("Attempt", fmt.Sprintf("%d of %d", d.Attempt, cmp.Or(d.MaxAttempts, agora.DefaultMaxAttempts)))
	}
	if d.Status != agora.Completed && len(ledger) == 0 {
		s.field("Progress", currentProgress(d))
	}
	envelope := cmp.Or(d.ResultEnvelope, &agora.Envelope{})
	s.field("Usage", usage(envelope.Usage))
	if c := envelope.Confidence; c != nil {
		s.field("Confidence", fmt.Sprintf("%.2f", *c))
	}
	failure := cmp.Or(d.Failure, &agora.Failure{})
	s.field("Failure", cell(failure.Reason))
	s.section("Progress", ledgerText(ledger))
	s.section(errorTitle(d.Status), Sanitize(string(d.Error)))
	s.section("Remedy", Sanitize(failure.Remedy))
	if d.Ask != nil && d.Ask.Size() > 0 {
		s.section("The agent asks", Sanitize(d.Ask.Prompt()))
	}
	answer := Sanitize(d.Answer())
	if d.Status == agora.Completed && strings.TrimSpace(answer) == "" {
		answer = "(empty)"
	}
	s.section("Not heard", d.UnheardNotice())
	s.section("Answer", answer)
	s.findings(envelope)
	return s.text()
}

// findingsText describes d to a reader who has had the whole answer.
func findingsText(d agora.Dispatch) string {
	var s sheet
	s.field("Dispatch", cell(d.ID))
	s.field("Status", state(d))
	s.findings(d.ResultEnvelope)
	return s.text()
}

func (s *sheet) findings(envelope *agora.Envelope) {
	s.section("Claims", bullets(envelope.Claims, claim))
	s.section("Evidence", bullets(envelope.Evidence, evidence))
}

// Summary says in one safe line how d stands, and why if it waits.
func Summary(d agora.Dispatch) string {
	if note := currentProgress(d); note != "" && d.Status == agora.Claimed && d.Waiting == "" {
		return state(d) + ", " + note
	}
	return state(d)
}

// Activity says in one safe line what e shows the agent doing, or returns "".
func Activity(e agora.Event) string {
	switch {
	case e.Type == agora.EventStarted && e.Attempt > 1:
		return fmt.Sprintf("started again, attempt %d", e.Attempt)
	case e.Type == agora.EventStarted, e.Type == agora.EventResumed:
		return "running"
	case e.Type == agora.EventRequeued:
		return "waiting to be run again: " + cell(e.Reason)
	case e.Type == agora.EventProgress && e.Progress != nil:
		return progress(*e.Progress)
	case e.Opens() && e.Ask.Kind == agora.AskQuestion:
		return "waiting for an answer"
	case e.Opens():
		return "waiting for approval"
	case e.Type == agora.EventSettled && e.Ask != nil:
		return Settlement(*e.Ask)
	case e.Type == agora.EventThinking:
		return "thinking"
	case e.Type == agora.EventToolCall:
		return "using " + cmp.Or(cell(e.Tool), "a tool")
	case e.Type == agora.EventText:
		return "writing the answer"
	default:
		return ""
	}
}

// poolWaits words the reasons for which work waits for a pool and no one node.
var poolWaits = map[agora.WaitReason]string{
	agora.WaitNodeOffline:  "every node of %s is offline; the work starts when one is back",
	agora.WaitNodeFull:     "every node of %s is full; the work starts when one has room",
	agora.WaitAgentMissing: "no node has an agent for %s; the work starts when one does",
}

func state(d agora.Dispatch) string {
	switch {
	case d.Waiting == agora.WaitNeedsAnswer:
		return "claimed (the agent waits for an answer)"
	case d.Waiting == agora.WaitNeedsApproval:
		return "claimed (the agent waits for a tool call to be approved)"
	case d.Status == agora.Claimed && d.Waiting == "":
		return "claimed (running)"
	case d.Waiting == agora.WaitWorkspaceBusy:
		return "pending (its workspace takes one job at a time, and is in use)"
	case d.NodeID == "" && poolWaits[d.Waiting] != "":
		return "pending (" + fmt.Sprintf(poolWaits[d.Waiting], cell(d.Pool)) + ")"
	case d.Waiting == agora.WaitNodeOffline:
		return fmt.Sprintf("pending (node %s is offline; the work starts when it is back)", cell(d.NodeID))
	case d.Waiting == agora.WaitNodeFull:
		return fmt.Sprintf("pending (node %s is full; the work starts when it has room)", cell(d.NodeID))
	case d.Waiting == agora.WaitAgentMissing:
		return fmt.Sprintf("pending (node %s was started without this agent; start it again with the --agent that it had)", cell(d.NodeID))
	case d.Waiting == agora.WaitContextBusy:
		return "pending (earlier work of its context has yet to end)"
	case d.Waiting != "":
		return fmt.Sprintf("%s (%s)", cell(d.Status), cell(d.Waiting))
	default:
		return cell(d.Status)
	}
}

func errorTitle(status agora.Status) string {
	if status == agora.Cancelled {
		return "Reason"
	}
	return "Error"
}

// currentProgress leaves out what an earlier attempt reported.
func currentProgress(d agora.Dispatch) string {
	if p := d.LatestProgress; p != nil && p.Attempt == d.Attempt {
		return progress(p.ProgressNote)
	}
	return ""
}

// ledgerText shows the newest entries, and their attempts if there was more than one.
func ledgerText(ledger []agora.Progress) string {
	var heading string
	if left := len(ledger) - toolRows; left > 0 {
		heading, ledger = fmt.Sprintf("(%d earlier entries are left out)\n", left), ledger[left:]
	}
	return heading + bullets(ledger, func(p agora.Progress) string {
		if ledger[len(ledger)-1].Attempt > 1 {
			return fmt.Sprintf("attempt %d: %s", p.Attempt, progress(p.ProgressNote))
		}
		return progress(p.ProgressNote)
	})
}

func progress(n agora.ProgressNote) string {
	text := cell(n.Phase)
	if n.Percent != nil {
		text += fmt.Sprintf(" %.0f%%", *n.Percent)
	}
	if message := cell(n.Message); message != "" {
		text += ": " + message
	}
	return text
}

// usage lists what is known; unknown is not zero.
func usage(u *agora.Usage) string {
	if u == nil {
		return ""
	}
	var known []string
	count := func(n *int64, unit string) {
		if n != nil {
			known = append(known, fmt.Sprintf("%d %s", *n, unit))
		}
	}
	if u.DurationMS != nil {
		known = append(known, (time.Duration(*u.DurationMS) * time.Millisecond).String())
	}
	count(u.InputTokens, "input tokens")
	count(u.OutputTokens, "output tokens")
	count(u.TotalTokens, "tokens in all")
	count(u.ToolCalls, "tool calls")
	if u.CostUSD != nil {
		known = append(known, fmt.Sprintf("$%.4f", *u.CostUSD))
	}
	return strings.Join(known, ", ")
}

func claim(c agora.Claim) string {
	text := c.ID + ": " + c.Statement
	if len(c.EvidenceIDs) > 0 {
		text += " [" + strings.Join(c.EvidenceIDs, ", ") + "]"
	}
	if c.Confidence != nil {
		text += fmt.Sprintf(" (confidence %.2f)", *c.Confidence)
	}
	return text
}

func evidence(e agora.Evidence) string {
	text := fmt.Sprintf("%s (%s): %s %s", e.ID, e.Kind, e.Label, e.URI)
	if e.LineStart > 0 {
		text += fmt.Sprintf(" line %d", e.LineStart)
	}
	if e.LineStart > 0 && e.LineEnd > e.LineStart {
		text += fmt.Sprintf("-%d", e.LineEnd)
	}
	if e.Revision != "" {
		text += " at " + e.Revision
	}
	return text + " " + e.ContentHash
}

func bullets[T any](items []T, text func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + line(text(item), agora.MaxAnswerBytes)
	}
	return strings.Join(lines, "\n")
}

// sheet lays out labelled values and titled blocks, and skips empty ones.
type sheet struct{ strings.Builder }

func (s *sheet) field(label, value string) {
	if value != "" {
		fmt.Fprintf(s, "%-11s %s\n", label+":", value)
	}
}

func (s *sheet) section(title, body string) {
	if body = strings.TrimRight(body, "\n"); body != "" {
		fmt.Fprintf(s, "\n%s:\n%s\n", title, body)
	}
}

func (s *sheet) text() string { return strings.Trim(s.String(), "\n") }
