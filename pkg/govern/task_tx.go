package govern

import (
	"errors"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
)

// taskTx carries out a task's decisions, within one write.
type taskTx struct {
	tx *hub.Tx
	*task
	// by is who asked for the change, or empty if a dispatch or a lease brought it about.
	by string
	// freed says that it gave up a lease, and wantsLease that a step waits for one.
	freed, wantsLease bool
}

// openTask readies a stored task for a change.
func openTask(tx *hub.Tx, t *task, by string) (*taskTx, error) {
	o, err := readOperation(tx, t.OperationID)
	if err == nil {
		t.project, err = o.project()
	}
	return &taskTx{tx: tx, task: t, by: by}, err
}

// stepTask is [task.change] by the store itself, unless the task has ended.
func stepTask(tx *hub.Tx, id string, decide func(*taskTx) error) error {
	t, err := readTask(tx, id)
	if err != nil || !t.isOpen() {
		return err
	}
	return t.change(tx, "", decide)
}

// change calls decide on an open task, and commits what comes of that.
func (t *task) change(tx *hub.Tx, by string, decide func(*taskTx) error) error {
	x, err := openTask(tx, t, by)
	if err != nil {
		return err
	}
	if err := decide(x); err != nil {
		return err
	}
	return x.commit()
}

// commit carries out what has been decided, starts every step that can start, and
// saves the task.
func (x *taskTx) commit() error {
	if err := x.applyEffects(x.by); err != nil {
		return err
	}
	var err error
	if x.Status.Terminal() {
		x.freed, err = true, endTask(x.tx, &x.GovernedTask, x.by)
	} else {
		err = x.startSteps()
	}
	if err != nil {
		return err
	}
	before := x.Due
	if x.takeStock(); x.Due != nil && (before == nil || before.Text != x.Due.Text) {
		x.record("decision-due", details{"kind": x.Due.Kind, "node_ids": x.Due.StepIDs})
	}
	if err := x.applyEffects(""); err != nil {
		return err
	}
	if x.save(x.tx, x.wantsLease); x.freed {
		return leasesFreed(x.tx, x.Checkout)
	}
	return nil
}

func (x *taskTx) applyEffects(by string) error {
	effects := x.effects
	x.effects = taskEffects{}
	for _, e := range effects.events {
		auditTask(x.tx, &x.GovernedTask, by, "gac/"+e.kind, e.details)
	}
	for _, id := range effects.released {
		if s := x.step(id); len(s.WriteScope)+len(s.Resources) > 0 {
			releaseLease(x.tx, x.OperationID, id)
			x.freed = true
		}
	}
	for _, s := range effects.stops {
		if err := x.tx.Cancel(s.dispatchID, s.reason); err != nil {
			return err
		}
	}
	return nil
}

func (x *taskTx) startSteps() error {
	for _, s := range x.stepsWhere(withStatus(agora.StepPending)) {
		if s.Waiting = x.gate(s); s.Waiting != "" {
			continue
		}
		busy, err := acquireLease(x.tx, agora.Lease{
			Checkout: x.Checkout, Owner: x.Owner, OperationID: x.OperationID, TaskID: x.ID, StepID: s.ID, Paths: s.WriteScope, Resources: s.Resources,
		})
		if busy != "" {
			s.Waiting, x.wantsLease = "waits for a lease: "+busy, true
		} else if err == nil {
			err = x.dispatch(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dispatch blocks a step that is refused, as when its agent has gone.
func (x *taskTx) dispatch(s *agora.TaskStep) error {
	d, err := x.tx.Create(x.Who, hub.Holder{Kind: hub.KindGoverned, ID: x.ID}, x.request(s))
	if refusal, ok := errors.AsType[*agora.Error](err); ok {
		releaseLease(x.tx, x.OperationID, s.ID)
		s.Status, s.Error = agora.StepBlocked, "it could not be sent: "+refusal.Message
		x.record("node-blocked", details{"node_id": s.ID, "error": s.Error})
		return nil
	} else if err == nil {
		x.begin(s, d)
	}
	return err
}

// askRequirement puts the requirement to the user, unless that has been done.
func (x *taskTx) askRequirement() error {
	consent, err := askRequirement(x.tx, &x.GovernedTask, x.by)
	x.Consent = &consent
	return err
}
