package govern

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/scope"
)

// gate says why a pending step cannot start, leases aside, or returns "".
func (t *task) gate(s *agora.TaskStep) string {
	open := slices.DeleteFunc(slices.Clone(s.DependsOn), func(id string) bool { return t.step(id).Status == agora.StepCompleted })
	switch {
	case !t.confirmed():
		return "waits for the user to confirm the requirement"
	case len(open) > 0:
		return "waits for " + listed(open)
	case building(s) && !t.approved():
		return "waits for the design to be approved"
	case s.Role == agora.RolePublish && !t.Closing:
		return "waits for the decision to complete"
	}
	return ""
}

// inputsTo returns the builders whose work a step starts from, each after those that it
// started from itself. Designers get none, and test builders only each other's.
func (t *task) inputsTo(s *agora.TaskStep) (inputs []*agora.TaskStep) {
	var add func(*agora.TaskStep)
	add = func(builder *agora.TaskStep) {
		if !slices.Contains(inputs, builder) {
			for _, id := range t.book(builder).Inputs {
				add(t.step(id))
			}
			inputs = append(inputs, builder)
		}
	}
	before := t.ancestors(s)
	for _, builder := range t.stepsWhere(building) {
		visible := builder.Status == agora.StepCompleted && (s.Role != agora.RoleTestBuilder || builder.Role == agora.RoleTestBuilder)
		// Of two that share paths, the later must build on the earlier, or they could not be merged.
		if visible && (before[builder.ID] || t.scopeOf(s).Overlaps(t.scopeOf(builder))) {
			add(builder)
		}
	}
	return inputs
}

// ancestors has the id of each step that s depends on, however indirectly.
func (t *task) ancestors(s *agora.TaskStep) map[string]bool {
	found := map[string]bool{}
	for _, step := range slices.Backward(t.Steps) {
		if step.ID == s.ID || found[step.ID] {
			for _, id := range step.DependsOn {
				found[id] = true
			}
		}
	}
	return found
}

// scopeOf parses a step's write scope once, since each is compared with every other.
func (t *task) scopeOf(s *agora.TaskStep) scope.Scope {
	if t.scopes == nil {
		t.scopes = map[string]scope.Scope{}
	}
	if _, parsed := t.scopes[s.ID]; !parsed {
		t.scopes[s.ID], _ = scope.Parse(s.WriteScope) // it has been checked
	}
	return t.scopes[s.ID]
}

// limitsOf leaves a test run to the project's timeout, which bounds each of its commands.
func (t *task) limitsOf(s *agora.TaskStep) agora.Limits {
	if s.Role == agora.RoleTestRun {
		return agora.Limits{}
	}
	return agora.Limits{MaxSeconds: t.StepSeconds}
}

// request returns the dispatch for a step's next attempt.
func (t *task) request(s *agora.TaskStep) agora.Request {
	step := &agora.Step{TaskID: t.ID, ID: s.ID, Role: s.Role, Root: t.Root, ProjectHash: t.ProjectHash, Base: t.Base, WriteScope: s.WriteScope}
	if step.Tools, step.Strict = t.toolsOf(s.Role); s.Role.HasAgent() {
		step.Route = t.project.Route(s.Role)
	}
	for _, builder := range t.inputsTo(s) {
		if len(builder.ChangedPaths) == 0 {
			continue
		}
		if step.Changes = append(step.Changes, builder.Commit); s.Role == agora.RoleTestRun && builder.Role == agora.RoleTestBuilder {
			step.TestChanges = append(step.TestChanges, builder.Commit)
		}
	}
	if judging(s) {
		step.Tree = t.Verification.Tree
	}
	switch s.Role {
	case agora.RoleTestRun:
		step.Cases = t.Plan.Cases
	case agora.RolePublish:
		step.Branch, step.Message = t.branchName(), t.commitMessage()
	default:
	}
	b := t.book(s)
	feedback := b.Brief
	if b.Kept != nil && len(step.Changes) == 0 {
		step.Changes = []string{b.Kept.Commit}
		feedback += "\n\nThe folder has this step's earlier work, to go on from."
	}
	if b.Objection != "" {
		feedback += "\n\nAn earlier attempt found this; see whether it still holds: " + b.Objection
	}
	if b.Fault != "" {
		feedback += "\n\nThe last attempt failed, and nothing of it was kept: " + b.Fault
	}
	return agora.Request{
		RuntimeTargetRef: agora.TargetRef(t.NodeID, s.Agent), Prompt: stepPrompt(&t.GovernedTask, s, t.project, strings.TrimSpace(feedback)),
		Limits: t.limitsOf(s), Step: step,
	}
}

// branchName has the tree in it, so that work which changes after a publication that
// was cut short does not meet that branch.
func (t *task) branchName() string {
	const short = 8
	return "agora/" + agora.Clip(t.ID, len(agora.GovernedIDPrefix)+short) + "-" + agora.Clip(t.Verification.Tree, short)
}

func (t *task) commitMessage() string {
	const subjectBytes = 72
	subject, _, _ := strings.Cut(strings.TrimSpace(t.Requirement.Text), "\n")
	lines := []string{agora.Clip(subject, subjectBytes), ""}
	for _, c := range t.Requirement.Criteria {
		lines = append(lines, c.ID+": "+c.Text)
	}
	return strings.Join(append(lines, "", "Governed-Task: "+t.ID, ""), "\n")
}

// begin notes that a step's next attempt has been dispatched.
func (t *task) begin(s *agora.TaskStep, d agora.Dispatch) {
	b := t.book(s)
	if b.Inputs = idsOf(t.inputsTo(s)); b.Kept != nil && !slices.Contains(d.Step.Changes, b.Kept.Commit) {
		b.Kept = nil
	}
	s.Status, s.Waiting, s.Attempt, s.DispatchID = agora.StepRunning, "", s.Attempt+1, d.ID
	s.Model = t.modelOf(s)
	t.record("node-dispatched", details{"node_id": s.ID, "role": s.Role, "attempt": s.Attempt, "dispatch_id": d.ID, "agent": s.Agent, "model": s.Model})
}
