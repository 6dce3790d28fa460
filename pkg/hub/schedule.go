package hub

import (
	"maps"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file decides which pending work a claim wins.

// claimant is what the committer remembers of a node between its claims.
type claimant struct {
	node     *agora.Node // of which only the id and the profile are kept up to date
	revision int64
	rota     rota
}

// claimant reads a node's profile only when it has changed.
func (h *Hub) claimant(tx *store.Tx, nodeID string, revision int64) (*claimant, error) {
	known := h.claimants[nodeID]
	if known == nil {
		known = &claimant{rota: rota{last: map[string]int64{}}}
		h.claimants[nodeID] = known
	}
	if known.node == nil || known.revision != revision {
		node, err := h.directory(tx, tx.Now()).node(nodeID)
		if err != nil {
			return nil, err
		} else if node == nil {
			return nil, process{}.admits(nodeID, process{})
		}
		known.node, known.revision = node, revision
	}
	return known, nil
}

// makeWay lets other work have what r has given up: its slot, its turn, or its attempt.
func (h *Hub) makeWay(tx *store.Tx, r *record) {
	tx.Publish(nodeTopic(r.nodeID), nil, 0)
	if r.contextKey != "" && r.status.Terminal() {
		h.nextTurn(tx, r)
	}
	if r.queue == anyNode && r.status == agora.Pending {
		h.wakeNodes(tx)
	}
}

// schedule shares out the slots of one claim.
type schedule struct {
	*claimant
	slots
	want    int
	running map[string]int // by owner
	// lapsed has what the node holds without a lease. One that is pending is not
	// handed out again, and fills its slot all the same.
	lapsed map[string]bool
}

// open returns the lanes that the node can serve now.
func (s *schedule) open(tx *store.Tx, lanes []*lane) ([]*lane, error) {
	var needsSurvey bool
	lanes = slices.DeleteFunc(lanes, func(l *lane) bool {
		if l.agent = l.head.agentOn(s.node); l.agent == nil {
			return true
		}
		l.exclusive = exclusiveWorkspace(s.node, l.agent, l.head.request)
		needsSurvey = needsSurvey || l.exclusive != "" || l.head.request.ParentID != ""
		return false
	})
	if needsSurvey {
		if err := s.survey(tx, s.node, s.lapsed); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(lanes, s.closed), nil
}

func (s *schedule) closed(l *lane) bool {
	return len(l.front) == 0 || s.room(&l.head.request) <= 0 || !s.mayEnter(&l.head.request, l.exclusive)
}

// divide sets each lane's share.
func (s *schedule) divide(tx *store.Tx, lanes []*lane) error {
	most := min(s.want+len(s.lapsed), s.free+s.yielded)
	if l := lanes[0]; len(lanes) == 1 && l.exclusive == "" {
		l.share = min(most, s.room(&l.head.request))
		s.rota.served(l.head.owner)
		return nil
	}
	if most > 1 {
		if err := readFronts(tx, lanes, most); err != nil {
			return err
		}
	}
	lanes = slices.Clone(lanes)
	for left := s.want; left > 0; {
		if lanes = slices.DeleteFunc(lanes, s.closed); len(lanes) == 0 {
			break
		}
		l := nextLane(lanes, s.running, &s.rota)
		if !s.lapsed[l.front[0].id] {
			left--
		}
		l.share, l.front = l.share+1, l.front[1:]
		s.take(l.exclusive)
		s.running[l.head.owner]++
		s.rota.served(l.head.owner)
	}
	return nil
}

// pick locks the work that the claim wins, in the order to start it.
func (s *schedule) pick(tx *store.Tx, lanes []*lane) (won []*job, err error) {
	lanes, err = s.open(tx, lanes)
	// Another server may have locked all of a lane, and then the others have their turn.
	for found := false; err == nil && len(lanes) > 0 && !found; {
		before := slots{s.free, s.yielded, maps.Clone(s.taken)}
		if err = s.divide(tx, lanes); err == nil {
			won, found, err = s.lockShares(tx, lanes)
		}
		s.slots = before
		lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return l.share > 0 || len(l.front) == 0 })
	}
	slices.SortFunc(won, func(a, b *job) int { return a.place().compare(b.place()) })
	return won, err
}

// lockShares also assigns what is pooled to its agent.
func (s *schedule) lockShares(tx *store.Tx, lanes []*lane) (won []*job, found bool, err error) {
	size := 0
	for _, l := range lanes {
		if l.share == 0 {
			continue
		}
		tx.Fetch(lockFront, func(row store.Row) error {
			if found = true; len(won) == s.want || size > maxPageBytes {
				return store.ErrEnough
			}
			j := newJob()
			if err := j.scan(row); err != nil || s.lapsed[j.id] {
				return err
			}
			if j.queue == anyNode {
				j.assign(s.node, l.agent)
				j.sessionID = "" // an earlier attempt's is of no use to another agent
			}
			won, size = append(won, j), size+j.size()
			return nil
		}, l.frontArgs(tx.Now(), l.share)...)
	}
	err = tx.Sync()
	return won, found, err
}

func (j *job) place() place { return place{j.request.Priority, j.seq, j.id} }
