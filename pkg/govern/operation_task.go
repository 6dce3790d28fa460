package govern

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/project"
)

// This file is what a governed task asks of its operation.

// consentedProject returns o's pinned project, if the user has agreed to a task that
// has not been made yet. A file that is given must be the one that was agreed to.
func (o *operation) consentedProject(file []byte) (*project.Project, error) {
	switch {
	case o.ID == "":
		return nil, agora.Errorf(agora.ErrForbidden, "GAC_TASK_UPGRADE_APPROVAL_REQUIRED: this session has no operation; assess the change with gac_project first")
	case o.TaskID != "":
		return nil, agora.Errorf(agora.ErrConflict, "GAC_TASK_ALREADY_EXISTS: a consent is for one task, and that of %s was used: %s", o.ID, o.nextStep())
	case !o.Mode.NeedsTask():
		return nil, agora.Errorf(agora.ErrForbidden, "GAC_TASK_UPGRADE_APPROVAL_REQUIRED: %s has no consent to a task: %s", o.ID, o.nextStep())
	case o.isOtherProjectFile(file):
		return nil, agora.Errorf(agora.ErrConflict,
			"GAC_UPGRADE_APPROVAL_STALE: project.json has changed since the user agreed; ask again with gac_project request_upgrade")
	}
	return o.project()
}

// startTask spends the consent on a task, which locks the operation until endTask.
func (o *operation) startTask(tx *hub.Tx, taskID string) {
	o.TaskID, o.Consent.SpentAt = taskID, tx.Now()
	o.saveConsent(tx, *o.Consent)
	o.save(tx)
}

// endTask ends the operation of a task that has ended, voids its open consents and
// frees all of its leases. Once the task is saved, the caller calls leasesFreed.
func endTask(tx *hub.Tx, t *agora.GovernedTask, by string) error {
	o, err := readOperation(tx, t.OperationID)
	if err != nil || !o.isOpen() {
		return err
	}
	tx.Exec(deleteLeases, o.ID)
	if t.Status == agora.GovernedCompleted {
		err = o.liftEscalations(tx)
	} else {
		o.noteEscalation(tx)
	}
	if err != nil {
		return err
	}
	if err := o.end(tx, by, "its task was "+string(t.Status)); err != nil {
		return err
	}
	o.save(tx)
	return nil
}

// askRequirement asks the user to confirm a task's frozen requirement, and voids the
// question about any other. requirementDecided hears the answer. Asking again returns
// the same consent while that is open or allowed.
func askRequirement(tx *hub.Tx, t *agora.GovernedTask, by string) (agora.Consent, error) {
	o, err := readOperation(tx, t.OperationID)
	if err != nil {
		return agora.Consent{}, err
	}
	question := requirementQuestion(t)
	err = o.voidConsents(tx, "the requirement changed", func(c agora.Consent) bool {
		return c.Kind == agora.ConsentRequirement && c.Subject != question.Subject
	})
	if err != nil {
		return agora.Consent{}, err
	}
	return o.ask(tx, by, question)
}
