package action

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// ShortTaskID is like [ShortID], but keeps the prefix, by which `agora cancel` knows a task.
func ShortTaskID(id string) string { return agora.Clip(id, len(agora.TaskIDPrefix)+shortIDChars) }

func taskState(t agora.Task) string {
	if t.AwaitsHuman() {
		return "active (needs a person)"
	}
	return string(t.State)
}

func taskTable(tasks []agora.Task, s Surface) string {
	if len(tasks) == 0 {
		return ""
	}
	rows := [][]string{{"ID", "STATE", "STAGE", "TYPE", "PRIORITY", "PROJECT", "CREATED", "TITLE"}}
	for _, t := range tasks {
		rows = append(rows, []string{
			s.say(ShortTaskID(t.ID), t.ID), taskState(t), t.CurrentStage, t.Type, t.Priority, string(t.ProjectID), age(t.CreatedAt), line(t.Title, maxPromptBytes),
		})
	}
	return Table(rows)
}

func describeTask(env Env, t agora.Task) Result[agora.Task] {
	return result(t, taskText(t, nil), taskAdvice(env, t))
}

func taskText(t agora.Task, sessions []agora.SessionBinding) string {
	facts := [][]string{
		{"Task", t.ID}, {"Title", t.Title}, {"State", taskState(t)}, {"Reason", string(t.ErrorDetail)},
		{"Type", t.Type}, {"Priority", t.Priority}, {"Project", string(t.ProjectID)}, {"Created", age(t.CreatedAt) + " by " + t.Creator},
	}
	parts := []string{Table(slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))}
	if t.Description != "" {
		parts = append(parts, Sanitize(t.Description))
	}
	return strings.Join(append(parts, stageTable(t), teamTable(t, sessions)), "\n\n")
}

func stageTable(t agora.Task) string {
	rows := [][]string{{"STAGE", "GATE", "NOW"}}
	for _, s := range t.Workflow.Stages {
		gate, now := string(s.Gate.Type), ""
		if s.Gate.Type == agora.GateQuorum {
			gate += fmt.Sprintf(" of %d", s.Gate.Required)
		}
		if s.ID == t.CurrentStage && t.State != agora.TaskDone {
			now = fmt.Sprintf("visit %d", t.Visit)
		}
		rows = append(rows, []string{s.ID, gate, now})
	}
	return Table(rows)
}

func teamTable(t agora.Task, sessions []agora.SessionBinding) string {
	rows := [][]string{{"ROLE", "PARTICIPANT"}}
	if len(sessions) > 0 {
		rows[0] = append(rows[0], "SESSION", "TARGET")
	}
	for _, m := range t.Team.Members {
		row := []string{m.Role, m.ParticipantID}
		if i := slices.IndexFunc(sessions, func(b agora.SessionBinding) bool { return b.ParticipantID == m.ParticipantID }); i >= 0 {
			row = append(row, sessions[i].RuntimeSessionRef, string(sessions[i].RuntimeActorRef))
		}
		rows = append(rows, append(row, make([]string, len(rows[0])-len(row))...))
	}
	return Table(rows)
}

func statusText(status agora.TaskStatus, s Surface) string {
	parts := []string{taskText(status.Task, status.SessionBindings)}
	if len(status.Subtasks) > 0 {
		rows := [][]string{{"DISPATCH", "STATUS", "STAGE", "VISIT", "TARGET"}}
		for _, sub := range status.Subtasks {
			rows = append(rows, []string{s.say(ShortID(sub.ID), sub.ID), string(sub.Status), sub.StageID, fmt.Sprint(sub.Visit), sub.Assignee})
		}
		parts = append(parts, Table(rows))
	}
	rows := [][]string{{"WHEN", "EVENT", "STAGE", "BY", "DETAIL"}}
	for _, e := range status.FlowLog {
		rows = append(rows, []string{age(e.CreatedAt), e.Event, e.StageID, e.Actor, e.Detail})
	}
	return strings.Join(append(parts, Table(rows)), "\n\n")
}

func decisionTable(decisions []agora.FlowEntry) string {
	if len(decisions) == 0 {
		return "Nobody has decided at a gate yet."
	}
	rows := [][]string{{"WHEN", "TASK", "STAGE", "DECISION", "BY", "WHY"}}
	for _, e := range decisions {
		rows = append(rows, []string{age(e.CreatedAt), ShortTaskID(e.TaskID), e.StageID, e.Event, e.Actor, e.Detail})
	}
	return Table(rows)
}

// taskAdvice says what moves t on.
func taskAdvice(env Env, t agora.Task) string {
	id := cell(ShortTaskID(t.ID))
	change := func(verb string) string { return env.suggest(verb+" "+id, "task-"+verb+" "+id) }
	switch {
	case t.State.Terminal():
		return ""
	case t.State == agora.TaskPaused:
		return env.Surface.say("Go on with ", "Your user can resume it with ") + change("resume") + "."
	case t.State == agora.TaskBlocked:
		return "Send the failed prompt for this task again, or " + env.Surface.say("accept", "have your user accept") + " the failure with " + change("unblock") + "."
	case t.AwaitsHuman():
		return "It waits until a person who is signed in decides at " + cell(t.URL) + env.Surface.say("", " . You cannot decide this: give your user the link.")
	case t.DueAt != 0:
		return "It leaves this stage by itself at " + t.DueAt.Std().Local().Format(time.DateTime) + "."
	}
	return env.Surface.say(
		"Send work with "+env.suggest("run --task "+id+" PROMPT", "dispatch --task-id "+id+" PROMPT")+", and leave the stage with "+env.suggest("advance "+id, "advance "+id)+".",
		fmt.Sprintf(`Send work with action "dispatch" and task_id %q, and leave the stage with action "advance" and visit %d.`, cell(t.ID), t.Visit),
	)
}
