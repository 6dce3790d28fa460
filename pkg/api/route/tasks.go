package route

import "github.com/agora/agora/pkg/agora"

const task = "/api/tasks/{id}"

// Tasks.
var (
	TaskCreate = define("POST /api/tasks", service.TaskCreate,
		Spec{Name: "TaskCreate", Scope: agora.ScopeClient, Summary: "Create a task"})
	TaskList = define("GET /api/tasks", service.TaskList,
		Spec{Name: "TaskList", Scope: agora.ScopeClient, Summary: "List tasks"})
	TaskGet = define("GET "+task, service.TaskGet,
		Spec{Name: "TaskGet", Scope: agora.ScopeClient, Summary: "Show a task"})
	TaskStatus = define("GET "+task+"/status", service.TaskStatus,
		Spec{Name: "TaskStatus", Scope: agora.ScopeClient, Summary: "Show a task with its history and subtasks"})
	TaskLog = define("GET "+task+"/flow-log", service.TaskLog,
		Spec{Name: "TaskLog", Scope: agora.ScopeClient, Summary: "List all that happened to a task"})
	TaskAdvance = define("POST "+task+"/advance", service.TaskAdvance,
		Spec{Name: "TaskAdvance", Scope: agora.ScopeClient, Summary: "Leave a stage whose gate needs no person"})
	TaskPause = define("POST "+task+"/pause", service.TaskPause,
		Spec{Name: "TaskPause", Scope: agora.ScopeClient, Summary: "Pause a task"})
	TaskResume = define("POST "+task+"/resume", service.TaskResume,
		Spec{Name: "TaskResume", Scope: agora.ScopeClient, Summary: "Resume a paused task"})
	TaskUnblock = define("POST "+task+"/unblock", service.TaskUnblock,
		Spec{Name: "TaskUnblock", Scope: agora.ScopeClient, Summary: "Accept the failures that block a task"})
	TaskCancel = define("POST "+task+"/cancel", service.TaskCancel,
		Spec{Name: "TaskCancel", Scope: agora.ScopeClient, Summary: "Cancel a task and its unfinished work"})
)

// People's decisions at gates. The gate says who may decide, whichever route is used.
var (
	TaskApprove = define("POST "+task+"/approve", service.TaskApprove,
		Spec{Name: "TaskApprove", Scope: agora.ScopeHuman, Summary: "Approve a stage"})
	TaskReject = define("POST "+task+"/reject", service.TaskReject,
		Spec{Name: "TaskReject", Scope: agora.ScopeHuman, Summary: "Reject a stage"})
	TaskArchonApprove = define("POST "+task+"/archon-approve", service.TaskApprove,
		Spec{Name: "TaskArchonApprove", Scope: agora.ScopeHuman, Summary: "Approve a stage, as approve does"})
	TaskArchonReject = define("POST "+task+"/archon-reject", service.TaskReject,
		Spec{Name: "TaskArchonReject", Scope: agora.ScopeHuman, Summary: "Reject a stage, as reject does"})
	TaskConfirm = define("POST "+task+"/confirm", service.TaskConfirm,
		Spec{Name: "TaskConfirm", Scope: agora.ScopeHuman, Summary: "Vote at a quorum gate"})
	TaskDecisions = define("GET /api/task-decisions", service.TaskLog,
		Spec{Name: "TaskDecisions", Scope: agora.ScopeClient, Summary: "List the decisions made at gates"})
)

// Participants and their sessions.
var (
	ParticipantList = define("GET "+task+"/participant-bindings", service.ParticipantList,
		Spec{Name: "ParticipantList", Scope: agora.ScopeClient, Summary: "List a task's participants"})
	SessionBindingList = define("GET "+task+"/runtime-session-bindings", service.SessionBindingList,
		Spec{Name: "SessionBindingList", Scope: agora.ScopeClient, Summary: "List the sessions of a task's participants"})
	SessionBind = define("PUT "+task+"/runtime-session-bindings/{participant}", service.SessionBind,
		Spec{Name: "SessionBind", Scope: AnyToken, Summary: "Bind a session, as a client or as the node that ran the work"})
)
