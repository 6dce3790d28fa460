package coord

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/fit"
)

// roundOne is what the member of round two is shown. Each count of what was
// omitted is there only if something was.
type roundOne struct {
	Conflicts        []openConflict `json:"conflicts"`
	OmittedConflicts int            `json:"omitted_conflicts,omitzero"`
	Results          []memberResult `json:"results"`
	OmittedResults   int            `json:"omitted_results,omitzero"`
}

type openConflict struct {
	ID         string             `json:"id"`
	Kind       agora.ConflictKind `json:"kind"`
	Statements []string           `json:"statements"`
	MemberIDs  []string           `json:"member_ids"`
}

type memberResult struct {
	MemberID         string           `json:"member_id"`
	RuntimeTargetRef string           `json:"runtime_target_ref"`
	Revision         string           `json:"revision,omitzero"`
	Answer           string           `json:"answer"`
	Claims           []agora.Claim    `json:"claims"`
	OmittedClaims    int              `json:"omitted_claims,omitzero"`
	Evidence         []agora.Evidence `json:"evidence"`
	OmittedEvidence  int              `json:"omitted_evidence,omitzero"`
}

// countsChars is room for the keys and the counts around two lists.
const countsChars = 128

// roundOneData returns the results and their conflicts as JSON of at most room
// chars. Conflicts may take half, and the members share the rest evenly.
func roundOneData(members []agora.Member, room int) string {
	f := gather(members)
	var conflicts []openConflict
	for _, c := range f.conflicts(verdicts{}) {
		conflicts = append(conflicts, openConflict{c.ID, c.Kind, c.Statements, c.MemberIDs})
	}
	data := roundOne{Conflicts: fit.Items(conflicts, room/2)}
	room -= fit.Chars(fit.JSON(data.Conflicts)) + countsChars

	results, wants := make([]memberResult, len(f.workers)), make([]int, len(f.workers))
	for i, m := range f.workers {
		e := m.ResultEnvelope
		results[i] = memberResult{
			MemberID: m.ID, RuntimeTargetRef: m.RuntimeTargetRef, Revision: agora.Clip(revisionOf(&m), agora.MaxKeyChars),
			Answer: e.Answer, Claims: e.Claims, Evidence: e.Evidence,
		}
		wants[i] = fit.Chars(fit.JSON(results[i]))
	}
	for i, share := range fit.Shares(room-len(results), wants...) {
		if share < wants[i] {
			results[i] = results[i].within(share)
		}
	}
	data.Results = fit.Items(results, room)
	data.OmittedConflicts, data.OmittedResults = len(conflicts)-len(data.Conflicts), len(results)-len(data.Results)
	return fit.JSON(data)
}

// within drops whole claims and pieces of evidence, and shortens the answer.
func (r memberResult) within(room int) memberResult {
	short := memberResult{MemberID: r.MemberID, RuntimeTargetRef: r.RuntimeTargetRef, Revision: r.Revision}
	room -= fit.Chars(fit.JSON(short)) + countsChars
	given := fit.Shares(room, fit.Chars(fit.JSON(r.Answer)), fit.Chars(fit.JSON(r.Claims)), fit.Chars(fit.JSON(r.Evidence)))
	short.Claims, short.Evidence = fit.Items(r.Claims, given[1]), fit.Items(r.Evidence, given[2])
	short.OmittedClaims, short.OmittedEvidence = len(r.Claims)-len(short.Claims), len(r.Evidence)-len(short.Evidence)
	// Escapes make text longer by a factor that depends on which part is kept.
	for limit := given[0]; limit > 0; {
		answer := fit.Shorten(r.Answer, limit)
		size := fit.Chars(fit.JSON(answer))
		if size <= given[0] {
			short.Answer = answer
			break
		}
		limit = min(limit*given[0]/size, limit*19/20)
	}
	return short
}
