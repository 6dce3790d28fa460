package openapi

import (
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"strconv"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// This file has what reflection cannot see: constants, and what the Validate
// methods demand. Tests compare it with both.

var nodeScopes = []any{agora.ScopeHeartbeat, agora.ScopeDispatch, agora.ScopeDelivery}

var workerEvents = []any{
	agora.EventText, agora.EventThinking, agora.EventToolCall, agora.EventToolResult, agora.EventTurnStart, agora.EventTurnEnd, agora.EventProgress,
	agora.EventUsage,
}

var waitReasons = []any{agora.WaitNeedsAnswer, agora.WaitNeedsApproval, agora.WaitQueued, agora.WaitNodeOffline, agora.WaitNodeFull, agora.WaitAgentMissing, agora.WaitContextBusy, agora.WaitWorkspaceBusy}

var enums = map[reflect.Type][]any{
	reflect.TypeFor[agora.Status]():           {agora.Pending, agora.Claimed, agora.Completed, agora.Failed, agora.Cancelled},
	reflect.TypeFor[agora.DeliveryStatus]():   {agora.DeliveryPending, agora.DeliveryClaimed, agora.DeliveryDelivered, agora.DeliveryFailed},
	reflect.TypeFor[agora.CredentialStatus](): {agora.CredentialActive, agora.CredentialRotated, agora.CredentialRevoked, agora.CredentialExpired},
	reflect.TypeFor[agora.AskKind]():          {agora.AskQuestion, agora.AskPermission},
	reflect.TypeFor[agora.AskStatus]():        {agora.AskOpen, agora.AskAnswered, agora.AskAllowed, agora.AskDenied, agora.AskExpired, agora.AskVoid},
	reflect.TypeFor[agora.Policy]():           {agora.PolicyHuman, agora.PolicyCaller, agora.PolicyAllow, agora.PolicyDeny},
	reflect.TypeFor[agora.Verdict]():          {agora.Allow, agora.Deny},
	reflect.TypeFor[agora.MergeStatus]():      {agora.MergeProposed, agora.MergeApproved, agora.MergeRejected, agora.MergeMerging, agora.MergeMerged, agora.MergeConflicted},
	reflect.TypeFor[agora.MergeDecision]():    {agora.ApproveMerge, agora.RejectMerge},
	reflect.TypeFor[agora.Mode]():             {agora.ReadOnly, agora.DirectEdit, agora.StandardTask, agora.HighRiskTask},
	reflect.TypeFor[agora.OperationStatus]():  {agora.OperationDirect, agora.OperationPending, agora.OperationRejected, agora.OperationStandard, agora.OperationHighRisk, agora.OperationEnded},
	reflect.TypeFor[agora.GovernedStatus]():   anyOf(agora.GovernedStatuses()),
	reflect.TypeFor[agora.StepStatus]():       {agora.StepPending, agora.StepRunning, agora.StepCompleted, agora.StepFailed, agora.StepBlocked},
	reflect.TypeFor[agora.DesignAction]():     {agora.ApproveDesign, agora.ReviseDesign, agora.EscalateDesign},
	reflect.TypeFor[agora.CaseType]():         {agora.Positive, agora.Falsification},
	reflect.TypeFor[agora.TestOutcome]():      {agora.TestPassed, agora.TestFailed, agora.TestSkipped, agora.TestAbsent, agora.TestKilled},
	reflect.TypeFor[agora.ConsentKind]():      {agora.ConsentEscalation, agora.ConsentDowngrade, agora.ConsentRequirement, agora.ConsentExemption},
	reflect.TypeFor[agora.WitnessCoverage]():  {agora.WitnessComplete, agora.WitnessPartial, agora.WitnessUnknown},
	reflect.TypeFor[agora.Role]():             {agora.RoleAdmin, agora.RoleMember},
	reflect.TypeFor[agora.TaskState]():        {agora.TaskActive, agora.TaskBlocked, agora.TaskPaused, agora.TaskDone, agora.TaskCancelled},
	reflect.TypeFor[agora.GateType]():         {agora.GateCommand, agora.GateSubtasksDone, agora.GateAutoTimeout, agora.GateArchonReview, agora.GateApproval, agora.GateQuorum},
	reflect.TypeFor[agora.Vote]():             {agora.VoteApprove, agora.VoteReject},
	reflect.TypeFor[agora.SubtaskStatus]():    {agora.SubtaskInProgress, agora.SubtaskDone, agora.SubtaskFailed, agora.SubtaskCancelled},
	reflect.TypeFor[agora.OwnerKind]():        anyOf(agora.OwnerKinds()),
	reflect.TypeFor[agora.MemoryScope]():      anyOf(agora.MemoryScopes()),
	reflect.TypeFor[agora.Visibility]():       anyOf(agora.Visibilities()),
	reflect.TypeFor[agora.SourceKind]():       anyOf(agora.SourceKinds()),
	reflect.TypeFor[agora.Presence]():         {agora.Online, agora.Stale},
	reflect.TypeFor[agora.Scope]():            append([]any{agora.ScopeAdmin, agora.ScopeClient, agora.ScopeHuman}, nodeScopes...),
	reflect.TypeFor[agora.EventType](): append([]any{
		agora.EventStarted, agora.EventRequeued, agora.EventResumed, agora.EventLateResult, agora.EventFinished,
		agora.EventAsked, agora.EventSettled, agora.EventSteered,
	}, workerEvents...),
	reflect.TypeFor[agora.Topic](): {
		agora.TopicDispatches, agora.TopicAsks, agora.TopicNodes, agora.TopicTasks, agora.TopicRuns, agora.TopicMerges, agora.TopicDeliveries,
		agora.TopicCredentials, agora.TopicGovern, agora.TopicLog,
	},
	reflect.TypeFor[agora.StepRole](): anyOf(agora.StepRoles()),
	reflect.TypeFor[agora.RunMode]():  {agora.ModeSingle, agora.ModeFanout, agora.ModeReview, agora.ModeDebate, agora.ModeCouncil},
	reflect.TypeFor[agora.RunStatus](): {
		agora.RunRunning, agora.RunVerifying, agora.RunCompleted, agora.RunPartial, agora.RunFailed, agora.RunCancelled, agora.RunBudgetExhausted,
	},
	reflect.TypeFor[agora.StopCode](): {
		agora.StopCompleted, agora.StopMemberFailed, agora.StopAllFailed, agora.StopNoTarget, agora.StopNoVerifier, agora.StopLowGain, agora.StopDeadline,
		agora.StopMaxTokens, agora.StopMaxToolCalls, agora.StopMaxCost, agora.StopCancelled, agora.StopInternal,
	},
	reflect.TypeFor[agora.MemberRole]():   {agora.RolePrimary, agora.RoleInvestigator, agora.RoleReviewer, agora.RoleVerifier, agora.RoleArbitrator},
	reflect.TypeFor[agora.ConflictKind](): {agora.ClaimConflict, agora.UnsupportedClaim, agora.EnvironmentDrift},
	reflect.TypeFor[agora.Code](): {
		agora.ErrInvalid, agora.ErrTooLarge, agora.ErrNoToken, agora.ErrBadToken, agora.ErrForbidden, agora.ErrNotFound, agora.ErrGone,
		agora.ErrConflict, agora.ErrFenced, agora.ErrLate, agora.ErrOverloaded, agora.ErrUnavailable, agora.ErrInternal,
	},
}

func anyOf[T any](values []T) (all []any) {
	for _, value := range values {
		all = append(all, value)
	}
	return all
}

// rule is what there is to say about one field.
type rule struct {
	about string
	enum  []any

	// The rest holds only in requests.
	required bool
	accepts  []any // if fewer or more than an answer can have
	min, max json.Number
	maxChars uint64
}

func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

var (
	required = rule{required: true}
	lease    = rule{min: number(agora.MinLeaseSeconds), max: number(agora.MaxLeaseSeconds)}
	wait     = rule{min: "0", about: "Hold the answer until there is news, for at most this long and never more than " + agora.MaxWait.String() + "."}
)

// rules are keyed by the struct that declares a field, and the field's name on the wire.
var rules = map[string]rule{
	"Page.limit":  {about: "The most items on the page."},
	"Page.cursor": {about: "The next_cursor of the page before."},

	"Login.username":            required,
	"Login.password":            {required: true, maxChars: agora.MaxPasswordChars},
	"SignInParams.bind":         {about: "Make the cookie work only beside the answer's proof, sent as " + route.ProofHeader + "."},
	"SignInParams.device":       {about: "The device of an earlier answer. Others' wrong guesses do not delay its bearer."},
	"SignInState.setup_command": {about: "There while the store has no user."},

	"SetupParams.code": {required: true, about: "What follows the # of the first-run link."},

	"ChangesParams.after":         {about: "The cursor of the answer before. Without one that the server knows, every topic has changed."},
	"ChangesParams.wait_ms":       wait,
	"ChangesParams.dispatch":      {about: "A dispatch whose log to watch too, as the topic log."},
	"ChangesParams.event":         {min: "0", about: "The seq of the last event already seen in that log."},
	"OverviewParams.step_minutes": {min: "1", max: number(agora.MaxStepMinutes), about: "The span of one point of the series."},
	"DispatchLogParams.limit":     {min: "0", about: "The most events on the page."},
	"DispatchListParams.q":        {maxChars: agora.MaxKeyChars, about: "Words that must all be in the prompt, id, target or owner. Even an empty page may have a next_cursor."},

	"Request.prompt":                {required: true, maxChars: agora.MaxPromptChars},
	"Request.runtime_target_ref":    {about: "dsh:<node>:<agent>. A request may give only the agent's name, or nothing for the default target."},
	"Request.idempotency_key":       {maxChars: agora.MaxKeyChars, about: "Makes a retry return the caller's first dispatch."},
	"Request.max_attempts":          {min: "1", max: number(agora.MaxAttempts), about: "How many attempts there may be, if they are lost."},
	"Dispatch.waiting":              {enum: waitReasons, about: "Why it is still pending, or why its agent stands still."},
	"Dispatch.claim_token":          {about: "Shown only to the claimant."},
	"DispatchCreateParams.wait_ms":  wait,
	"DispatchGetParams.wait_ms":     wait,
	"DispatchListParams.brief":      {about: "Shorten prompts, and leave out metadata and results."},
	"DispatchCancelParams.reason":   {maxChars: agora.MaxReasonChars},
	"ContextResetParams.context_id": required,
	"DispatchFollowParams.after":    {min: "0", about: "The seq of the last event already seen."},

	"DispatchSearchParams.key_prefix":       {about: "The start of the idempotency key."},
	"DispatchSearchParams.updated_since_ms": {about: "The earliest updated_at that matches, in Unix milliseconds."},
	"DispatchSearchParams.asks":             {enum: []any{agora.AsksOpen, agora.AsksNone}, about: "Only dispatches with an open ask, or only those without."},
	"DispatchSearchParams.omit_results":     {about: "Leave out the results of completed dispatches."},

	"Profile.protocol":         {required: true, enum: []any{agora.NodeProtocol}},
	"Profile.host_framework":   {required: true, enum: []any{agora.HostFramework}},
	"Profile.runtime_provider": {required: true, enum: []any{agora.RuntimeProvider}},
	"Profile.instance_id":      required,
	"Profile.plugin_version":   required,
	"Profile.agents":           required,
	"Profile.capacity":         required,
	"Profile.lease_seconds":    lease,
	"Capacity.max_concurrent":  {required: true, min: "1", max: "1000"},
	"Capacity.active":          {min: "0", max: "1000"},
	"Agent.agent_ref":          required,
	"Agent.workspace_alias":    {maxChars: agora.MaxKeyChars},
	"Bot.provider":             required,
	"Bot.bot_ref":              required,

	"NodeRemoveParams.keep_tokens": {about: "Leave the node's tokens working, so that it can join again."},

	"DispatchClaimParams.instance_id":   required,
	"DispatchClaimParams.lease_seconds": lease,
	"DispatchClaimParams.wait_ms":       wait,
	"DispatchClaimParams.max":           {min: "0", max: "1000", about: "Take up to this many, in dispatches. Holding must then be complete."},
	"DispatchClaimParams.holding":       {about: "Every dispatch that the node runs or has a result for."},
	"DispatchRenewParams.lease_seconds": lease,
	"DispatchRenewParams.wait_ms":       wait,
	"Fence.instance_id":                 required,
	"Fence.claim_token":                 required,
	"Report.offset":                     {min: "0", about: "How many events this attempt reported before these."},
	"Event.type":                        {required: true, accepts: workerEvents},
	"Event.progress":                    {about: "There whenever type is progress."},
	"Outcome.status":                    {required: true, accepts: []any{agora.Completed, agora.Failed}},
	"Envelope.schema":                   {required: true, enum: []any{agora.EnvelopeSchema}},
	"ProgressAddParams.sequence":        {required: true, min: "1", max: number(math.MaxInt32)},
	"ProgressNote.phase":                required,
	"ProgressNote.percent":              {min: "0", max: "100"},

	"AskOpenParams.ask_id":                {required: true, about: "ask- and a UUID. A repeat returns the ask as it stands."},
	"AskOpenParams.timeout_seconds":       {min: "0", max: number(agora.MaxAskTimeoutSeconds), about: "By default a day."},
	"AskOpenParams.wait_ms":               wait,
	"Inquiry.questions":                   {about: "Either this or call."},
	"DispatchReplyParams.answers":         {about: "Either this or text."},
	"Inquiry.call":                        {about: "Either this or questions."},
	"Question.text":                       required,
	"ToolCall.tool":                       required,
	"ToolCall.input":                      {about: "The call's arguments, whole, as JSON."},
	"AskDecideParams.verdict":             required,
	"AskDecideParams.comment":             {maxChars: agora.MaxReasonChars},
	"DispatchReplyParams.dispatch_id":     {about: "Either this or context_id is required."},
	"DispatchReplyParams.text":            {maxChars: agora.MaxPromptChars, about: "Either this or answers."},
	"DispatchReplyParams.idempotency_key": {maxChars: agora.MaxKeyChars, about: "Makes a retry change nothing."},
	"DispatchGetParams.after":             {about: "Wait past the asks that were open at this event."},
	"DispatchRenewParams.steered":         {min: "0", about: "How many steers the attempt has had."},
	"Dispatch.spent":                      {about: "The least that all its attempts have spent so far."},

	"RunRequest.prompt":             {required: true, maxChars: agora.MaxPromptChars},
	"RunRequest.mode":               required,
	"RunRequest.candidates":         required,
	"RunRequest.idempotency_key":    {maxChars: agora.MaxKeyChars, about: "Makes a retry return the caller's first run."},
	"Candidate.runtime_target_ref":  {required: true, about: "dsh:<node>:<agent>. A request may give only the agent's name."},
	"Candidate.priority":            {min: number(-agora.MaxPriority), max: number(agora.MaxPriority)},
	"Budget.max_tokens":             {min: "1"},
	"Budget.max_tool_calls":         {min: "1"},
	"Budget.max_cost_usd":           {min: "0", about: "Above 0."},
	"Budget.max_agents":             {min: "1", max: number(agora.MaxRunAgents)},
	"Budget.max_dispatches":         {min: "1", max: number(agora.MaxRunDispatches)},
	"Budget.max_wall_clock_seconds": {min: number(agora.MinRunSeconds), max: number(agora.MaxRunSeconds)},
	"Budget.min_information_gain":   {min: "0", max: "1"},
	"Run.known_usage":               {about: "The least that the members have spent, which is what budgets trip on."},
	"Member.status":                 {enum: []any{agora.Dispatched, agora.Claimed, agora.Completed, agora.Failed, agora.Cancelled}},
	"RunGetParams.after_version":    {about: "Wait for a version above this one."},
	"RunGetParams.wait_ms":          wait,
	"RunListParams.brief":           {about: "Shorten prompts, and leave out metadata and answers."},
	"RunCancelParams.reason":        {maxChars: agora.MaxReasonChars},

	"MergeRequest.task_id":                 required,
	"MergeRequest.base_revision":           {required: true, about: "A full commit id."},
	"MergeRequest.head_revision":           {required: true, about: "A full commit id."},
	"MergeRequest.worktree_path":           {required: true, maxChars: agora.MaxMergePathChars},
	"MergeRequest.diff_summary":            {required: true, maxChars: agora.MaxMergeSummaryChars},
	"MergeRequest.validation_artifact_ids": required,
	"Merge.approved_by":                    {about: "Who decided, also to reject."},
	"MergeDecideParams.decision":           required,
	"MergeDecideParams.reason":             {required: true, maxChars: agora.MaxMergeReasonChars},
	"MergeBeginParams.executor":            {required: true, about: "Names a lock that the caller holds. The same name takes a claim over at once."},
	"MergeFinishParams.merge_commit":       {about: "Required if status is merged."},
	"MergeFinishParams.error":              {about: "Required unless status is merged."},
	"MergeFinishParams.claim_token":        required,
	"MergeFinishParams.status":             {required: true, accepts: []any{agora.MergeMerged, agora.MergeConflicted, agora.MergeApproved}},

	"MainAgent.project_file":           {about: "The bytes of project.json, in base64. Required, like node_id and root, unless an operation is named."},
	"OperationBeginParams.reason":      {maxChars: agora.MaxReasonChars},
	"OperationAssessParams.assessment": required,
	"Assessment.change_kind":           {required: true, enum: []any{"read_only", "comment", "document", "behavior"}},
	"Assessment.behavior_summary":      {required: true, maxChars: agora.MaxReasonChars},
	"Assessment.target_paths":          {about: "A write scope. Required unless change_kind is read_only."},
	"Ground.kind":                      {required: true, enum: anyOf(append(agora.ComplexityKinds(), agora.CoreImpactKinds()...)), about: "The first four are complexity reasons, and the rest core impacts."},
	"Ground.basis":                     {required: true, maxChars: agora.MaxReasonChars},
	"OperationGetParams.wait_ms":       wait,
	"OperationEndParams.reason":        {maxChars: agora.MaxReasonChars},
	"OperationWitnessParams.coverage":  {about: "By default unknown, so that an empty report never means no change."},
	"OperationWitnessParams.note":      {maxChars: agora.MaxReasonChars},
	"ConsentRequestParams.path":        {maxChars: agora.MaxMergePathChars, about: "Asks for an exemption for this file, and not for the operation's mode."},
	"ConsentRequestParams.reason":      {maxChars: agora.MaxReasonChars, about: "Required with a path."},
	"ConsentGetParams.wait_ms":         wait,
	"ConsentDecideParams.verdict":      required,
	"ConsentDecideParams.comment":      {maxChars: agora.MaxReasonChars},
	"ExemptionSpendParams.path":        {required: true, maxChars: agora.MaxMergePathChars},

	"Request.step":                        {about: "Set by the store for a step of a governed task. A request that has one is refused."},
	"GovernedCreateParams.operation_id":   required,
	"GovernedCreateParams.requirement":    {about: "It needs a text and at least one criterion."},
	"GovernedCreateParams.plan":           {about: "It needs at least one builder."},
	"GovernedCreateParams.step_seconds":   {min: "0", max: number(agora.MaxStepSeconds)},
	"GovernedGetParams.wait_ms":           wait,
	"GovernedReviseParams.plan":           {about: "Have a new verification plan written. This needs a reason."},
	"GovernedReviseParams.reason":         {maxChars: agora.MaxGovernedReasonChars},
	"GovernedDesignParams.design_id":      required,
	"GovernedDesignParams.action":         required,
	"GovernedDesignParams.reason":         {required: true, maxChars: agora.MaxGovernedReasonChars},
	"GovernedReopenParams.node_id":        required,
	"GovernedReopenParams.reason":         {required: true, maxChars: agora.MaxGovernedReasonChars},
	"GovernedCompleteParams.wait_ms":      wait,
	"GovernedCancelParams.reason":         {maxChars: agora.MaxReasonChars},
	"ExpertStartParams.question":          {required: true, maxChars: agora.MaxReasonChars},
	"ExpertStartParams.expected_artifact": {maxChars: agora.MaxReasonChars},
	"ExpertGetParams.wait_ms":             wait,

	"DeliveryClaimParams.instance_id":            required,
	"DeliveryClaimParams.lease_seconds":          lease,
	"DeliveryCompleteParams.status":              {required: true, accepts: []any{agora.DeliveryDelivered, agora.DeliveryRetry, agora.DeliveryFailed}},
	"DeliveryCompleteParams.error":               {about: "Required unless status is delivered."},
	"DeliveryCompleteParams.retry_delay_seconds": {min: "1", max: "3600", about: "Required when status is retry."},

	"TaskCreateParams.title":           {required: true, maxChars: agora.MaxTaskTitleChars},
	"TaskCreateParams.description":     {maxChars: agora.MaxTaskDescriptionChars},
	"TaskCreateParams.priority":        {accepts: []any{"low", "normal", "high"}},
	"TaskCreateParams.locale":          {accepts: []any{"zh-CN", "en-US"}},
	"TaskCreateParams.idempotency_key": {maxChars: agora.MaxKeyChars, about: "Makes a retry return the caller's first task."},
	"Team.members":                     required,
	"TeamMember.role":                  required,
	"TeamMember.agentId":               required,
	"Workflow.stages":                  required,
	"Gate.type":                        {about: "Required beside any other field. By default command."},
	"Gate.required":                    {min: "1", max: number(agora.MaxQuorum), about: "Required when type is quorum."},
	"Gate.timeout_sec":                 {min: "1", max: number(365 * 24 * 3600), about: "Required when type is auto_timeout."},
	"BoundSession.presence_state":      {accepts: []any{"active", "idle", "closed"}},
	"Stage.id":                         required,
	"Task.next_cursor":                 {about: "On the last task of a page that has another after it."},
	"TaskListParams.awaits_human":      {about: "Only tasks that wait for a person's decision."},
	"TaskVisit.visit":                  {min: "0", about: "Refuse the request if the task has left this visit."},
	"TaskChangeParams.reason":          {maxChars: agora.MaxReasonChars},
	"TaskDecideParams.comment":         {maxChars: agora.MaxReasonChars},
	"TaskDecideParams.reason":          {maxChars: agora.MaxReasonChars},
	"TaskConfirmParams.vote":           required,
	"TaskConfirmParams.comment":        {maxChars: agora.MaxReasonChars},
	"BoundSession.runtime_provider":    {required: true, enum: []any{"dsh", "openclaw", "cc-connect", "acpx", "tmux"}},
	"BoundSession.runtime_session_ref": required,

	"ArtifactLabel.name":               {required: true, maxChars: agora.MaxArtifactNameChars},
	"ArtifactLabel.kind":               {required: true, maxChars: agora.MaxArtifactKindChars},
	"ArtifactLabel.media_type":         {required: true, maxChars: agora.MaxKeyChars},
	"ArtifactLabel.owner_kind":         required,
	"ArtifactLabel.owner_ref":          {required: true, maxChars: agora.MaxKeyChars},
	"ArtifactPutParams.content_base64": {required: true, about: "From 1 to 5,000,000 bytes, in standard base64."},
	"MemoryNote.scope":                 {required: true, about: "task, agent_private and project_shared need the visibilities task, private and project."},
	"MemoryNote.content":               {required: true, maxChars: agora.MaxMemoryChars},
	"MemoryNote.visibility":            required,
	"MemoryNote.source":                {required: true, about: "Where the author says that it came from."},
	"MemorySource.kind":                required,
	"Memory.author":                    {about: "Who really stored it."},
	"MemoryAddParams.ttl_seconds":      {min: "1", max: number(365 * 24 * 3600), about: "Without it the entry never expires."},
	"MemoryQueryParams.scopes":         required,
	"MemoryQueryParams.limit":          {min: "1", max: number(agora.MaxMemoryPage)},

	"Push.id":              required,
	"PushReceiver.url":     required,
	"PushSetParams.bodies": {required: true, about: `What to POST for each ending. The strings "\u0000text" and "\u0000time" become the answer or the error, and the time.`},
	"PushBodies.completed": required,
	"PushBodies.failed":    required,
	"PushBodies.cancelled": required,

	"CredentialIssueParams.scopes":             {accepts: nodeScopes},
	"CredentialIssueParams.expires_in_seconds": {min: "60", max: number(365 * 24 * 3600), about: "Without it the token never expires."},
	"CredentialRotateParams.overlap_seconds":   {min: "0", max: number(30 * 24 * 3600), about: "How long the old token goes on working."},
	"PruneParams.older_than_seconds":           {required: true, min: "1", max: number(100 * 365 * 24 * 3600)},
}

// routeRules adjust the bodies of routes that share a type and ask different things of it.
var routeRules = map[string]struct{ required, without []string }{
	"NodeDispatchCreate":  {required: []string{"runtime_target_ref", "idempotency_key"}},
	"OperationBegin":      {required: []string{"node_id", "root", "project_file"}},
	"MemoryAdd":           {required: []string{"owner_ref"}},
	"NodeCredentialIssue": {required: []string{"scopes"}, without: []string{"client", "targets"}},
	"ClientTokenIssue":    {required: []string{"client"}, without: []string{"scopes"}},
}

// ruleOf returns the rule for one of t's fields, which may be promoted.
func ruleOf(t reflect.Type, field reflect.StructField, wireName string) rule {
	if depth := len(field.Index); depth > 1 {
		t = t.FieldByIndex(field.Index[:depth-1]).Type
	}
	return rules[t.Name()+"."+wireName]
}

// describe applies the part of r that holds in answers.
func (r rule) describe(s *jsonschema.Schema) {
	s.Description = r.about
	if r.enum != nil {
		s.Enum = r.enum
	}
}

// constrain applies all of r.
func (r rule) constrain(s *jsonschema.Schema) {
	r.describe(s)
	s.Minimum, s.Maximum = r.min, r.max
	if r.accepts != nil {
		cmp.Or(s.Items, s).Enum = r.accepts
	}
	if r.maxChars > 0 {
		s.MaxLength = &r.maxChars
	}
}
