package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// GovernedOutline is the structured part of a gac tool's reply about a task. The
// long texts are only in the reply's text, which comes in parts.
type GovernedOutline struct {
	ID         string               `json:"task_id"`
	Name       string               `json:"name,omitzero"`
	Mode       agora.Mode           `json:"mode"`
	Status     agora.GovernedStatus `json:"status"`
	Due        string               `json:"due,omitzero"` // an [agora.Due.Kind]
	Steps      []StepOutline        `json:"nodes,omitempty"`
	ConsentID  string               `json:"consent_id,omitzero"` // while the user has not decided
	DesignID   string               `json:"design_id,omitzero"`
	Branch     string               `json:"branch,omitzero"`
	ProposalID string               `json:"proposal_id,omitzero"`
	URL        string               `json:"url"`
	// Task is what was read.
	Task agora.GovernedTask `json:"-"`
}

// StepOutline is one step of a [GovernedOutline].
type StepOutline struct {
	ID      string           `json:"id"`
	Role    agora.StepRole   `json:"role"`
	Status  agora.StepStatus `json:"status"`
	Attempt int              `json:"attempt"`
}

func outlineOf(t agora.GovernedTask) GovernedOutline {
	o := GovernedOutline{ID: t.ID, Name: t.Name, Mode: t.Mode, Status: t.Status, Branch: t.Branch, ProposalID: t.ProposalID, URL: t.URL, Task: t}
	if t.Due != nil {
		o.Due = t.Due.Kind
	}
	if awaitsUser(t) {
		o.ConsentID = t.Consent.ID
	}
	if t.Design != nil {
		o.DesignID = t.Design.ID
	}
	for _, s := range t.Steps {
		o.Steps = append(o.Steps, StepOutline{s.ID, s.Role, s.Status, s.Attempt})
	}
	return o
}

// quoted sets off text that an agent or a test wrote, so that it cannot pass for
// the lines around it.
func quoted(text string) string { return indented(strings.TrimSpace(Sanitize(text)), 4) }

func asIs(s string) string { return s }

func governedSheet(t agora.GovernedTask) *sheet {
	s := new(sheet)
	s.field("Task", cell(t.ID))
	s.field("Name", cell(t.Name))
	s.field("Status", governedState(t))
	return s
}

func governedState(t agora.GovernedTask) string {
	if t.Due == nil {
		return cell(t.Status)
	}
	return fmt.Sprintf("%s (%s)", cell(t.Status), cell(t.Due.Kind))
}

// maxNoteBytes is the room for each step's error, and for each entry of a list, in a task's status.
const maxNoteBytes = 1 << 10

func governedText(t agora.GovernedTask) string {
	s := governedSheet(t)
	s.field("Mode", cell(t.Mode))
	s.field("Project", fmt.Sprintf("%s, in %s on node %s", cell(t.ProjectID), cell(t.Root), cell(t.NodeID)))
	s.field("Page", cell(t.URL))
	rows := [][]string{{"NODE", "ROLE", "STATUS", "ATTEMPT", "NOTE"}}
	var problems, strays []string
	for _, step := range t.Steps {
		rows = append(rows, []string{step.ID, string(step.Role), string(step.Status), fmt.Sprint(step.Attempt), line(cmp.Or(step.Waiting, step.Summary), 160)})
		if step.Error != "" {
			problems = append(problems, step.ID+": "+step.Error)
		}
		if len(step.MainChanges) > 0 {
			strays = append(strays, "during "+step.ID+": "+agora.Some(step.MainChanges))
		}
	}
	s.section("Steps", Table(rows))
	s.section("Errors", someBullets(problems))
	s.section("Changed in the project itself", someBullets(strays))
	s.section("Notices", someBullets(t.Notices))
	if t.Verification != nil {
		s.section("Criteria", criteriaSummary(t.Coverage))
	}
	if t.Due != nil {
		if t.Due.Kind == agora.DueRepair {
			s.section("Blockers", someBullets(t.Blockers))
		}
		s.section("Due", quoted(agora.Clip(t.Due.Text, 4*maxNoteBytes)))
	}
	return s.text()
}

func someBullets(all []string) string {
	text := bullets(all[:min(len(all), maxListed)], func(s string) string { return line(s, maxNoteBytes) })
	if more := len(all) - maxListed; more > 0 {
		text += fmt.Sprintf("\nand %d more", more)
	}
	return text
}

func criteriaSummary(coverage []agora.Coverage) string {
	var met, gaps []string
	for _, c := range coverage {
		if c.Met {
			met = append(met, c.ID)
		} else {
			gaps = append(gaps, c.ID+" is not met: "+c.Gap)
		}
	}
	if len(met) > 0 {
		gaps = append([]string{"met: " + strings.Join(met, ", ")}, gaps...)
	}
	return someBullets(gaps)
}

func governedActivity(t agora.GovernedTask) string {
	if awaitsUser(t) {
		return "waiting for the user to confirm the requirement at " + cell(t.Consent.URL)
	}
	var running []string
	for _, step := range t.Steps {
		if step.Status == agora.StepRunning {
			running = append(running, cell(step.ID))
		}
	}
	if len(running) == 0 {
		return "waiting"
	}
	return "running " + agora.Some(running)
}

func governedTable(tasks []agora.GovernedTask) string {
	rows := [][]string{{"ID", "NAME", "STATUS", "MODE", "PROJECT", "CREATED", "REQUIREMENT"}}
	for _, t := range tasks {
		rows = append(rows, []string{t.ID, t.Name, governedState(t), string(t.Mode), t.ProjectID, age(t.CreatedAt), line(t.Requirement.Text, maxPromptBytes)})
	}
	return Table(rows)
}

func taskCall(t agora.GovernedTask, action string) string {
	return fmt.Sprintf("%s with action %q and task_id %q", GacTask, action, cell(t.ID))
}

func governedAdvice(ctx context.Context, env Env, t agora.GovernedTask) string {
	switch {
	case t.Status == agora.GovernedCompleted:
		return mergeAdvice(ctx, env, t)
	case t.Status == agora.GovernedCancelled:
		return "The task was cancelled, and nothing was merged." + env.Surface.say("", ` To try again, call `+GacProject+` with action "begin".`)
	case awaitsUser(t):
		return env.Surface.say("Confirm the requirement at "+cell(t.Consent.URL),
			"No step runs until the requirement is confirmed. "+linkAdvice(t.Consent)+" Then wait: call "+taskCall(t, "advance")+".")
	case env.Surface != Tool:
		return ""
	case t.Due == nil:
		return "It runs by itself. To wait until a decision is due, call " + taskCall(t, "advance") + "."
	}
	switch t.Due.Kind {
	case agora.DueRequirement:
		return "The user did not confirm the requirement. " + userComment(t.Consent) + "Call " + taskCall(t, "revise") + `, with requirement and acceptance_criteria; or "cancel".`
	case agora.DueDesign:
		return "Read the design: call " + taskCall(t, "design") + "."
	case agora.DueComplete:
		return "Check that this is what the user wanted (" + GacEvidence + `, and action "review"). Then call ` + taskCall(t, "complete") + "."
	default:
		return "See " + GacEvidence + ` and action "review". Then call ` + taskCall(t, "reopen") +
			`, with the node_id to do again and a reason that says what to fix; or "revise" or "cancel".`
	}
}

func mergeAdvice(ctx context.Context, env Env, t agora.GovernedTask) string {
	var s sheet
	s.field("Branch", cell(t.Branch))
	s.field("Proposal", cell(t.ProposalURL))
	then := "`agora merge execute " + cell(t.ProposalID) + "` is run where the project is"
	if env.Seat.Merges {
		then = "Agora merges it"
	}
	then += ". Unrelated uncommitted changes are kept."
	var advice string
	switch m, err := env.Store.MergeGet(ctx, agora.IDParams{ID: t.ProposalID}); {
	case errors.Is(err, agora.ErrNotFound):
		advice = "The proposal is no longer stored; git shows whether the branch was merged."
	case err != nil:
		advice = "The proposal could not be read just now; that page shows whether it has been merged."
	case m.Status == agora.MergeProposed:
		advice = "To merge it, an admin approves the proposal on that page, and then " + then
	case m.Status == agora.MergeApproved && m.Error != "":
		advice = "The merge is approved, but the last try failed: " + line(string(m.Error), maxNoteBytes) + "\nOnce that is put right, " + then
	case m.Status == agora.MergeApproved:
		advice = "An admin has approved the merge. Next, " + then
	case m.Status == agora.MergeMerging:
		advice = "It is being merged now."
	case m.Status == agora.MergeMerged:
		advice = "It has been merged as " + cell(m.MergeCommit) + "."
	case m.Status == agora.MergeRejected:
		advice = cell(m.ApprovedBy) + " rejected the merge: " + line(string(m.DecisionReason), maxNoteBytes) + "\nNothing was merged. Another try takes a new task."
	default:
		advice = "It cannot be merged: " + line(string(m.Error), maxNoteBytes) + "\nAnother try takes a new task."
	}
	return s.String() + advice + env.Surface.say("", " Tell the user so.")
}
