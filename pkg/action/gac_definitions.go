package action

import (
	"context"
)

func gacAction[In, Out any](name, description string, run func(context.Context, Env, In) (Result[Out], error)) entry {
	return register(&Action[In, Out]{Name: name, Description: description, run: run})
}

const (
	assessInstead = `the mode follows from the assessment. Call gac_project with action "begin", then "assess"`
	createInstead = `settle the requirement with the user yourself, and give requirement and acceptance_criteria to action "create" or "revise". Agora asks the user to confirm them`
	reviewInstead = `only the task's reviewer writes its review. Read it with action "review"; to have it done again, reopen that step`
	planInstead   = `the plan is written blind, by the verification designer. To change it, call action "revise" with new_plan true and a reason`
	claimInstead  = `paths are claimed for you, by gac_project assess for a direct edit and by each builder's write_scope in a task. gac_project end releases them`
	filterInstead = `evidence is the test runs that Agora made, not a log of tool calls. Select with task_id and case_id`
)

func gacDefinitions() []GacTool {
	return []GacTool{{
		Name: GacProject,
		Description: "Decide how much process a change needs, in a project that has .dsh/gac/project.json. Before you write: begin, then assess. " +
			"Most work is a direct edit, which you make yourself within the assessed paths. Complex or core work needs the user's consent, and is done by gac_task.",
		actions: []entry{
			gacAction("inspect", "Show the project's rules and the current operation.", inspectProject),
			gacAction("begin", "Start an operation, for one goal.", beginOperation),
			gacAction("assess", "Say what will change and where; the mode is computed. A different assessment voids consent.", assessOperation),
			gacAction("request_upgrade", "Have Agora ask the user to agree to the assessed mode. You cannot answer for them.", requestUpgrade),
			gacAction("end", "End the operation and release its paths.", endOperation),
		},
		dropped: map[string]string{"mode": assessInstead, "target_paths": assessInstead, "irreversible": assessInstead, "ambiguous": assessInstead},
	}, {
		Name: GacTask,
		Description: "Have a change that the user agreed to (gac_project) built and verified by separate agents, in private checkouts. " +
			"A task runs by itself until a decision is due. Its result is a branch and a merge proposal; do not edit its files yourself.",
		actions: []entry{
			gacAction("status", "Show the steps, and the decision that is due.", governedStatus),
			gacAction("create", "Start the task; requirement and acceptance_criteria are needed.", createGoverned),
			gacAction("advance", "Wait until a decision is due.", advanceGoverned),
			gacAction("list", "List tasks, newest first.", listGoverned),
			gacAction("contract", "Show the contract, or freeze one.", governedContract),
			gacAction("design", "Read the design, then approve it, have it revised, or escalate it to the user.", governedDesign),
			gacAction("plan", "Show the verification plan.", reading(planReport)),
			gacAction("review", "Read the verifier's and the reviewer's findings.", governedReview),
			gacAction("reopen", "Do a step again, with a reason.", reopenGoverned),
			gacAction("revise", "Replace the requirement or the contract, or ask for a new plan, with a reason. What depends on it is done again.", reviseGoverned),
			gacAction("complete", "Close a verified task: publish its branch and propose the merge.", completeGoverned),
			gacAction("cancel", "Abandon the task, with a reason.", cancelGoverned),
			gacAction("audit", "Show all that has happened.", auditGoverned),
		},
		dropped: map[string]string{
			"action=grill": createInstead, "grill_action": createInstead, "round": createInstead, "confirmation": createInstead,
			"review_action=report": reviewInstead, "review_report": reviewInstead,
			"verification_plan": planInstead, "criteria": planInstead,
			"report":         `only a step's own agent reports it. Call action "advance" without a report to wait, or "reopen" to have a step done again`,
			"max_waves":      `a task runs by itself until a decision is due. Call action "advance" without it`,
			"evidence":       `only the tests that Agora ran count. Call action "complete" without it`,
			"capability_ack": `a required capability cannot be waived. The user provides it, or takes it out of the project file`,
		},
	}, {
		Name:        GacScope,
		Description: "Show where you may write now, and which paths are in use. With override, path and reason, ask the user to allow one write to a protected file.",
		actions:     []entry{gacAction("scope", "", governScope)},
		dropped:     map[string]string{"scope": claimInstead, "task_id": claimInstead, "node_id": claimInstead, "clear": claimInstead},
	}, {
		Name:        GacEvidence,
		Description: "Show a task's evidence: each acceptance criterion with its cases, and the tests that Agora ran for them.",
		actions:     []entry{gacAction("evidence", "", governedEvidence)},
		dropped:     map[string]string{"tool": filterInstead, "session_id": filterInstead},
	}, {
		Name:        GacExpert,
		Description: "Only for a designer in a governed task: put a question to a read-only helper. At most 2 run at once, and 4 in all.",
		actions: []entry{
			gacAction("status", "Wait for a helper's answer.", expertStatus),
			gacAction("start", "Start a helper.", startExpert),
		},
	}}
}
