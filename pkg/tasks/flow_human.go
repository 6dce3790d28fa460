package tasks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// decision is what a person says at a gate.
type decision struct {
	who     agora.Principal
	verdict agora.Vote
	why     string
	visit   int
	// voteOnly keeps what was meant as one vote from passing another kind of gate alone.
	voteOnly bool
}

// decide takes a decision. At a quorum gate it is a vote, and the side that first
// has the required number wins.
func (f *flow) decide(d decision) error {
	if err := cmp.Or(d.who.Require(agora.ScopeHuman, ""), f.checkActive(d.visit), f.checkDecider(d)); err != nil {
		return err
	}
	stage := f.Stage()
	switch {
	case stage.Gate.Type == agora.GateQuorum:
		if f.vote(d) < stage.Gate.Required {
			return nil
		}
	case d.verdict == agora.VoteApprove:
		f.logDecision("approved", d.why)
	default:
		f.logDecision("rejected", d.why)
	}
	if d.verdict == agora.VoteApprove {
		f.enter(f.indexOf(stage.ID) + 1)
	} else {
		f.enter(f.indexOf(cmp.Or(stage.RejectTarget, stage.ID)))
	}
	return nil
}

func (f *flow) checkDecider(d decision) error {
	gate, allowed := f.Stage().Gate, decidersOf(f.Task, d.who)
	switch {
	case !gate.Type.Human():
		return agora.Errorf(agora.ErrConflict, "stage %s has the gate %s, so there is nothing to decide; `agora advance %s` leaves it", f.CurrentStage, gate.Type, f.ID)
	case d.voteOnly && gate.Type != agora.GateQuorum:
		return agora.Errorf(agora.ErrConflict, "stage %s has the gate %s, which takes no votes; approve or reject it", f.CurrentStage, gate.Type)
	case allowed.Caller:
		return nil
	case allowed.AdminsOnly:
		return agora.Errorf(agora.ErrForbidden, "only an admin can decide stage %s; ask one to open %s", f.CurrentStage, f.page)
	}
	return agora.Errorf(agora.ErrForbidden, "only %s or an admin can decide stage %s; ask them to open %s", strings.Join(allowed.People, ", "), f.CurrentStage, f.page)
}

// decidersOf is the one rule of who may decide at t's gate.
func decidersOf(t agora.Task, caller agora.Principal) agora.Deciders {
	gate := t.Stage().Gate
	d := agora.Deciders{AdminsOnly: gate.Type == agora.GateArchonReview}
	for _, m := range t.Team.Members {
		if m.Role == gate.Approver && strings.HasPrefix(m.AgentID, agora.UserName("")) {
			d.People = append(d.People, m.AgentID)
		}
	}
	anyone := !d.AdminsOnly && len(d.People) == 0
	d.Caller = caller.IsHuman() && (anyone || caller.IsAdmin() || slices.Contains(d.People, caller.Name))
	return d
}

// vote returns how many people are on d's side.
func (f *flow) vote(d decision) (side int) {
	votes := map[string]agora.Vote{}
	maps.Copy(votes, f.Votes)
	votes[d.who.Name], f.Votes = d.verdict, votes
	f.logDecision("voted_"+string(d.verdict), d.why)
	for _, verdict := range votes {
		if verdict == d.verdict {
			side++
		}
	}
	return side
}

func (f *flow) logDecision(event, why string) {
	f.log(event, f.State, why)
	entry := &f.entries[len(f.entries)-1]
	entry.Kind, entry.TaskTitle = agora.FlowDecision, f.Title
}
