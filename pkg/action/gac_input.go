package action

import "github.com/agora/agora/pkg/agora"

// The parameters of the gac tools. Actions of one tool that share a parameter
// embed the same struct, so that it has one type and one description.

// projectKey is the parameter that only [ExplicitGacTools] have.
const projectKey = "project"

type projectRef struct {
	Project string `json:"project,omitzero"`
}

type operationRef struct {
	OperationID string `json:"operation_id,omitzero" jsonschema_description:"The operation, as gac_project begin returned it."`
}

type userWait struct {
	WaitSeconds int `json:"wait_seconds,omitzero" jsonschema:"minimum=0,maximum=600" jsonschema_description:"How long to wait for the user's decision on the dashboard."`
}

type inspectInput struct {
	projectRef
	operationRef
}

type beginInput struct {
	projectRef
	Reason string `json:"reason,omitzero" jsonschema_description:"The user's goal, in a sentence."`
}

type assessInput struct {
	projectRef
	operationRef
	Assessment agora.Assessment `json:"assessment" jsonschema_description:"change_kind is read_only, comment, document or behavior. target_paths are all that will be written, relative to the project: a.go is that one file, src/ a folder, and * also matches a slash. A complexity reason (kind multiple_causes, cross_module, specialist_work or context_volume) makes it a standard task. A core impact (kind boot_recovery, flash_boundary, security_access, persistence_format, public_contract, or project_invariant with invariant_id) makes it a high-risk task. With neither it is a direct edit."`
}

type upgradeInput struct {
	projectRef
	operationRef
	userWait
}

// GovernedRef is the parameter of the actions on one governed task.
type GovernedRef struct {
	TaskID string `json:"task_id,omitzero" jsonschema_description:"The task's id, or its name. For create, a name of your choice."`
}

type decisionWait struct {
	WaitSeconds int `json:"wait_seconds,omitzero" jsonschema:"minimum=0,maximum=600" jsonschema_description:"How long to wait until a decision is due. With 0 or none, advance and complete wait as long as one call may, and the others do not wait."`
}

type because struct {
	Reason string `json:"reason,omitzero" jsonschema_description:"Why. It is recorded, and given to the steps that are done again."`
}

type requirementInput struct {
	Requirement string            `json:"requirement,omitzero" jsonschema_description:"What the user wants, complete in itself: blind roles see nothing else."`
	Criteria    []agora.Criterion `json:"acceptance_criteria,omitempty" jsonschema_description:"At least one, such as {id: AC1, text: ...}. Each needs a passing test of its own."`
}

type contractInput struct {
	Contract *agora.Contract `json:"interface_contract,omitzero" jsonschema_description:"The interface that product and tests are both written against. Needed with two or more builders, and where the project says so."`
}

type createInput struct {
	GovernedRef
	projectRef
	operationRef
	Mode agora.Mode `json:"mode,omitzero" jsonschema:"enum=standard_task,enum=high_risk_task" jsonschema_description:"If given, it must be the mode that the user agreed to."`
	requirementInput
	contractInput
	Plan        agora.StepGraph `json:"plan" jsonschema_description:"The builders only: Agora adds design, verification and review. role is implementation or test_implementation. Each write_scope lies within the assessed paths, and tests have a builder of their own."`
	Agent       string          `json:"agent,omitzero" jsonschema_description:"The agent on the project's node that does the steps, if it has several."`
	StepSeconds int             `json:"step_seconds,omitzero" jsonschema:"minimum=0" jsonschema_description:"How long each attempt of a step may take. Default 3600."`
	decisionWait
}

type listInput struct {
	Limit  int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=200" jsonschema_description:"How many to list. Default 20."`
	Cursor string `json:"cursor,omitzero" jsonschema_description:"The next_cursor of the page before."`
}

type statusInput struct {
	GovernedRef
	decisionWait
}

type governedReadInput struct {
	GovernedRef
	ReadOn
}

type freezeInput struct {
	governedReadInput
	ContractAction string `json:"contract_action,omitzero" jsonschema:"enum=status,enum=freeze" jsonschema_description:"Default freeze if interface_contract is given, else status."`
	contractInput
	because
}

type designInput struct {
	governedReadInput
	DesignAction string `json:"design_action,omitzero" jsonschema:"enum=status,enum=approve,enum=revise,enum=escalate" jsonschema_description:"Default status. The others need design_id and reason."`
	DesignID     string `json:"design_id,omitzero" jsonschema_description:"The version that you read with design_action status."`
	because
	decisionWait
}

type reviewInput struct {
	governedReadInput
	ReviewAction string `json:"review_action,omitzero" jsonschema:"enum=status"`
}

type reopenInput struct {
	GovernedRef
	NodeID string `json:"node_id" jsonschema_description:"The step to do again. All that depends on it is done again too."`
	because
	decisionWait
}

type reviseInput struct {
	GovernedRef
	requirementInput
	contractInput
	NewPlan bool `json:"new_plan,omitzero" jsonschema_description:"Have the verification designer write a new plan, for the reason given."`
	because
	decisionWait
}

type abandonInput struct {
	GovernedRef
	because
}

type scopeInput struct {
	inspectInput
	Override bool   `json:"override,omitzero" jsonschema_description:"Ask the user to allow one write to one protected path."`
	Path     string `json:"path,omitzero" jsonschema_description:"The file to exempt."`
	Reason   string `json:"reason,omitzero" jsonschema_description:"Why the exemption is needed. The user reads it."`
	userWait
}

type evidenceInput struct {
	GovernedRef
	CaseID string `json:"case_id,omitzero" jsonschema_description:"Show this case's runs, with their output."`
	Limit  int    `json:"limit,omitzero" jsonschema:"minimum=1" jsonschema_description:"How many cases to list. Default all."`
	ReadOn
}

type helperWait struct {
	WaitSeconds int `json:"wait_seconds,omitzero" jsonschema:"minimum=0,maximum=600" jsonschema_description:"How long to wait for the answer. With 0 or none, status waits as long as one call may, and start does not wait."`
}

type expertStartInput struct {
	Question         string `json:"question" jsonschema_description:"What the helper is to work out."`
	ExpectedArtifact string `json:"expected_artifact,omitzero" jsonschema_description:"The form that its answer should take."`
	helperWait
}

type expertStatusInput struct {
	HelperID string `json:"helper_id" jsonschema_description:"As start returned it."`
	ReadOn
	helperWait
}
