package govern

import (
	"context"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/scope"
)

// exemptPath is the form in which an exemption names its file.
func exemptPath(root, path string) (string, error) {
	file, err := scope.Relative(root, path)
	if err != nil || scope.Reserved(file) {
		return "", agora.Invalidf("path", "%q is outside the project, or in .git or .dsh/gac, where no exemption reaches", path)
	}
	return file, nil
}

func (o *operation) askExemption(tx *hub.Tx, by string, request agora.ConsentRequestParams) (agora.Consent, error) {
	if err := o.checkNotPending(); err != nil {
		return agora.Consent{}, err
	}
	p, err := o.project()
	if o.isOtherProjectFile(request.ProjectFile) {
		p, err = parseProjectFile(request.ProjectFile)
	}
	if err != nil {
		return agora.Consent{}, err
	}
	file, err := exemptPath(o.Root, request.Path)
	if err != nil {
		return agora.Consent{}, err
	}
	if !p.Protects(file) {
		return agora.Consent{}, agora.Invalidf("path", "%q is not among the paths that project.json protects, so no exemption applies to it", file)
	}
	if o.Status == agora.OperationDirect && o.Assessment != nil {
		return agora.Consent{}, agora.Errorf(agora.ErrConflict, "an assessed operation writes only its target_paths, protected or not, so no exemption applies; assess again with %q among them", file)
	}
	return o.ask(tx, by, exemptionQuestion(o.Operation, file, request.Reason))
}

func (o *operation) checkNotPending() error {
	if o.Status == agora.OperationPending {
		return agora.Errorf(agora.ErrConflict, "GAC_COORDINATOR_WRITE_DENIED: nothing may be written now: %s", o.nextStep())
	}
	return nil
}

// ExemptionSpend uses up an exemption for its one write.
func (s *Service) ExemptionSpend(_ context.Context, p agora.ExemptionSpendParams) (c agora.Consent, err error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return c, err
	}
	_, err = s.changeOperation(p.OperationID, func(tx *hub.Tx, o *operation) error {
		live, err := o.liveConsents(tx)
		if err != nil {
			return err
		}
		file, err := exemptPath(o.Root, p.Path)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(live, func(c agora.Consent) bool {
			return c.Kind == agora.ConsentExemption && c.Status == agora.AskAllowed && c.Paths[0] == file
		})
		if i < 0 {
			return agora.Errorf(agora.ErrForbidden,
				"GAC_COORDINATOR_WRITE_DENIED: %q is protected, and has no unused exemption; have a task change it, or ask for one with gac_scope", file)
		}
		if err := o.checkNotPending(); err != nil {
			return err
		}
		if err := refuseIfBusy(leaseInTheWay(tx, o.directLease(tx.Now(), []string{file}, nil))); err != nil {
			return err
		}
		c = live[i]
		c.SpentAt = tx.Now()
		o.saveConsent(tx, c)
		o.audit(tx, s.caller.Name(), "gac/coordinator-override", details{"consent_id": c.ID, "path": file, "granted_by": c.DecidedBy})
		return nil
	})
	return rows.Written(withPage(s.caller.Hub(), c), err)
}
