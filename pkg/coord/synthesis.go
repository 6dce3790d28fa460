package coord

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/fit"
)

// Bounds on a synthesis, in chars. The members keep their results whole.
const (
	maxAnswerChars    = 200_000
	maxListChars      = 64_000
	maxConflictsChars = 400_000 // more than the largest conflict that is plain text
)

// synthesize compares the completed members of round one and, if round two has
// completed, says what that settled. The order of members does not matter.
func synthesize(members []agora.Member) agora.Synthesis {
	f := gather(members)
	v := f.verdicts()
	conflicts := f.conflicts(v)
	s := agora.Synthesis{
		Agreements:       fit.Items(agora.SortedSet(slices.Collect(maps.Values(f.agreements()))), maxListChars),
		Conflicts:        fit.Items(conflicts, maxConflictsChars),
		EvidenceIDs:      fit.Items(f.evidenceIDs(), maxListChars),
		UnverifiedReason: f.whyUnverified(members, v, conflicts),
	}
	s.Verified, s.OmittedConflicts = s.UnverifiedReason == "", len(conflicts)-len(s.Conflicts)
	if seen, total := f.sightings(); total > 0 {
		s.InformationGain = rounded(float64(len(seen))/float64(total), 4)
	}
	if f.verifier == nil {
		s.Answer = f.joinedAnswers()
		return s
	}
	s.ResultEnvelope = bounded(*f.verifier.ResultEnvelope)
	if s.Answer = s.ResultEnvelope.Answer; strings.TrimSpace(s.Answer) == "" {
		s.Answer = cmp.Or(f.verifierStatements(), f.joinedAnswers())
	}
	return s
}

// evidenceIDs has the verifier's first, since a long list is cut.
func (f findings) evidenceIDs() []string {
	members := f.workers
	if f.verifier != nil {
		members = append([]agora.Member{*f.verifier}, members...)
	}
	var ids []string
	for _, m := range members {
		for _, e := range m.ResultEnvelope.Evidence {
			ids = append(ids, qualified(m, e.ID))
		}
	}
	return ids
}

func (f findings) joinedAnswers() string {
	room := maxAnswerChars
	parts, wants := make([]string, len(f.workers)), make([]int, len(f.workers))
	for i, m := range f.workers {
		parts[i], wants[i] = "["+m.RuntimeTargetRef+"]\n", fit.Chars(m.ResultEnvelope.Answer)
		room -= fit.Chars(parts[i]) + len("\n\n")
	}
	for i, share := range fit.Shares(room, wants...) {
		parts[i] += fit.Shorten(f.workers[i].ResultEnvelope.Answer, share)
	}
	return strings.Join(parts, "\n\n")
}

// verifierStatements stands in for the answer of a verifier that wrote only claims.
func (f findings) verifierStatements() string {
	var lines []string
	for _, claim := range f.of[f.verifier.ID] {
		if claim.supported() {
			lines = append(lines, claim.text)
		}
	}
	return fit.Shorten(strings.Join(lines, "\n"), maxAnswerChars)
}

func bounded(e agora.Envelope) *agora.Envelope {
	answer := fit.Shorten(e.Answer, maxAnswerChars)
	e.Answer, e.Truncated = answer, e.Truncated || answer != e.Answer
	e.Claims, e.Evidence = fit.Items(e.Claims, maxListChars), fit.Items(e.Evidence, maxListChars)
	if e.Environment != nil && fit.Chars(fit.JSON(e.Environment)) > maxListChars {
		e.Environment = nil
	}
	return new(e.Normalized())
}

// whyUnverified returns "" if the result is verified.
func (f findings) whyUnverified(members []agora.Member, v verdicts, conflicts []agora.Conflict) string {
	open := slices.IndexFunc(conflicts, func(c agora.Conflict) bool { return c.Resolved })
	if open < 0 {
		open = len(conflicts)
	}
	var why string
	switch second := slices.IndexFunc(members, func(m agora.Member) bool { return m.Round == 2 }); {
	case len(f.workers) == 0:
		return "no member gave an answer"
	case second < 0:
		why = "no verifier checked the answer"
	case !members[second].Status.Terminal():
		why = fmt.Sprintf("the %s has not finished", members[second].Role)
	case f.verifier == nil:
		why = fmt.Sprintf("the %s gave no answer", members[second].Role)
	case len(f.of[f.verifier.ID]) == 0:
		why = fmt.Sprintf("the %s made no claims and so cited no evidence", f.verifier.Role)
	case f.unread[f.verifier.ID] > 0:
		why = fmt.Sprintf("the %s made too many claims to compare", f.verifier.Role)
	case len(v.exact) == 0:
		why = fmt.Sprintf("the %s cited no evidence for its claims", f.verifier.Role)
	case open == 0:
		return ""
	default:
		why = fmt.Sprintf("the %s's claims that have evidence do not settle everything", f.verifier.Role)
	}
	switch open {
	case 0:
		return why
	case 1:
		return why + "; 1 conflict is open: " + describeConflict(conflicts[0])
	}
	return fmt.Sprintf("%s; %d conflicts are open, such as: %s", why, open, describeConflict(conflicts[0]))
}

func describeConflict(c agora.Conflict) string {
	var sides []string
	for _, text := range atMost(c.Statements, 3) {
		sides = append(sides, fmt.Sprintf("%q", singleSpaced(fit.Shorten(text, 160))))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(sides, " against "), strings.TrimSuffix(c.Detail, "."))
}

func atMost[T any](items []T, n int) []T { return items[:min(len(items), n)] }
