package govern

import (
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/store"
)

// escalationSpan is how long an escalation binds its session.
const escalationSpan = 24 * time.Hour

// escalation is an assessment that came to a task which has not done the work. While
// it stands, its session needs the user's consent to do that work in a lower mode.
type escalation struct {
	operationID, assessmentRef string
	mode                       agora.Mode
	paths                      []string
	scope                      scope.Scope
}

var (
	upsertEscalation = store.SQL(`INSERT INTO escalations (operation_id, assessment_ref, owner, session_id, node_id, root, mode, paths, lapses_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (operation_id, assessment_ref) DO UPDATE SET lapses_at = excluded.lapses_at`)
	selectEscalations = store.SQL(`SELECT operation_id, assessment_ref, mode, paths FROM escalations
		WHERE owner = ? AND session_id = ? AND lapses_at > ? AND node_id = ? AND root = ? ORDER BY operation_id, assessment_ref`)
	deleteEscalation = store.SQL(`DELETE FROM escalations WHERE operation_id = ? AND assessment_ref = ?`)
)

// undercut returns the escalations that o's assessment falls below: those of the
// same operation, and those of earlier ones for any of the same paths.
func (o *operation) undercut(all []escalation, targets scope.Scope) []escalation {
	return slices.DeleteFunc(slices.Clone(all), func(e escalation) bool {
		lower := o.SuggestedMode != agora.ReadOnly && rigour(o.SuggestedMode) < rigour(e.mode)
		// Overlaps is the coarser test, and much the quicker.
		undercuts := lower && (e.operationID == o.ID || e.scope.Overlaps(targets) && o.budget.Touches(e.scope, targets))
		return !undercuts
	})
}

func (o *operation) noteEscalation(tx *hub.Tx) {
	tx.Exec(upsertEscalation, o.ID, o.AssessmentRef, o.Owner, o.SessionID, o.NodeID, o.Root,
		string(o.SuggestedMode), rows.Body(o.Assessment.TargetPaths), int64(tx.Now().Add(escalationSpan)))
}

// readEscalations returns those that bind o's session.
func (o *operation) readEscalations(tx *hub.Tx) (all []escalation, err error) {
	err = tx.Query(selectEscalations, func(row store.Row) (err error) {
		var e escalation
		if err := rows.Into(&e.paths, &e.operationID, &e.assessmentRef, (*string)(&e.mode))(row); err != nil {
			return err
		}
		e.scope, err = scope.Parse(e.paths)
		all = append(all, e)
		return err
	}, o.Owner, o.SessionID, int64(tx.Now()), o.NodeID, o.Root)
	return all, err
}

// liftEscalations forgets the escalations that lie wholly within o's assessment, now
// that the user has let it be a direct edit, or its task has done the work.
func (o *operation) liftEscalations(tx *hub.Tx) error {
	all, err := o.readEscalations(tx)
	if err != nil {
		return err
	}
	targets, err := scope.Parse(o.Assessment.TargetPaths)
	if err != nil {
		return err
	}
	for _, e := range all {
		if o.budget.Contains(targets, e.scope) {
			tx.Exec(deleteEscalation, e.operationID, e.assessmentRef)
		}
	}
	return nil
}
