package openapi

import (
	"reflect"

	"github.com/agora/agora/pkg/agora"
)

var nodeScopes = anyOf(agora.NodeScopes())

var workerEvents = []any{
	agora.EventText, agora.EventThinking, agora.EventToolCall, agora.EventToolResult, agora.EventTurnStart, agora.EventTurnEnd, agora.EventProgress,
	agora.EventUsage,
}

var waitReasons = []any{agora.WaitNeedsAnswer, agora.WaitNeedsApproval, agora.WaitQueued, agora.WaitNodeOffline, agora.WaitNodeFull, agora.WaitAgentMissing, agora.WaitContextBusy, agora.WaitWorkspaceBusy}

// enums has the constants of each type, which reflection cannot see. A test compares it with them.
var enums = map[reflect.Type][]any{
	reflect.TypeFor[agora.Status]():           {agora.Pending, agora.Claimed, agora.Completed, agora.Failed, agora.Cancelled},
	reflect.TypeFor[agora.DeliveryStatus]():   {agora.DeliveryPending, agora.DeliveryClaimed, agora.DeliveryDelivered, agora.DeliveryFailed},
	reflect.TypeFor[agora.CredentialStatus](): {agora.CredentialActive, agora.CredentialRotated, agora.CredentialRevoked, agora.CredentialExpired},
	reflect.TypeFor[agora.AskKind]():          {agora.AskQuestion, agora.AskPermission},
	reflect.TypeFor[agora.AskStatus]():        {agora.AskOpen, agora.AskAnswered, agora.AskAllowed, agora.AskDenied, agora.AskExpired, agora.AskVoid},
	reflect.TypeFor[agora.Policy]():           {agora.PolicyHuman, agora.PolicyCaller, agora.PolicyAllow, agora.PolicyDeny},
	reflect.TypeFor[agora.Verdict]():          {agora.Allow, agora.Deny},
	reflect.TypeFor[agora.MergeStatus]():      anyOf(agora.MergeStatuses()),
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
	reflect.TypeFor[agora.StepRole]():  anyOf(agora.StepRoles()),
	reflect.TypeFor[agora.RunMode]():   anyOf(agora.RunModes()),
	reflect.TypeFor[agora.RunStatus](): anyOf(agora.RunStatuses()),
	reflect.TypeFor[agora.StopCode](): {
		agora.StopCompleted, agora.StopMemberFailed, agora.StopAllFailed, agora.StopNoTarget, agora.StopNoVerifier, agora.StopLowGain, agora.StopDeadline,
		agora.StopMaxTokens, agora.StopMaxToolCalls, agora.StopMaxCost, agora.StopCancelled, agora.StopInternal,
	},
	reflect.TypeFor[agora.MemberRole]():   {agora.RolePrimary, agora.RoleInvestigator, agora.RoleReviewer, agora.RoleVerifier, agora.RoleArbitrator},
	reflect.TypeFor[agora.ConflictKind](): {agora.ClaimConflict, agora.UnsupportedClaim, agora.EnvironmentDrift},
	reflect.TypeFor[agora.Code]():         anyOf(agora.Codes()),
}

func anyOf[T any](values []T) (all []any) {
	for _, value := range values {
		all = append(all, value)
	}
	return all
}
