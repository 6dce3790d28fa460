package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// awaitRun describes a run once it has ended, a member has asked something, or
// the deadline has passed. An approval that was already pending ends the wait only
// if the run is new, since waiting is all that the caller can do. It outlasts
// outages, and its errors name the run.
func awaitRun(ctx context.Context, env Env, run agora.Run, deadline time.Time, isNew bool, offset int) (Result[RunState], error) {
	r := readRunState(ctx, env.Store, run)
	if !time.Now().Before(deadline) {
		return describeRun(env, r, offset), nil
	}
	known := map[string]bool{}
	for _, ask := range r.Asks() {
		known[ask.ID] = !isNew && !ask.ForCaller()
	}
	waiting, stop := context.WithDeadline(ctx, deadline)
	defer stop()
	var lost error
	r, err := WatchRun(waiting, env.Store, r, func(r RunState, outage error) bool {
		if lost = outage; env.Progress != nil && outage != nil {
			env.Progress(cell(r.ID) + ": reconnecting to the server")
		} else if env.Progress != nil {
			env.Progress(cell(r.ID) + ": " + r.Summary())
		}
		return !slices.ContainsFunc(r.Asks(), func(ask *agora.Ask) bool { return !known[ask.ID] })
	})
	if !r.Status.Terminal() && lost == nil {
		// What was watched is in brief, and will do if the whole cannot be had.
		if whole, err := env.Store.RunGet(ctx, agora.RunGetParams{ID: r.ID}); err == nil {
			r = r.with(whole)
		}
	}
	res := describeRun(env, r, offset)
	switch {
	case err != nil && waiting.Err() == nil:
		return res, advise(err, fmt.Sprintf("%s is stored, and was not cancelled.", cell(r.ID)))
	case lost != nil:
		return result(res.Data, strings.TrimSuffix(res.Text, "\n\n"+res.Next),
			"This is the last known state: "+Sanitize(agora.Public(lost).Message)+"\n"+res.Next), nil
	default:
		return res, nil
	}
}

// describeRun is the result for one run. A tool or a command gets the stretch of
// its findings that starts at offset.
func describeRun(env Env, r RunState, offset int) Result[RunState] {
	findings, id := runFindings(r.Run, env.Width), cell(r.ID)
	var next []string
	if env.Surface == Tool || env.command != "" {
		size := cmp.Or(env.AnswerBytes, AnswerWindow)
		start := len(agora.Clip(findings, offset))
		part := agora.Clip(findings[start:], size)
		if len(part) < len(findings) {
			next = append(next, fmt.Sprintf("This is bytes %d to %d of the findings' %d.", start, start+len(part), len(findings)))
		}
		if end := start + len(part); end < len(findings) {
			next = append(next, env.Surface.say(
				fmt.Sprintf("Read on with `%s run-status --offset %d %s`.", env.command, end, id),
				fmt.Sprintf(`To read on, call %s with action "run_status", run_id %q and offset %d.`, ToolName, id, end),
			))
		}
		if findings = part; start > 0 && part != "" {
			findings = "\nFindings, continued:\n" + indented(part, 2)
		}
		r, next = fitAsks(r, size/2, next)
		if len(agora.ObjectOf(r.Run)) > size {
			r.Run, r.Report = outline(r.Run), part
		}
	}
	for _, m := range r.Members {
		if ask := r.Live[m.ID].Ask; ask != nil {
			next = append(next, MemberName(m)+": "+askAdvice(env, m.DispatchID, ask, ""))
		}
	}
	if !r.Status.Terminal() {
		next = append(next, "The run has not ended yet. "+env.Surface.say(
			"Get its report with "+env.suggest("coordination show --follow "+id, "run-status --wait 600 "+id)+".",
			fmt.Sprintf(`To get its report, call %s with action "run_status", run_id %q and wait_seconds 600. Do not start it again.`, ToolName, id),
		))
	}
	res := result(r, runText(r, findings), strings.Join(next, "\n"))
	res.Failed = r.Status == agora.RunFailed
	return res
}

// fitAsks empties the asks that do not fit in room, and adds where to read them to notes.
func fitAsks(r RunState, room int, notes []string) (RunState, []string) {
	r = r.with(r.Run)
	for _, m := range r.Members {
		live := r.Live[m.ID]
		if live.Ask == nil {
			continue
		}
		if room -= live.Ask.Size(); room < 0 {
			live.Ask = new(*live.Ask)
			live.Ask.Inquiry = agora.Inquiry{}
			r.Live[m.ID] = live
			notes = append(notes, fmt.Sprintf("What %s asks is too long to show here; `agora follow %s` shows it whole.", MemberName(m), cell(m.DispatchID)))
		}
	}
	return r, notes
}

// outline returns r without the parts that can be long.
func outline(r agora.Run) agora.Run {
	r.Prompt, r.Metadata, r.Members = agora.Clip(r.Prompt, agora.BriefPromptBytes), nil, slices.Clone(r.Members)
	for i, m := range r.Members {
		r.Members[i].ResultEnvelope, r.Members[i].Error = nil, agora.Optional(agora.Clip(string(m.Error), maxCellBytes))
	}
	if s := r.Synthesis; s != nil {
		r.Synthesis = &agora.Synthesis{Verified: s.Verified, UnverifiedReason: s.UnverifiedReason, InformationGain: s.InformationGain}
	}
	return r
}
