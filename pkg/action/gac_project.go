package action

import (
	"cmp"
	"context"
	"errors"

	"github.com/agora/agora/pkg/agora"
)

// Inspection is what gac_project inspect and gac_scope find.
type Inspection struct {
	Governed bool `json:"governed"`
	// AdapterStatus is loaded, absent or invalid.
	AdapterStatus string           `json:"adapter_status"`
	ProjectID     string           `json:"project_id,omitzero"`
	HighRiskPaths []string         `json:"high_risk_paths,omitempty"`
	Capabilities  []string         `json:"capabilities,omitempty"`
	Operation     *agora.Operation `json:"operation,omitzero"`
}

// inspect describes the project with rules, and its operation if there is one.
func (in inspectInput) inspect(ctx context.Context, env Env, rules func(*sheet, site)) (res Result[Inspection], err error) {
	s, err := in.locate(ctx, env)
	if err != nil {
		return res, err
	}
	if s.project == nil {
		found := Inspection{Governed: true, AdapterStatus: "invalid"}
		if errors.Is(s.problem, agora.ErrNotFound) {
			found = Inspection{AdapterStatus: "absent"}
		}
		return result(found, "", Sanitize(s.problem.Error())), nil
	}
	p := s.project
	found := Inspection{Governed: true, AdapterStatus: "loaded", ProjectID: p.ID, HighRiskPaths: p.Risk.HighRiskPaths.Entries(), Capabilities: p.Capabilities}
	if found.Operation, err = in.find(ctx, env, s); err != nil {
		return res, err
	}
	var text sheet
	text.field("Project", cell(p.ID)+", in "+cell(s.Root))
	if found.Operation != nil {
		text.operation(*found.Operation)
	}
	if p.Authority.Protected {
		text.field("Protected", pathsText(p.Authority.ProtectedPaths.Entries()))
	}
	rules(&text, s)
	return result(found, text.text(), operationAdvice(env, found.Operation)), nil
}

func inspectProject(ctx context.Context, env Env, in inspectInput) (Result[Inspection], error) {
	return in.inspect(ctx, env, func(text *sheet, s site) {
		p := s.project
		text.field("High risk", pathsText(p.Risk.HighRiskPaths.Entries()))
		text.field("Invariants", pathsText(p.Risk.CoreInvariants))
		text.field("Test paths", pathsText(p.Authority.TestPaths.Entries()))
		if p.Tests != nil {
			text.field("Tests", cell(p.Tests.String()))
		}
		text.section("Warnings", someBullets(p.Warnings))
		if err := s.readyForTask(ctx, env); err != nil {
			text.section("Direct edits work, but a task cannot start", quoted(env.wordsFor(err)))
		}
	})
}

type operationResult = Result[agora.Operation]

func describeOperation(env Env, op agora.Operation, note string) operationResult {
	var text sheet
	text.operation(op)
	return result(op, text.text(), note+operationAdvice(env, &op))
}

func beginOperation(ctx context.Context, env Env, in beginInput) (res operationResult, err error) {
	s, err := in.governedSite(ctx, env)
	if err != nil {
		return res, err
	}
	op, err := env.Store.OperationBegin(ctx, agora.OperationBeginParams{MainAgent: s.mainAgent(env), Reason: in.Reason})
	if err != nil {
		return res, err
	}
	return describeOperation(env, op, ""), nil
}

func assessOperation(ctx context.Context, env Env, in assessInput) (res operationResult, err error) {
	s, err := in.governedSite(ctx, env)
	if err = cmp.Or(err, in.require(env)); err != nil {
		return res, err
	}
	if _, err := in.find(ctx, env, s); err != nil {
		return res, err
	}
	op, err := env.Store.OperationAssess(ctx, agora.OperationAssessParams{OperationID: in.OperationID, MainAgent: s.mainAgent(env), Assessment: in.Assessment})
	if err != nil {
		return res, err
	}
	var note string
	if op.SuggestedMode.NeedsTask() {
		if err := s.readyForTask(ctx, env); err != nil {
			note = "A task cannot start until this is put right, so tell the user:\n" + quoted(env.wordsFor(err)) + "\nAfter that, assess again. "
		}
	}
	return describeOperation(env, op, note), nil
}

func requestUpgrade(ctx context.Context, env Env, in upgradeInput) (res operationResult, err error) {
	wait, err := waitFor(env, in.WaitSeconds, 0)
	if err != nil {
		return res, err
	}
	s, op, err := in.operation(ctx, env, in.projectRef)
	if err == nil && op.SuggestedMode.NeedsTask() {
		err = s.readyForTask(ctx, env)
	}
	if err != nil {
		return res, err
	}
	if op.Status == agora.OperationRejected {
		return describeOperation(env, *op, ""), nil
	}
	consent, err := env.Store.ConsentRequest(ctx, agora.ConsentRequestParams{OperationID: op.ID, MainAgent: s.mainAgent(env)})
	if err != nil {
		return res, err
	}
	answered, note := env.ask(ctx, &consent)
	if !answered {
		if _, err := awaitConsent(ctx, env, consent, wait); err != nil {
			return res, err
		}
	}
	// The answer is given even if the wait was ended by ctx.
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerGrace)
	defer cancel()
	now, err := env.Store.OperationGet(lasting, agora.OperationGetParams{ID: op.ID})
	if err != nil {
		return res, err
	}
	return describeOperation(env, now, note), nil
}

// endOperation needs no project file, so that a broken one cannot keep paths leased.
func endOperation(ctx context.Context, env Env, in operationRef) (res operationResult, err error) {
	if err := in.require(env); err != nil {
		return res, err
	}
	p := agora.OperationEndParams{ID: in.OperationID, SessionID: env.Seat.SessionID}
	if p.ID == "" {
		current, err := env.Store.OperationGet(ctx, agora.OperationGetParams{SessionID: p.SessionID})
		if errors.Is(err, agora.ErrNotFound) {
			return res, errNoOperation
		} else if err != nil {
			return res, err
		}
		p.ID = current.ID
	}
	op, err := env.Store.OperationEnd(ctx, p)
	if err != nil {
		return res, err
	}
	return describeOperation(env, op, ""), nil
}
