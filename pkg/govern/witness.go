package govern

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/store"
)

var selectAllowedConsents = store.SQL(`SELECT body FROM consents WHERE operation_id = ? AND status || '' = 'allowed'`)

// OperationWitness records a turn's changes, also after the operation has ended.
func (s *Service) OperationWitness(_ context.Context, p agora.OperationWitnessParams) (w agora.Witness, err error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return w, err
	}
	_, err = s.changeOperation(p.ID, func(tx *hub.Tx, o *operation) error {
		pinned, err := o.project()
		if err != nil {
			return err
		}
		var consents []agora.Consent
		if err := tx.Query(selectAllowedConsents, rows.Append(&consents), o.ID); err != nil {
			return err
		}
		allowed, err := o.allowedWrites(consents)
		if err != nil {
			return err
		}
		w = judgeChanges(p, o.Root, pinned, allowed, &o.budget)
		w.At = tx.Now()
		o.Witness, o.changed = &w, true
		o.audit(tx, s.caller.Name(), "gac/witness-recorded", details{"witness": w})
		return nil
	})
	return rows.Written(w, err)
}

// allowedWrites returns a test of whether the main agent was free to write a path,
// given o's allowed consents.
func (o *operation) allowedWrites(consents []agora.Consent) (func(path string) bool, error) {
	exempt := map[string]bool{}
	for _, c := range consents {
		if c.Kind == agora.ConsentExemption && c.SpentAt != 0 && (o.Witness == nil || c.SpentAt >= o.Witness.At) {
			exempt[c.Paths[0]] = true
		}
	}
	var targets scope.Scope
	var err error
	if o.Assessment != nil && (o.Mode == agora.DirectEdit || o.EndedIn == agora.DirectEdit) {
		targets, err = scope.Parse(o.Assessment.TargetPaths)
	}
	return func(path string) bool { return exempt[path] || o.budget.Allows(targets, path) }, err
}

// judgeChanges sorts a report's paths. One outside the project is out of scope.
// Those that the budget does not reach are left out.
func judgeChanges(report agora.OperationWitnessParams, root string, p *project.Project, allowed func(string) bool, budget *scope.Budget) agora.Witness {
	w := agora.Witness{Coverage: cmp.Or(report.Coverage, agora.WitnessUnknown), Note: report.Note}
	for _, changed := range agora.SortedSet(report.ChangedPaths) {
		path, err := scope.Relative(root, changed)
		if err != nil {
			w.OutOfScope = append(w.OutOfScope, changed)
			continue
		}
		inScope, highRisk := allowed(path), budget.Matches(p.Risk.HighRiskPaths, path)
		if err := budget.Err(); err != nil {
			w.Coverage, w.Note = agora.WitnessPartial, fmt.Sprintf("The rest were not judged: %v.", err)
			break
		}
		if inScope {
			w.InScope = append(w.InScope, path)
		} else {
			w.OutOfScope = append(w.OutOfScope, path)
		}
		if highRisk {
			w.HighRisk = append(w.HighRisk, path)
		}
	}
	w.Text = witnessText(w)
	return w
}

func witnessText(w agora.Witness) string {
	var sentences []string
	if len(w.OutOfScope) > 0 {
		sentences = append(sentences, fmt.Sprintf("These changed outside the assessed paths: %s. "+
			"If that was your work, undo it or assess it with gac_project, and tell the user.", quotedList(w.OutOfScope)))
	}
	switch w.Coverage {
	case agora.WitnessUnknown:
		sentences = append(sentences, "What this turn changed is unknown.")
	case agora.WitnessPartial:
		sentences = append(sentences, "Only some of this turn's changes were seen.")
	}
	if w.Coverage != agora.WitnessComplete && w.Note != "" {
		sentences = append(sentences, w.Note)
	}
	return strings.Join(sentences, " ")
}
