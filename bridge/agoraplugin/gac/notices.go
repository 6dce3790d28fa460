package gac

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
)

// notice is something that a main agent is told once.
type notice struct {
	// id is the same after a restart. It is also the message's in DSH's log.
	id        string
	sessionID string
	text      string
}

func noticeID(facts ...string) string {
	return "gac-" + agora.ContentHash(agora.ObjectOf(map[string][]string{"facts": facts}))[:32]
}

// dueNotice tells one decision from the next of its kind by the attempts that led to it.
func dueNotice(task agora.GovernedTask) notice {
	facts := []string{task.ID, task.Due.Kind, task.Due.Text, task.Requirement.ID}
	for _, step := range task.Steps {
		if len(task.Due.StepIDs) == 0 || slices.Contains(task.Due.StepIDs, step.ID) {
			facts = append(facts, step.DispatchID)
		}
	}
	return notice{noticeID(facts...), task.SessionID, fmt.Sprintf(
		"A decision is due (%s) in governed task %s. %s\nCall gac_task with this task_id to see more.", task.Due.Kind, task.ID, task.Due.Text)}
}

const toldFile = "told"

// notices tells sessions what they have not been told. What there is to tell is
// read from the store each time, so only what has been told is kept here.
type notices struct {
	host   *bridge.Host
	home   config.Home
	logger *slog.Logger
	// reachable signals that a session which was busy or not loaded can be told now.
	reachable chan struct{}

	mu   sync.Mutex
	told map[string]bool
}

func newNotices(host *bridge.Host, home config.Home, logger *slog.Logger) *notices {
	n := &notices{host: host, home: home, logger: logger, reachable: make(chan struct{}, 1), told: map[string]bool{}}
	kept, _ := home.Secret(toldFile) // without it, each session's own log prevents a repeat
	for id := range strings.FieldsSeq(kept) {
		n.told[id] = true
	}
	bridge.Handle(host, "gac/reachable", func(context.Context, agora.None) (agora.None, error) {
		signal(n.reachable)
		return agora.None{}, nil
	})
	return n
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (n *notices) wasTold(id string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.told[id]
}

func (n *notices) markTold(told notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.told[told.id] {
		n.told[told.id] = true
		n.save()
	}
}

func (n *notices) toldSoFar() map[string]bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.told)
}

// forget takes the ids of notices that the store no longer gives cause for.
func (n *notices) forget(ids map[string]bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(ids) > 0 {
		maps.DeleteFunc(n.told, func(id string, _ bool) bool { return ids[id] })
		n.save()
	}
}

func (n *notices) save() {
	_, err := n.home.UpdateSecret(toldFile, func(string) (string, error) {
		return strings.Join(slices.Sorted(maps.Keys(n.told)), "\n"), nil
	})
	if err != nil {
		n.logger.Warn("cannot record a notice", "error", err)
	}
}

// tell starts a turn with the notice, if its session is loaded and idle. A busy
// agent may be about to decide by itself, and would then read a stale notice.
func (n *notices) tell(ctx context.Context, due notice) {
	if due.sessionID == "" || n.wasTold(due.id) {
		return
	}
	var format *int
	var told bool
	err := n.host.Call(ctx, "gac/format", due.sessionID, &format)
	if err == nil && format != nil && !n.wasTold(due.id) {
		message := map[string]any{"id": due.id, "role": "user", "source": n.host.PromptSource(*format), "content": []map[string]string{{"type": "text", "text": due.text}}}
		err = n.host.Call(ctx, "gac/tell", map[string]any{"sessionId": due.sessionID, "message": message}, &told)
	}
	if told {
		n.markTold(due)
	} else if err != nil && ctx.Err() == nil {
		n.logger.Warn("cannot tell a session", "session", due.sessionID, "error", err)
	}
}
