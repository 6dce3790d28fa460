package coord

import (
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// This file decides who works in each round. It does no I/O.

// seat is a member that has yet to be dispatched.
type seat struct {
	choice
	role       agora.MemberRole
	round      int
	selfReview bool
}

// firstRound seats the best of the ranked candidates.
func firstRound(q agora.RunRequest, ranked []choice) (seats []seat) {
	for i, c := range answerers(q, ranked) {
		role := agora.RoleInvestigator
		if i == 0 && q.Mode != agora.ModeFanout && q.Mode != agora.ModeDebate {
			role = agora.RolePrimary
		}
		seats = append(seats, seat{choice: c, role: role, round: 1})
	}
	return seats
}

// answerers keeps one agent and one dispatch back for a second round. The agent
// answers too only if the mode would otherwise have too few answers.
func answerers(q agora.RunRequest, ranked []choice) []choice {
	b := q.Budget
	least, most := 2, min(b.MaxAgents, b.MaxDispatches)-1
	switch q.Mode {
	case agora.ModeSingle:
		return atMost(ranked, 1)
	case agora.ModeFanout:
		return atMost(ranked, min(b.MaxAgents, b.MaxDispatches))
	case agora.ModeReview:
		least, most = 1, min(most, 1)
	}
	if q.VerifierTargetRef == "" {
		return atMost(ranked, max(least, min(most, len(ranked)-1)))
	}
	isVerifier := func(c choice) bool { return c.RuntimeTargetRef == string(q.VerifierTargetRef) }
	chosen := atMost(slices.DeleteFunc(slices.Clone(ranked), isVerifier), most)
	if i := slices.IndexFunc(ranked, isVerifier); i >= 0 && len(chosen) < least {
		chosen = append(chosen, ranked[i])
	}
	return chosen
}

var judges = map[agora.RunMode]agora.MemberRole{
	agora.ModeReview: agora.RoleReviewer, agora.ModeDebate: agora.RoleVerifier, agora.ModeCouncil: agora.RoleArbitrator,
}

// secondRound seats the named verifier, or else a fresh agent if the budget has
// room for one, or else one that answered, or else one that failed to.
func secondRound(run agora.Run, ranked []choice) (seat, bool) {
	used := map[string]agora.Status{}
	for _, m := range run.Members {
		used[m.RuntimeTargetRef] = m.Status
	}
	preferences := []func(ref string) bool{
		func(ref string) bool { return used[ref] == "" && len(used) < run.Budget.MaxAgents },
		func(ref string) bool { return used[ref] == agora.Completed },
		func(ref string) bool { return used[ref] != "" },
	}
	if run.VerifierTargetRef != "" {
		preferences = []func(string) bool{func(ref string) bool { return ref == string(run.VerifierTargetRef) }}
	}
	for _, prefers := range preferences {
		for _, c := range ranked {
			if prefers(c.RuntimeTargetRef) {
				return seat{c, judges[run.Mode], 2, used[c.RuntimeTargetRef] == agora.Completed}, true
			}
		}
	}
	return seat{}, false
}
