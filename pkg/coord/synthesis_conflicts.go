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

// Bounds on one conflict.
const (
	maxStatementChars     = 1000
	maxKeyBytes           = 512
	maxPositionsPerMember = 3
	maxPositionEvidence   = 8
)

const bothSides = " The verifier gives more than one figure for it."

// verdicts are the verifier's claims. With no verifier they settle nothing.
type verdicts struct {
	onTopic map[string]finding // a supported one, if there is any
	torn    map[string]bool    // topics of which it says several things
	// The rest are supported claims.
	exact      map[string]finding // by identity
	byConflict map[string]finding
}

func (f findings) verdicts() verdicts {
	v := verdicts{map[string]finding{}, map[string]bool{}, map[string]finding{}, map[string]finding{}}
	if f.verifier == nil {
		return v
	}
	for _, claim := range f.of[f.verifier.ID] {
		earlier, said := v.onTopic[claim.topic]
		if said && earlier.says != claim.says {
			v.torn[claim.topic] = true
		}
		if !earlier.supported() {
			v.onTopic[claim.topic] = claim
		}
		if claim.supported() {
			v.exact[claim.identity()], v.byConflict[claim.answers] = claim, claim
		}
	}
	return v
}

// ruling returns the verifier's claim on a topic, if it is supported and stands alone.
func (v verdicts) ruling(topic string) string {
	if claim := v.onTopic[topic]; claim.supported() && !v.torn[topic] {
		return claim.text
	}
	return ""
}

// conflicts returns them all: the open ones first, and of those the gravest.
func (f findings) conflicts(v verdicts) []agora.Conflict {
	all := slices.Concat(f.claimConflicts(v), f.driftConflicts(v), f.unsupportedClaims(v))
	var open, settled []agora.Conflict
	for _, c := range all {
		if c.Resolved {
			settled = append(settled, c)
		} else {
			open = append(open, c)
		}
	}
	return append(open, settled...)
}

func (f findings) claimConflicts(v verdicts) []agora.Conflict {
	var conflicts []agora.Conflict
	for _, topic := range slices.Sorted(maps.Keys(f.topics)) {
		sides := f.topics[topic]
		if !disputed(sides) {
			continue
		}
		c := newConflict(agora.ClaimConflict, conflictID("claim", topic), sides[0].outline, sides)
		c.Detail = "Members give different figures for the same thing."
		if v.torn[topic] {
			c.Detail += bothSides
		}
		conflicts = append(conflicts, settledBy(c, v.ruling(topic)))
	}
	return conflicts
}

func (f findings) unsupportedClaims(v verdicts) []agora.Conflict {
	var conflicts []agora.Conflict
	hedged := f.hedged(v)
	add := func(claim finding, detail string) {
		id := conflictID("unsupported", claim.member+":"+claim.identity())
		c := newConflict(agora.UnsupportedClaim, id, normalForm(claim.text), []finding{claim})
		c.Detail = detail
		resolution := cmp.Or(v.byConflict[id].text, v.exact[claim.identity()].text, v.ruling(claim.topic))
		if hedged[claim.topic] {
			c.Detail, resolution = detail+bothSides, ""
		}
		conflicts = append(conflicts, settledBy(c, resolution))
	}
	for _, m := range f.workers {
		if len(f.of[m.ID]) == 0 {
			opening := fit.Shorten(strings.TrimSpace(m.ResultEnvelope.Answer), maxStatementChars)
			whole := finding{member: m.ID, text: cmp.Or(opening, "(an empty answer)"), statement: parseStatement(opening)}
			whole.says = whole.values(nil)
			add(whole, "The answer makes no claims, so nothing supports it.")
		}
		if n := f.unread[m.ID]; n > 0 {
			add(finding{member: m.ID, text: fmt.Sprintf("(its last %d claims)", n), says: "unread"}, "There are too many claims to compare.")
		}
		covered := map[string]bool{}
		for _, claim := range f.of[m.ID] {
			covered[claim.identity()] = covered[claim.identity()] || claim.supported()
		}
		for _, claim := range f.of[m.ID] {
			if !covered[claim.identity()] {
				covered[claim.identity()] = true
				add(claim, "The claim cites no evidence.")
			}
		}
	}
	return conflicts
}

// hedged returns the topics of which the verifier says several things, where no
// member did.
func (f findings) hedged(v verdicts) map[string]bool {
	hedged := maps.Clone(v.torn)
	for topic := range v.torn {
		claims := f.topics[topic]
		for i := 1; i < len(claims); i++ {
			if claims[i].member == claims[i-1].member && claims[i].says != claims[i-1].says {
				delete(hedged, topic)
			}
		}
	}
	return hedged
}

func conflictID(prefix, key string) string {
	return prefix + "-" + agora.ContentHash([]byte(key))[:16]
}

// newConflict takes sides that are grouped by member.
func newConflict(kind agora.ConflictKind, id, key string, sides []finding) agora.Conflict {
	c := agora.Conflict{ID: id, Kind: kind, Key: agora.Clip(key, maxKeyBytes)}
	var shown []string // of the current member
	for i, side := range sides {
		if i == 0 || side.member != sides[i-1].member {
			c.MemberIDs, shown = append(c.MemberIDs, side.member), nil
		}
		if len(shown) == maxPositionsPerMember || slices.Contains(shown, side.says) {
			continue
		}
		shown = append(shown, side.says)
		text := fit.Shorten(side.text, maxStatementChars)
		c.Statements = append(c.Statements, text)
		c.Positions = append(c.Positions, agora.Position{MemberID: side.member, Statement: text, EvidenceIDs: atMost(side.evidence, maxPositionEvidence)})
	}
	c.Statements = agora.SortedSet(c.Statements)
	return c
}

func settledBy(c agora.Conflict, resolution string) agora.Conflict {
	c.Resolved, c.Resolution = resolution != "", fit.Shorten(resolution, maxStatementChars)
	return c
}
