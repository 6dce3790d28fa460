package agora

// Features that governed work needs.
const (
	// FeatureGoverned says that the node can carry out a [Step] with this agent.
	FeatureGoverned Feature = "governed"
	// FeatureToolLimits says that the runtime keeps a step's [Toolset].
	FeatureToolLimits Feature = "tool_limits"
)

// StepRole is what a step of a [GovernedTask] is for.
type StepRole string

// Roles that an agent fills, each in a fresh session.
const (
	RoleSoftwareDesign     StepRole = "software_design"
	RoleTestDesign         StepRole = "test_design"         // blind
	RoleVerificationDesign StepRole = "verification_design" // blind
	RoleBuilder            StepRole = "implementation"
	RoleTestBuilder        StepRole = "test_implementation"
	RoleVerification       StepRole = "verification_execution"
	RoleReview             StepRole = "review"
	RoleExpert             StepRole = "expert" // helps a designer
)

// Roles that the node fills itself, with no agent.
const (
	RoleSnapshot StepRole = "snapshot" // makes the base
	RoleTestRun  StepRole = "test_run" // merges the builders' work and runs the cases
	RolePublish  StepRole = "publish"  // puts the verified work on a branch
)

// AskableRoles returns the roles that a [StepSpec] may have.
func AskableRoles() []StepRole {
	return []StepRole{RoleBuilder, RoleTestBuilder, RoleSoftwareDesign, RoleTestDesign, RoleVerificationDesign, RoleVerification, RoleReview}
}

// StepRoles returns the values of [StepRole].
func StepRoles() []StepRole {
	return append(AskableRoles(), RoleExpert, RoleSnapshot, RoleTestRun, RolePublish)
}

// HasAgent reports whether an agent fills r.
func (r StepRole) HasAgent() bool { return r != RoleSnapshot && r != RoleTestRun && r != RolePublish }

// Toolset is what a step's agent may use. It writes only within [Step.WriteScope],
// and never delegates.
type Toolset struct {
	// Read is false for a blind role, which also works in an empty folder.
	Read   bool `json:"read"`
	Shell  bool `json:"shell"`
	Expert bool `json:"expert"` // it may call gac_expert
}

// ModelRoute picks a role's model. What is empty is the agent's own.
type ModelRoute struct {
	Provider        string `json:"provider,omitzero"`
	Model           string `json:"model,omitzero"`
	ReasoningEffort string `json:"reasoning_effort,omitzero"`
	MaxTokens       int    `json:"max_tokens,omitzero"`
}

// Step tells a node what to do around a dispatch of a governed task. Only the
// store sets one, and it holds no command: those come from the node's own copy of
// project.json, which must have ProjectHash.
type Step struct {
	TaskID      string   `json:"task_id"`
	ID          string   `json:"id"`
	Role        StepRole `json:"role"`
	Root        string   `json:"root"`
	ProjectHash string   `json:"project_hash"`
	// Base is the task's snapshot. The step starts from it, with Changes merged in.
	Base    string   `json:"base,omitzero"`
	Changes []string `json:"changes,omitempty"` // each a [StepResult.Commit]
	// WriteScope is empty for a step that may change nothing.
	WriteScope []string   `json:"write_scope,omitempty"`
	Tools      Toolset    `json:"tools,omitzero"`
	Route      ModelRoute `json:"route,omitzero"`
	// Strict says that only an agent with [FeatureToolLimits] may take the step.
	Strict bool `json:"strict,omitzero"`

	// Cases are what a test run runs. TestChanges are those of Changes that test
	// builders made.
	Cases       []Case   `json:"cases,omitempty"`
	TestChanges []string `json:"test_changes,omitempty"`
	// Tree, if set, is the verified tree, which Base and Changes must still come to.
	Tree string `json:"tree,omitzero"`
	// Branch and Message are for publishing.
	Branch  string `json:"branch,omitzero"`
	Message string `json:"message,omitzero"`
}

// StepResult is what the node saw of a step. It is the "step" key of
// [Outcome.Result], and only Report is the agent's word.
type StepResult struct {
	// Commit is in the node's own git folder: the base, a builder's change, or the
	// merged work. After publishing it is the branch's head, in the project.
	Commit string `json:"commit,omitzero"`
	// Tree is the hash of the tree that the step made or judged.
	Tree         string   `json:"tree,omitzero"`
	ChangedPaths []string `json:"changed_paths,omitempty"`
	// IgnoredPaths were left in the checkout, and went nowhere.
	IgnoredPaths []string `json:"ignored_paths,omitempty"`
	// MainChanges are paths and refs of the project itself that changed during the step.
	MainChanges []string `json:"main_changes,omitempty"`
	// Violation says why the step's work was thrown away, such as a write out of scope.
	Violation string `json:"violation,omitzero"`
	// Report is the JSON object between the last [ReportOpen] and [ReportClose] of the answer.
	Report Object `json:"report,omitzero"`

	Runs []CaseRun `json:"runs,omitempty"`
	// Environment identifies what the cases ran in.
	Environment string `json:"environment,omitzero"`

	// ProjectBranch is the project's branch, and ProjectHead its commit.
	ProjectBranch string `json:"project_branch,omitzero"`
	ProjectHead   string `json:"project_head,omitzero"`
	DiffSummary   string `json:"diff_summary,omitzero"`
}

// The tags around an agent's report.
const (
	ReportOpen  = "<gac-report>"
	ReportClose = "</gac-report>"
)

// CaseType says what a [Case] is meant to show.
type CaseType string

// The values of [CaseType].
const (
	Positive      CaseType = "positive"
	Falsification CaseType = "falsification" // it would catch a wrong implementation
)

// Case is one test in a verification plan.
type Case struct {
	ID     string   `json:"id"`
	Covers []string `json:"covers"` // ids of acceptance criteria
	Type   CaseType `json:"type"`
	// Test names the test. It fills one argument of the project's test command.
	Test string `json:"test"`
	// NewBehavior says that the test must fail without the builders' product changes.
	NewBehavior   bool   `json:"new_behavior"`
	Expect        string `json:"expect,omitzero"`
	ExpectFailure string `json:"expect_failure,omitzero"`
}

// TestOutcome is what became of a named test. Only TestPassed is a pass.
type TestOutcome string

// The values of [TestOutcome].
const (
	TestPassed  TestOutcome = "passed"
	TestFailed  TestOutcome = "failed"
	TestSkipped TestOutcome = "skipped"
	TestAbsent  TestOutcome = "absent" // the report does not name it
	TestKilled  TestOutcome = "killed"
)

// TestRun is one run of the project's test command.
type TestRun struct {
	Tree       string      `json:"tree"`
	Command    []string    `json:"command"`
	Outcome    TestOutcome `json:"outcome"`
	ExitCode   *int        `json:"exit_code"`
	Output     string      `json:"output"`
	DurationMS int64       `json:"duration_ms"`
	Sandboxed  bool        `json:"sandboxed"`
}

// CaseRun is the evidence for one [Case].
type CaseRun struct {
	CaseID string  `json:"case_id"`
	Merged TestRun `json:"merged"`
	// OnBase is the run without the product changes, for a case of new behaviour.
	OnBase *TestRun `json:"on_base,omitzero"`
}
