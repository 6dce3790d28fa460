package govern_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAnOperationAndItsTask(t *testing.T) {
	t.Parallel()
	w, ctx := newLeaseWorld(t, testkit.StartStore(t)), t.Context()
	editor, c := w.newSession(), w.newSession()
	builder := agora.StepSpec{WriteScope: []string{"a/"}}
	edit := editor.assess(agora.DirectEdit, "a/x.c")
	check.Fails(t, check.Err(editor.GovernedCreate(ctx, leaseTask(edit.ID, builder))), agora.ErrForbidden, "GAC_TASK_UPGRADE_APPROVAL_REQUIRED")
	task := w.startTask(c, builder)

	// A step waits for a direct edit whose session is gone, but not for ever.
	if w.claimAll(); len(w.claimed) > 0 {
		t.Fatal("the builder started beside a direct edit")
	}
	check.Contains(t, string(agora.ObjectOf(check.Must(c.GovernedGet(ctx, agora.GovernedGetParams{ID: task.ID})))), "held by the direct edit "+edit.ID)
	w.store.Advance(agora.DirectLease)
	check.Eventually(t, "the builder starts", func() bool {
		w.worker.Heartbeat()
		w.claimAll()
		return len(w.claimed) > 0
	})
	check.Fails(t, check.Err(editor.lease(edit.ID)), agora.ErrConflict, "step builder0 of task "+task.ID)

	const locked = "GAC_ACTIVE_TASK_MODE_LOCKED"
	check.Fails(t, check.Err(c.tryAssess(assessedAs(agora.DirectEdit, "b"))), agora.ErrConflict, locked)
	check.Fails(t, check.Err(c.OperationBegin(ctx, agora.OperationBeginParams{MainAgent: c.agent})), agora.ErrConflict, locked)
	check.Fails(t, check.Err(c.OperationEnd(ctx, agora.OperationEndParams{ID: task.OperationID})), agora.ErrConflict, locked)
	check.Fails(t, check.Err(c.GovernedCreate(ctx, leaseTask(task.OperationID, builder, builder))), agora.ErrConflict, "one task")

	handedOn := check.Must(c.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", ParentID: w.claimed[0].ID}}))
	for _, parent := range []string{w.claimed[0].ID, handedOn.ID} {
		child := w.newSession()
		child.agent.ParentID = parent
		check.Fails(t, check.Err(child.tryAssess(assessedAs(agora.DirectEdit, "b"))), agora.ErrForbidden, "GAC_OPERATION_ROOT_REQUIRED")
	}

	// Cancelling the task is no way round the user.
	check.Must(c.GovernedCancel(ctx, agora.GovernedCancelParams{ID: task.ID}))
	c.isAt(agora.OperationEnded, agora.ReadOnly)
	c.assess(agora.DirectEdit, "a/")
	c.isAt(agora.OperationPending, agora.ReadOnly)
	check.Must(editor.lease(edit.ID))

	events := check.Must(c.GovernAuditList(ctx, agora.GovernAuditListParams{TaskID: task.ID})).Events
	if events[0].Type != "gac/task-created" || events[len(events)-1].Type != "gac/operation-ended" {
		t.Errorf("the task's trail is %+v", events)
	}
}
