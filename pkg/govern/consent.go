package govern

import (
	"cmp"
	"context"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/store"
)

// ConsentRequest puts an operation's mode, or an exemption, to the user.
func (s *Service) ConsentRequest(_ context.Context, p agora.ConsentRequestParams) (c agora.Consent, err error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return c, err
	}
	return rows.Write(s.caller, store.Cost{Bytes: len(p.ProjectFile)}, func(tx *hub.Tx) (agora.Consent, error) {
		o, err := s.openOperation(tx, p.OperationID, p.MainAgent)
		if err != nil {
			return c, err
		}
		if p.Path != "" {
			c, err = o.askExemption(tx, s.caller.Name(), p)
		} else {
			c, err = o.askMode(tx, s.caller.Name(), p.ProjectFile)
		}
		if err != nil {
			return c, err
		}
		return withPage(tx.Hub, c), o.settle(tx)
	})
}

func (o *operation) askMode(tx *hub.Tx, by string, file []byte) (agora.Consent, error) {
	if (o.Status == agora.OperationPending || o.Mode.NeedsTask()) && o.isOtherProjectFile(file) {
		if err := o.assess(tx, by, *o.Assessment, file); err != nil {
			return agora.Consent{}, err
		}
	}
	if c := o.Consent; c != nil && (c.Status == agora.AskOpen || c.Status == agora.AskAllowed) {
		return *c, nil
	}
	if o.Status != agora.OperationPending {
		return agora.Consent{}, agora.Errorf(agora.ErrConflict, "GAC_UPGRADE_NOT_PENDING: there is nothing to ask: %s", o.nextStep())
	}
	p, err := o.project()
	if err != nil {
		return agora.Consent{}, err
	}
	if o.SuggestedMode.NeedsTask() {
		if err := cmp.Or(p.CheckReady(), checkWorkspace(tx, o.Checkout)); err != nil {
			return agora.Consent{}, err
		}
	}
	targets, err := scope.Parse(o.Assessment.TargetPaths)
	if err != nil {
		return agora.Consent{}, err
	}
	earlier, err := o.readEscalations(tx)
	if err != nil {
		return agora.Consent{}, err
	}
	c, err := o.ask(tx, by, modeQuestion(o.Operation, p, o.undercut(earlier, targets)))
	o.Consent = &c
	return c, err
}

// ConsentGet returns a consent, after waiting for its answer if told to.
func (s *Service) ConsentGet(ctx context.Context, p agora.ConsentGetParams) (c agora.Consent, err error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return c, err
	}
	err = s.caller.Await(ctx, p.ID, p.WaitMS, func() (done bool, err error) {
		c, err = visibleConsent(s.db.Reader(ctx), s.caller.Principal(), p.ID)
		return c.Status != agora.AskOpen, err
	})
	return rows.Written(withPage(s.caller.Hub(), c), err)
}

// ConsentList returns a page of the caller's consents.
func (s *Service) ConsentList(ctx context.Context, p agora.ConsentListParams) (agora.ConsentList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.ConsentList{}, err
	}
	listing := rows.NewestFirst(`SELECT seq, body FROM consents`).VisibleTo(s.caller.Principal()).
		Match("status", string(p.Status)).Match("operation_id", p.OperationID)
	if p.Decided {
		listing = listing.Where(`status IN ('allowed', 'denied')`)
	}
	page, err := rows.List(s.db.Reader(ctx), listing, p.Page, func(c *agora.Consent, _ int64) { *c = withPage(s.caller.Hub(), *c) })
	return agora.ConsentList{Consents: page.Items, NextCursor: page.Next}, err
}

// ConsentDecide settles a consent on a person's word.
func (s *Service) ConsentDecide(_ context.Context, p agora.ConsentDecideParams) (c agora.Consent, err error) {
	if err := s.caller.Admit(agora.ScopeHuman, p); err != nil {
		return c, err
	}
	who, status := s.caller.Principal(), agora.AskDenied
	if p.Verdict == agora.Allow {
		status = agora.AskAllowed
	}
	err = s.caller.Hub().Write(store.Cost{Urgent: true}, func(tx *hub.Tx) (err error) {
		switch c, err = visibleConsent(tx, who, p.ID); {
		case err != nil:
			return err
		case c.Kind == agora.ConsentExemption && !strings.HasPrefix(who.Name, agora.UserName("")):
			return agora.Errorf(agora.ErrForbidden, "an exemption is decided only on the dashboard: %s", withPage(tx.Hub, c).URL)
		case c.Status == status:
			return nil
		case c.Status == agora.AskVoid:
			return agora.Errorf(agora.ErrConflict, "GAC_UPGRADE_APPROVAL_STALE: this question is void, as %s; the agent must ask again", c.Comment)
		case c.Status != agora.AskOpen:
			return agora.Errorf(agora.ErrConflict, "this has already been %s by %s", c.Status, c.DecidedBy)
		}
		c.Status, c.DecidedBy, c.DecidedAt, c.Comment = status, who.Name, tx.Now(), p.Comment
		return applyConsent(tx, c)
	})
	return rows.Written(withPage(s.caller.Hub(), c), err)
}

// applyConsent stores a decision together with all that follows from it.
func applyConsent(tx *hub.Tx, c agora.Consent) error {
	o, err := readOperation(tx, c.OperationID)
	if err != nil {
		return err
	}
	o.saveConsent(tx, c)
	o.audit(tx, c.DecidedBy, "gac/consent-decided", details{"consent_id": c.ID, "kind": c.Kind, "subject": c.Subject, "paths": c.Paths, "status": c.Status, "comment": c.Comment})
	if c.Kind == agora.ConsentEscalation || c.Kind == agora.ConsentDowngrade {
		if err := o.enterMode(tx, c); err != nil {
			return err
		}
	}
	if err := o.settle(tx); err != nil || c.Kind != agora.ConsentRequirement {
		return err
	}
	return requirementDecided(tx, c)
}

func (o *operation) enterMode(tx *hub.Tx, c agora.Consent) error {
	switch {
	case c.Status == agora.AskDenied:
		o.Status = agora.OperationRejected
	case c.Mode == agora.HighRiskTask:
		o.Status, o.Mode = agora.OperationHighRisk, c.Mode
	case c.Mode == agora.StandardTask:
		o.Status, o.Mode = agora.OperationStandard, c.Mode
	default:
		o.Status, o.Mode = agora.OperationDirect, c.Mode
		if err := o.liftEscalations(tx); err != nil {
			return err
		}
		// If the paths were taken meanwhile, the answer stands and the agent's next write is refused.
		if busy, err := leaseInTheWay(tx, o.directLease(tx.Now(), c.Paths, nil)); busy != "" || err != nil {
			return err
		}
		return o.takeLease(tx, c.DecidedBy, nil)
	}
	if o.SuggestedMode.NeedsTask() {
		o.noteEscalation(tx) // it binds from the answer on, however late that came
	}
	return nil
}
