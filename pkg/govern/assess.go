package govern

import (
	"bytes"
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/store"
)

// OperationAssess gives an operation its assessment, and with that its mode.
func (s *Service) OperationAssess(_ context.Context, p agora.OperationAssessParams) (agora.Operation, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Operation{}, err
	}
	return rows.Write(s.caller, store.Cost{Bytes: len(p.ProjectFile)}, func(tx *hub.Tx) (agora.Operation, error) {
		o, err := s.openOperation(tx, p.OperationID, p.MainAgent)
		if err == nil {
			err = o.assess(tx, s.caller.Name(), normalAssessment(p.Assessment), p.ProjectFile)
		}
		return o.settled(tx, err)
	})
}

func (o *operation) isOtherProjectFile(file []byte) bool {
	if len(file) == 0 || bytes.Equal(file, o.projectFile) {
		return false
	}
	p, err := project.Parse(file)
	return err != nil || p.Hash != o.ProjectHash
}

// assess takes a normal assessment, and the project file if the caller sent it.
func (o *operation) assess(tx *hub.Tx, by string, a agora.Assessment, file []byte) error {
	if err := o.checkUnlocked(); err != nil {
		return err
	}
	if o.isOtherProjectFile(file) || sha256Of(a) != o.AssessmentRef {
		if err := o.revise(tx, by, a, file); err != nil {
			return err
		}
	}
	if o.Mode != agora.DirectEdit {
		o.dropLease(tx, by)
		return nil
	}
	return o.takeLease(tx, by, nil)
}

// revise replaces the assessment and the project file, and voids what was agreed under them.
func (o *operation) revise(tx *hub.Tx, by string, a agora.Assessment, file []byte) error {
	if len(file) == 0 {
		file = o.projectFile
	}
	p, err := parseProjectFile(file)
	if err != nil {
		return err
	}
	targets, err := checkAssessment(a, p)
	if err != nil {
		return err
	}
	if err := o.voidConsents(tx, "the assessment or project.json changed", anyConsent); err != nil {
		return err
	}
	o.pin(p)
	o.Revision, o.changed, o.freed = o.Revision+1, true, o.Lease != nil
	o.Assessment, o.AssessmentRef, o.SuggestedMode, o.Consent = &a, sha256Of(a), modeOf(a), nil
	o.HighRiskPaths = entriesWhere(a.TargetPaths, func(one scope.Scope) bool { return o.budget.Touches(p.Risk.HighRiskPaths, one) })
	if o.SuggestedMode.NeedsTask() {
		o.noteEscalation(tx)
	}
	earlier, err := o.readEscalations(tx)
	if err != nil {
		return err
	}
	o.Status, o.Mode = agora.OperationDirect, o.SuggestedMode
	if o.SuggestedMode.NeedsTask() || len(o.undercut(earlier, targets)) > 0 {
		o.Status, o.Mode = agora.OperationPending, agora.ReadOnly
	}
	if err := o.budget.Err(); err != nil {
		return errAssessment("assessment.target_paths", "cannot be judged: %v", err)
	}
	if o.SuggestedMode == agora.DirectEdit && o.Status == agora.OperationPending {
		// The user is not asked about an edit that could not start.
		if err := refuseIfBusy(leaseInTheWay(tx, o.directLease(tx.Now(), a.TargetPaths, nil))); err != nil {
			return err
		}
	}
	o.audit(tx, by, "gac/mode-declared", details{
		"mode": o.Mode, "suggested_mode": o.SuggestedMode, "status": o.Status, "revision": o.Revision, "assessment": a,
		"assessment_ref": o.AssessmentRef, "project_hash": o.ProjectHash, "high_risk_paths": o.HighRiskPaths,
	})
	return nil
}
