package hub

import (
	"context"
	"errors"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Kind is a kind of [Holder].
type Kind string

// The values of [Kind].
const (
	// KindTask holds every dispatch whose request has its id as task_id.
	KindTask Kind = "task"
	// KindRun holds its members.
	KindRun Kind = "run"
	// KindGoverned holds the steps of a governed task.
	KindGoverned Kind = "governed"
)

// Holder is something of a feature's that dispatches are tied to. Only
// [Tx.Create] names one, so no caller can.
type Holder struct {
	Kind Kind
	ID   string
}

func (h Holder) encode() string {
	if h.ID == "" {
		return ""
	}
	return string(h.Kind) + ":" + h.ID
}

// holdersOf returns a dispatch's task, and then its holder.
func holdersOf(taskID, holder string) (all []Holder) {
	if taskID != "" {
		all = append(all, Holder{KindTask, taskID})
	}
	if kind, id, ok := strings.Cut(holder, ":"); ok {
		all = append(all, Holder{Kind(kind), id})
	}
	return all
}

// Hook tells a holder of one of its dispatches, as that was just saved, in the
// transaction that saved it. It may run again if the commit is retried, so it does
// nothing but SQL. Hooks never nest: those of a dispatch that one makes or cancels
// run after it has returned. All dispatches of a commit are saved before the first
// hook runs, so a hook may find that siblings have ended before it is told of them.
//
// If it returns an error, panics or breaks a statement, all that it did is undone,
// the dispatch's own change is kept, and [Hooks.Failed] is called.
type Hook func(tx *Tx, holderID string, d agora.Dispatch) error

// Hooks is how the hub steps one feature. Any of them may be nil.
type Hooks struct {
	// Kind is that of the feature's holders. Without one, only Sweep, Count and Prune are called.
	Kind Kind

	// Admit may refuse a new dispatch that names holderID as its task. madeBy is zero
	// unless it comes from [Tx.Create]. It must not write.
	Admit func(q store.Querier, who agora.Principal, holderID string, request agora.Request, madeBy Holder) error
	// Created follows the creation of a dispatch.
	Created Hook
	// Spent follows a report that raised d.Spent, unless the dispatch ended with it.
	Spent Hook
	// Ended follows every kind of end, once: a result, a cancel, lost attempts, the
	// queue's deadline, or the removal of a node.
	Ended Hook
	// Failed follows a hook that failed, so that the holder can fail itself. The cause
	// has been logged, and is not fit to show: use [agora.Public].
	Failed func(tx *Tx, holderID string, cause error) error

	// Sweep runs about once a second on every server, outside any transaction. It
	// should read first, and call [Hub.Write] only if something is due.
	Sweep func(ctx context.Context, h *Hub) error
	// Count adds the feature's figures, of the work that who may see, to an overview.
	Count func(q store.Querier, who agora.Principal, o *agora.Overview) error
	// Keeps reports whether a holder's dispatches must outlast a prune of what ended
	// before cutoff: while the holder is live, and if it ended since.
	Keeps func(q store.Querier, holderID string, cutoff agora.Time) (bool, error)
	// Prune deletes one small step, such as a hundred, of the feature's rows that
	// ended before cutoff. It is called again while it reports more.
	Prune func(tx *Tx, cutoff agora.Time) (more bool, err error)
}

// hooksOf returns the zero value if no feature has the kind.
func (h *Hub) hooksOf(kind Kind) Hooks {
	for _, hooks := range h.hooks {
		if hooks.Kind == kind {
			return hooks
		}
	}
	return Hooks{}
}

// notice is a saved dispatch, and which hook is to hear of it.
type notice struct {
	*record
	hook func(Hooks) Hook
}

func (r *record) isHeld() bool { return r.holder != "" || r.taskID != "" }

// notice queues the hook, if any, for what the commit did to r.
func (tx *Tx) notice(r *record) {
	switch {
	case !r.isHeld():
	case r.justEnded:
		tx.notices = append(tx.notices, notice{r, func(h Hooks) Hook { return h.Ended }})
	case r.justSpent:
		tx.notices = append(tx.notices, notice{r, func(h Hooks) Hook { return h.Spent }})
	}
}

// step runs the hooks that are due, and those that they bring about. It fails only
// if the whole transaction has.
func (tx *Tx) step() error {
	for i := 0; i < len(tx.notices); i++ {
		n := tx.notices[i]
		for _, holder := range holdersOf(n.taskID, n.holder) {
			if err := tx.tell(holder, n); err != nil {
				return err
			}
		}
	}
	tx.notices = nil
	return nil
}

func (tx *Tx) tell(holder Holder, n notice) error {
	hooks := tx.Hub.hooksOf(holder.Kind)
	hook := n.hook(hooks)
	if hook == nil {
		return nil
	}
	cause, err := tx.isolate(holder, func() error {
		j, err := withRequest(tx, *n.record, false)
		if err != nil {
			return err
		}
		d, err := j.dispatch()
		if err != nil {
			return err
		}
		return hook(tx, holder.ID, d)
	})
	if cause != nil && hooks.Failed != nil {
		_, err = tx.isolate(holder, func() error { return hooks.Failed(tx, holder.ID, cause) })
	}
	return err
}

// isolate is [store.Tx.Isolate] for a hook, whose notices are undone with it.
func (tx *Tx) isolate(holder Holder, f func() error) (cause, err error) {
	before := len(tx.notices)
	if cause, err = tx.Isolate(f); cause != nil {
		tx.notices, tx.Hub.wokeNodesIn = tx.notices[:before], nil
		tx.OnCommit(func() { tx.Hub.logger.Error("a step failed", string(holder.Kind), holder.ID, "error", cause) })
	}
	return cause, err
}

// admitToTask lets the feature that has tasks refuse a dispatch for one.
func (h *Hub) admitToTask(q store.Querier, who agora.Principal, request agora.Request, madeBy Holder) error {
	if request.TaskID == "" {
		return nil
	}
	if admit := h.hooksOf(KindTask).Admit; admit != nil {
		return admit(q, who, string(request.TaskID), request, madeBy)
	}
	return nil
}

// isKept reports whether any of a dispatch's holders still needs it.
func (h *Hub) isKept(q store.Querier, holders []Holder, cutoff agora.Time) (bool, error) {
	for _, holder := range holders {
		if keeps := h.hooksOf(holder.Kind).Keeps; keeps != nil {
			if kept, err := keeps(q, holder.ID, cutoff); kept || err != nil {
				return kept, err
			}
		}
	}
	return false, nil
}

// pruneFeatures takes one step in each feature.
func (h *Hub) pruneFeatures(cutoff agora.Time) (more bool, err error) {
	for _, hooks := range h.hooks {
		if hooks.Prune == nil {
			continue
		}
		var left bool
		err = errors.Join(err, h.Write(store.Cost{Bytes: pruneStepBytes}, func(tx *Tx) (err error) {
			left, err = hooks.Prune(tx, cutoff)
			return err
		}))
		more = more || left
	}
	return more, err
}

func (h *Hub) sweepFeatures(ctx context.Context) (err error) {
	for _, hooks := range h.hooks {
		if hooks.Sweep != nil {
			err = errors.Join(err, hooks.Sweep(ctx, h))
		}
	}
	return err
}
