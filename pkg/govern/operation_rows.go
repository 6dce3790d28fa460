package govern

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/store"
)

// operation is a stored operation. Its ID is empty if there is none.
type operation struct {
	agora.Operation
	projectFile []byte
	// changed says that it is to be saved, and freed that it gave up a lease.
	changed, freed bool
	// budget bounds the comparing of paths in one write, which all others wait for.
	budget scope.Budget
}

const selectOperations = `SELECT project_file, body FROM operations`

var (
	selectOperation        = store.SQL(selectOperations + ` WHERE id = ?`)
	selectSessionOperation = store.SQL(selectOperations + ` WHERE owner = ? AND session_id = ? AND session_id <> ''
		AND ? IN ('', node_id) AND ? IN ('', root) ORDER BY seq DESC LIMIT 1`)
	upsertOperation = store.SQL(`INSERT INTO operations (id, owner, session_id, node_id, root, idle_since, body, project_file) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET idle_since = excluded.idle_since, body = excluded.body, project_file = excluded.project_file`)
)

func (o *operation) scan(row store.Row) error { return rows.Into(&o.Operation, &o.projectFile)(row) }

// readOperation reads an operation, whoever owns it.
func readOperation(q store.Querier, id string) (*operation, error) {
	o := &operation{}
	return o, q.Query(selectOperation, o.scan, id)
}

// visibleOperation makes someone else's operation look like a missing one.
func visibleOperation(q store.Querier, who agora.Principal, id string) (*operation, error) {
	o, err := readOperation(q, id)
	if err == nil && (o.ID == "" || !who.Owns(o.Owner)) {
		err = agora.Errorf(agora.ErrNotFound, "there is no operation %s; gac_project assess opens one", id)
	}
	return o, err
}

// sessionOperation reads a session's newest operation, which may have ended.
func sessionOperation(q store.Querier, owner, sessionID string, at agora.Checkout) (*operation, error) {
	o := &operation{}
	return o, q.Query(selectSessionOperation, o.scan, owner, sessionID, at.NodeID, at.Root)
}

func (o *operation) isOpen() bool { return o.ID != "" && o.Status != agora.OperationEnded }

func (o *operation) hasOpenTask() bool { return o.isOpen() && o.TaskID != "" }

// project returns the project as the operation pinned it.
func (o *operation) project() (*project.Project, error) { return project.Parse(o.projectFile) }

func (o *operation) save(tx *hub.Tx) {
	o.Version, o.UpdatedAt = o.Version+1, tx.Now()
	idleSince := tx.Now()
	if o.hasOpenTask() {
		idleSince = 0
	}
	tx.Exec(upsertOperation, o.ID, o.Owner, o.SessionID, o.NodeID, o.Root, int64(idleSince), rows.Body(o.Operation), o.projectFile)
	tx.Publish(o.ID, nil, 0)
	if o.SessionID != "" {
		tx.Publish(sessionTopic(o.Owner, o.SessionID), nil, 0)
	}
}

// sessionTopic is hashed, since servers tell each other of topics in short, plain words.
func sessionTopic(owner, sessionID string) string {
	return "session-" + sha256Of([]string{owner, sessionID})
}

// settle saves o if it has changed, and starts the steps that waited for its lease.
func (o *operation) settle(tx *hub.Tx) error {
	if o.changed {
		o.save(tx)
	}
	freed := o.freed
	if o.changed, o.freed = false, false; freed {
		return leasesFreed(tx, o.Checkout)
	}
	return nil
}

// settled ends a write: unless that has failed with err, it settles o and returns it.
func (o *operation) settled(tx *hub.Tx, err error) (agora.Operation, error) {
	if err != nil {
		return agora.Operation{}, err
	}
	err = o.settle(tx)
	return o.Operation, err
}
