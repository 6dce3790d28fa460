package action

import (
	"cmp"
	"context"
	"time"

	"github.com/agora/agora/pkg/agora"
)

func (env Env) actor() agora.Actor {
	return agora.Actor{SessionID: env.Seat.SessionID, ParentID: env.ParentID}
}

// id returns the task that is named, or else the newest of the caller's session.
func (r GovernedRef) id(ctx context.Context, env Env) (string, error) {
	if r.TaskID != "" {
		return r.TaskID, nil
	}
	if env.Seat.SessionID != "" {
		own, err := env.Store.GovernedList(ctx, agora.GovernedListParams{SessionID: env.Seat.SessionID, Page: agora.Page{Limit: 1}})
		if err != nil {
			return "", err
		} else if len(own.Tasks) > 0 {
			return own.Tasks[0].ID, nil
		}
	}
	return "", agora.Invalidf("task_id", `is required; %s with action "list" shows the tasks`, GacTask)
}

func (r GovernedRef) get(ctx context.Context, env Env) (agora.GovernedTask, error) {
	id, err := r.id(ctx, env)
	if err != nil {
		return agora.GovernedTask{}, err
	}
	return env.Store.GovernedGet(ctx, agora.GovernedGetParams{ID: id})
}

type taskResult = Result[GovernedOutline]

// A taskMove is a call of the store, and the wait that follows it.
type taskMove struct {
	GovernedRef
	decisionWait
	usualWait time.Duration
	// asks says that an unconfirmed requirement is put to the user.
	asks bool
}

func (m taskMove) make(ctx context.Context, env Env, call func(id string) (agora.GovernedTask, error)) (res taskResult, err error) {
	wait, err := waitFor(env, m.WaitSeconds, m.usualWait)
	if err != nil {
		return res, err
	}
	id, err := m.id(ctx, env)
	if err != nil {
		return res, err
	}
	t, err := call(id)
	if err != nil {
		return res, err
	}
	var note string
	if m.asks && awaitsUser(t) {
		var answered bool
		if answered, note = env.ask(ctx, t.Consent); answered {
			if t, err = (GovernedRef{t.ID}).get(ctx, env); err != nil {
				return res, err
			}
		}
	}
	if awaitsUser(t) && m.WaitSeconds == 0 {
		wait = min(wait, approvalWait)
	}
	if t, err = awaitDecision(ctx, env, t, wait); err != nil {
		return res, advise(err, "The task "+cell(t.ID)+" is stored, and was not cancelled.")
	}
	return result(outlineOf(t), governedText(t), note+governedAdvice(ctx, env, t)), nil
}

func awaitsUser(t agora.GovernedTask) bool { return !t.Status.Terminal() && isOpen(t.Consent) }

// awaitDecision waits until the task has ended, or its main agent has something to
// decide. What the user has to decide does not end the wait.
func awaitDecision(ctx context.Context, env Env, t agora.GovernedTask, wait time.Duration) (agora.GovernedTask, error) {
	settled := func(t agora.GovernedTask) bool { return t.Status.Terminal() || (t.Due != nil && !awaitsUser(t)) }
	return holdUntil(ctx, wait, t, settled, func(t agora.GovernedTask, holdMS int) (agora.GovernedTask, error) {
		env.tell(cell(t.ID) + ": " + governedActivity(t))
		return env.Store.GovernedGet(ctx, agora.GovernedGetParams{ID: t.ID, AfterVersion: t.Version, WaitMS: holdMS})
	})
}

func (m taskMove) look(ctx context.Context, env Env) (taskResult, error) {
	return m.make(ctx, env, func(id string) (agora.GovernedTask, error) { return GovernedRef{id}.get(ctx, env) })
}

func governedStatus(ctx context.Context, env Env, in statusInput) (taskResult, error) {
	return taskMove{GovernedRef: in.GovernedRef, decisionWait: in.decisionWait}.look(ctx, env)
}

func advanceGoverned(ctx context.Context, env Env, in statusInput) (taskResult, error) {
	return taskMove{in.GovernedRef, in.decisionWait, longestWait, true}.look(ctx, env)
}

func createGoverned(ctx context.Context, env Env, in createInput) (res taskResult, err error) {
	site, op, err := in.operation(ctx, env, in.projectRef)
	if err == nil {
		err = site.readyForTask(ctx, env)
	}
	if err != nil {
		return res, err
	}
	if op.ProjectHash != site.project.Hash && op.TaskID == "" {
		return res, agora.Errorf(agora.ErrConflict, `GAC_UPGRADE_APPROVAL_STALE: the project file has changed since the assessment. Call %s with action "assess", then "request_upgrade" again`, GacProject)
	}
	p := agora.GovernedCreateParams{
		OperationID: op.ID, Name: in.TaskID, Mode: in.Mode, Requirement: in.requirement(), Contract: in.Contract,
		Plan: in.Plan, Agent: in.Agent, StepSeconds: in.StepSeconds, Actor: env.actor(),
	}
	// The operation stands for the task that does not exist yet.
	return taskMove{GovernedRef{op.ID}, in.decisionWait, 0, true}.make(ctx, env, func(string) (agora.GovernedTask, error) {
		return resend(ctx, func() (agora.GovernedTask, error) { return env.Store.GovernedCreate(ctx, p) })
	})
}

func (in requirementInput) requirement() agora.Requirement {
	return agora.Requirement{Text: in.Requirement, Criteria: in.Criteria}
}

func reviseGoverned(ctx context.Context, env Env, in reviseInput) (taskResult, error) {
	return taskMove{in.GovernedRef, in.decisionWait, 0, true}.make(ctx, env, func(id string) (agora.GovernedTask, error) {
		p := agora.GovernedReviseParams{ID: id, Contract: in.Contract, Plan: in.NewPlan, Reason: in.Reason, Actor: env.actor()}
		if in.Requirement != "" || len(in.Criteria) > 0 {
			t, err := GovernedRef{id}.get(ctx, env)
			if err != nil {
				return t, err
			}
			p.Requirement = &agora.Requirement{Text: cmp.Or(in.Requirement, t.Requirement.Text), Criteria: in.Criteria}
			if len(in.Criteria) == 0 {
				p.Requirement.Criteria = t.Requirement.Criteria
			}
		} else if p.Contract == nil && !p.Plan {
			return agora.GovernedTask{}, agora.Errorf(agora.ErrInvalid, "give requirement, acceptance_criteria, interface_contract or new_plan")
		}
		return env.Store.GovernedRevise(ctx, p)
	})
}

func governedContract(ctx context.Context, env Env, in freezeInput) (taskResult, error) {
	switch {
	case in.ContractAction != "" && in.ContractAction != "status" && in.ContractAction != "freeze":
		return taskResult{}, agora.Invalidf("contract_action", "must be status or freeze")
	case in.ContractAction == "freeze" && in.Contract == nil:
		return taskResult{}, agora.Invalidf("interface_contract", "is required to freeze a contract")
	case in.ContractAction == "status" || in.Contract == nil:
		return reading(contractReport)(ctx, env, in.governedReadInput)
	}
	return reviseGoverned(ctx, env, reviseInput{GovernedRef: in.GovernedRef, contractInput: in.contractInput, because: in.because})
}

func governedDesign(ctx context.Context, env Env, in designInput) (taskResult, error) {
	switch action := agora.DesignAction(in.DesignAction); {
	case action == "" || action == "status":
		return reading(designReport)(ctx, env, in.governedReadInput)
	case action != agora.ApproveDesign && action != agora.ReviseDesign && action != agora.EscalateDesign:
		return taskResult{}, agora.Invalidf("design_action", "must be one of: status, approve, revise, escalate")
	case in.DesignID == "":
		return taskResult{}, agora.Invalidf("design_id", `is required: a decision names the version that you read with design_action "status"`)
	}
	return taskMove{GovernedRef: in.GovernedRef, decisionWait: in.decisionWait}.make(ctx, env, func(id string) (agora.GovernedTask, error) {
		return env.Store.GovernedDesign(ctx, agora.GovernedDesignParams{
			ID: id, DesignID: in.DesignID, Action: agora.DesignAction(in.DesignAction), Reason: in.Reason, Actor: env.actor(),
		})
	})
}

func governedReview(ctx context.Context, env Env, in reviewInput) (taskResult, error) {
	return reading(reviewReport)(ctx, env, in.governedReadInput)
}

func reopenGoverned(ctx context.Context, env Env, in reopenInput) (taskResult, error) {
	return taskMove{GovernedRef: in.GovernedRef, decisionWait: in.decisionWait}.make(ctx, env, func(id string) (agora.GovernedTask, error) {
		return env.Store.GovernedReopen(ctx, agora.GovernedReopenParams{ID: id, StepID: in.NodeID, Reason: in.Reason, Actor: env.actor()})
	})
}

func completeGoverned(ctx context.Context, env Env, in statusInput) (taskResult, error) {
	return taskMove{in.GovernedRef, in.decisionWait, longestWait, false}.make(ctx, env, func(id string) (agora.GovernedTask, error) {
		return resend(ctx, func() (agora.GovernedTask, error) {
			return env.Store.GovernedComplete(ctx, agora.GovernedCompleteParams{ID: id, Actor: env.actor()})
		})
	})
}

func cancelGoverned(ctx context.Context, env Env, in abandonInput) (taskResult, error) {
	return taskMove{GovernedRef: in.GovernedRef}.make(ctx, env, func(id string) (agora.GovernedTask, error) {
		return env.Store.GovernedCancel(ctx, agora.GovernedCancelParams{ID: id, Reason: in.Reason, Actor: env.actor()})
	})
}

// A report is a long text about a task, and what to do once it has all been read.
// That may be the task's own advice.
type report func(t agora.GovernedTask, advice string) (text, next string)

func reading(write report) func(context.Context, Env, governedReadInput) (taskResult, error) {
	return func(ctx context.Context, env Env, in governedReadInput) (res taskResult, err error) {
		if err := in.check(); err != nil {
			return res, err
		}
		t, err := in.get(ctx, env)
		if err != nil {
			return res, err
		}
		text, next := write(t, governedAdvice(ctx, env, t))
		text, rest := textWindow(env, text, in.Offset)
		if rest != 0 {
			next = readOnAdvice(rest, "repeat this call with")
		}
		return result(outlineOf(t), text, next), nil
	}
}
