package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// runReport is all that the parts of a run's result are cut from.
type runReport struct {
	RunState
	findings string
	// outlined says that the run itself is too long for one part, and has been cut down.
	outlined bool
}

func newRunReport(env Env, r RunState) runReport {
	report := runReport{RunState: r, findings: runFindings(r.Run, env.Width)}
	if env.inParts() && len(agora.ObjectOf(r.Run)) > env.partBytes() {
		report.Run, report.outlined = outline(r.Run), true
	}
	return report
}

// endedReport returns, through env's cache, the report of a run that the caller can see has ended.
func (r RunRef) endedReport(ctx context.Context, env Env) (report runReport, ok bool) {
	brief, err := env.Store.RunGet(ctx, agora.RunGetParams{ID: r.RunID, Brief: true})
	if err != nil || !brief.Status.Terminal() {
		return report, false
	}
	key := fmt.Sprintln(brief.ID, brief.Version, int64(brief.CompletedAt), env.Width, env.partBytes())
	report, err = cached(env.Cache, key, func() (runReport, error) {
		run, err := RunRef{brief.ID}.get(ctx, env.Store)
		return newRunReport(env, RunState{Run: run}), err
	})
	return report, err == nil
}

// describeRun is the result for one run. A tool or a command gets the stretch of
// its findings that starts at offset.
func describeRun(env Env, r RunState, offset int) Result[RunState] {
	return newRunReport(env, r).describe(env, offset)
}

func (report runReport) describe(env Env, offset int) Result[RunState] {
	r, findings, id := report.RunState, report.findings, cell(report.ID)
	var next []string
	if env.inParts() {
		start, end := env.part(findings, offset)
		part := findings[start:end]
		if len(part) < len(findings) {
			next = append(next, fmt.Sprintf("This is bytes %d to %d of the findings' %d.", start, end, len(findings)))
		}
		if end < len(findings) {
			next = append(next, env.Surface.say(
				fmt.Sprintf("Read on with `%s run-status --offset %d %s`.", env.command, end, id),
				fmt.Sprintf(`To read on, call %s with action "run_status", run_id %q and offset %d.`, ToolName, id, end),
			))
		}
		if findings = part; start > 0 && part != "" {
			findings = "\nFindings, continued:\n" + indented(part, 2)
		}
		if r, next = fitAsks(r, env.partBytes()/2, next); report.outlined {
			r.Report = part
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
