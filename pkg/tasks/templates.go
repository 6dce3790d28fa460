package tasks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

// template is a type of task. Its first role is the controller.
type template struct {
	roles  []string
	stages []agora.Stage
}

const (
	defaultType = "general"
	craftsman   = "craftsman"
)

var (
	command      = agora.Gate{Type: agora.GateCommand}
	subtasksDone = agora.Gate{Type: agora.GateSubtasksDone}
	archonReview = agora.Gate{Type: agora.GateArchonReview}
	byAnalyst    = agora.Gate{Type: agora.GateApproval, Approver: "analyst"}
	byReviewer   = agora.Gate{Type: agora.GateApproval, Approver: "reviewer"}

	codingRoles = []string{"architect", "developer", "reviewer", craftsman}
)

var templates = map[string]template{
	defaultType: {[]string{"executor"}, []agora.Stage{
		{ID: "execute", Mode: "execute", Gate: subtasksDone},
	}},
	"implementation": {[]string{"developer", "reviewer"}, []agora.Stage{
		{ID: "implement", Mode: "execute", Gate: subtasksDone},
		{ID: "review", Mode: "discuss", Gate: byReviewer, RejectTarget: "implement"},
	}},
	"quick": {[]string{"executor"}, []agora.Stage{
		{ID: "execute", Mode: "execute", Gate: command},
	}},
	"coding": {codingRoles, []agora.Stage{
		{ID: "discuss", Mode: "discuss", Gate: archonReview},
		{ID: "develop", Mode: "execute", Gate: subtasksDone},
		{ID: "review", Mode: "discuss", Gate: archonReview, RejectTarget: "develop"},
	}},
	"coding_heavy": {codingRoles, []agora.Stage{
		{ID: "architecture", Mode: "discuss", Gate: archonReview},
		{ID: "build", Mode: "execute", Gate: subtasksDone},
		{ID: "integrate", Mode: "discuss", Gate: archonReview},
		{ID: "polish", Mode: "execute", Gate: subtasksDone},
		{ID: "review", Mode: "discuss", Gate: archonReview},
	}},
	"research": {[]string{"researcher", "analyst", "writer"}, []agora.Stage{
		{ID: "collect", Mode: "execute", Gate: subtasksDone},
		{ID: "analyze", Mode: "discuss", Gate: archonReview},
		{ID: "report", Mode: "execute", Gate: byAnalyst},
	}},
	"document": {[]string{"writer", "reviewer"}, []agora.Stage{
		{ID: "outline", Mode: "discuss", Gate: archonReview},
		{ID: "write", Mode: "execute", Gate: subtasksDone},
		{ID: "review", Mode: "discuss", Gate: byReviewer, RejectTarget: "write"},
	}},
	"brainstorm": {[]string{"architect", "analyst"}, []agora.Stage{
		{ID: "brainstorm", Mode: "discuss", Gate: command},
		{ID: "summarize", Mode: "execute", Gate: byAnalyst},
	}},
}

// draft returns the task that p asks for, before it enters its first stage.
func draft(p agora.TaskCreateParams, owner string) (agora.Task, error) {
	kind := cmp.Or(p.Type, defaultType)
	tmpl, known := templates[kind]
	if !known && p.WorkflowOverride == nil {
		return agora.Task{}, &agora.Error{Code: agora.ErrNotFound, Field: "type",
			Message: "there is no task type " + kind + "; the types are: " + strings.Join(slices.Sorted(maps.Keys(templates)), ", ")}
	} else if !known {
		tmpl = templates[defaultType]
	}
	team := tmpl.team(p.TeamOverride)
	controller := max(0, slices.IndexFunc(team.Members, func(m agora.TeamMember) bool { return m.MemberKind == "controller" }))
	return agora.Task{
		ID: agora.TaskIDPrefix + uuid.NewString(), Owner: owner, Creator: cmp.Or(p.Creator, owner),
		Title: p.Title, Description: p.Description, Type: kind, Priority: cmp.Or(p.Priority, "normal"), Locale: cmp.Or(p.Locale, "zh-CN"),
		ProjectID: p.ProjectID, IMTarget: p.IMTarget, SkillPolicy: p.SkillPolicy, Authority: p.Authority, Control: p.Control,
		Team: team, ControllerRef: team.Members[controller].AgentID, Workflow: tmpl.workflow(p.WorkflowOverride),
	}, nil
}

func (t template) team(override *agora.Team) agora.Team {
	var members []agora.TeamMember
	if override != nil {
		members = slices.Clone(override.Members)
	} else {
		for _, role := range t.roles {
			members = append(members, agora.TeamMember{Role: role, AgentID: role})
		}
	}
	led := slices.ContainsFunc(members, func(m agora.TeamMember) bool { return m.MemberKind == "controller" })
	for i := range members {
		m := &members[i]
		switch {
		case m.MemberKind != "":
		case m.Role == craftsman:
			m.MemberKind = craftsman
		case !led:
			m.MemberKind, led = "controller", true
		default:
			m.MemberKind = "citizen"
		}
		if m.ParticipantID = ""; m.MemberKind != craftsman {
			m.ParticipantID = "participant-" + uuid.NewString()
		}
	}
	return agora.Team{Members: members}
}

func (t template) workflow(override *agora.Workflow) agora.Workflow {
	w := *cmp.Or(override, &agora.Workflow{Stages: t.stages})
	w.Type, w.Stages = cmp.Or(w.Type, "linear"), slices.Clone(w.Stages)
	for i := range w.Stages {
		s := &w.Stages[i]
		s.Name, s.Gate.Type = cmp.Or(s.Name, s.ID), cmp.Or(s.Gate.Type, agora.GateCommand)
		if s.Gate.Type == agora.GateApproval {
			s.Gate.Approver = cmp.Or(s.Gate.Approver, byReviewer.Approver)
		}
	}
	return w
}
