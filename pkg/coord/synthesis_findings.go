package coord

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// A step holds up other writes, so only so much of one member's claims is compared.
// In a large round one, the members share what fullMembers of them would get.
const (
	fullMembers    = 4
	maxClaims      = 500
	maxClaimsBytes = 64 << 10
)

// finding is one claim of one member, ready to be compared.
type finding struct {
	statement
	member string
	text   string
	// says is equal for findings of one topic that have the same figures.
	says string
	// evidence holds qualified ids, and is empty if the claim is unsupported.
	evidence []string
	// answers is the id of the conflict that the claim starts with, if any.
	answers string
}

// findings are what the completed members of a run have claimed.
type findings struct {
	workers  []agora.Member // of round one, by target
	verifier *agora.Member
	of       map[string][]finding // by member id
	unread   map[string]int       // by member id, how many claims were past the bounds
	topics   map[string][]finding // round one's, in the order of workers
}

var conflictPrefix = regexp.MustCompile(`^\[?((?:claim|unsupported|environment)-[0-9a-f]{16})\]?[:： ]*`)

func gather(members []agora.Member) findings {
	done := slices.DeleteFunc(slices.Clone(members), func(m agora.Member) bool {
		return m.Status != agora.Completed || m.ResultEnvelope == nil
	})
	slices.SortFunc(done, func(a, b agora.Member) int {
		return cmp.Or(cmp.Compare(a.RuntimeTargetRef, b.RuntimeTargetRef), cmp.Compare(a.ID, b.ID))
	})
	f := findings{of: map[string][]finding{}, topics: map[string][]finding{}, unread: map[string]int{}}
	for _, m := range done {
		if m.Round == 2 {
			f.verifier = &m
		} else {
			f.workers = append(f.workers, m)
		}
	}
	var hashes []string
	for _, m := range done {
		sharers := fullMembers
		if m.Round != 2 {
			sharers = max(sharers, len(f.workers))
		}
		f.of[m.ID], f.unread[m.ID] = readClaims(m, maxClaims*fullMembers/sharers, maxClaimsBytes*fullMembers/sharers)
		for _, claim := range f.of[m.ID] {
			for _, fig := range claim.figures {
				if fig.kind == revision {
					hashes = append(hashes, fig.value)
				}
			}
		}
	}
	full := expandHashes(hashes)
	for _, m := range done {
		for i := range f.of[m.ID] {
			claim := &f.of[m.ID][i]
			claim.says = claim.values(full)
			if m.Round != 2 {
				f.topics[claim.topic] = append(f.topics[claim.topic], *claim)
			}
		}
	}
	return f
}

func readClaims(m agora.Member, most, mostBytes int) (all []finding, unread int) {
	exists := map[string]bool{}
	for _, e := range m.ResultEnvelope.Evidence {
		exists[e.ID] = true
	}
	size := 0
	for i, c := range m.ResultEnvelope.Claims {
		if size += len(c.Statement); i == most || size > mostBytes {
			return all, len(m.ResultEnvelope.Claims) - i
		}
		claim, text := finding{member: m.ID, text: c.Statement}, c.Statement
		if prefix := conflictPrefix.FindStringSubmatch(text); prefix != nil {
			claim.answers, text = prefix[1], text[len(prefix[0]):]
		}
		if claim.statement = parseStatement(text); claim.topic == "" {
			continue // it says nothing
		}
		for _, id := range c.EvidenceIDs {
			if exists[id] {
				claim.evidence = append(claim.evidence, qualified(m, id))
			}
		}
		all = append(all, claim)
	}
	return all, 0
}

func qualified(m agora.Member, evidenceID string) string { return m.ID + ":" + evidenceID }

func (f finding) supported() bool { return len(f.evidence) > 0 }

// identity is equal for findings that say the same of the same thing.
func (f finding) identity() string { return f.topic + "\n" + f.says }

// disputed reports whether, among findings of one topic, two members each say
// something that the other does not. One member may well say several things.
func disputed(topic []finding) bool {
	byMember := map[string]map[string]bool{}
	var sets []map[string]bool
	for _, f := range topic {
		if byMember[f.member] == nil {
			byMember[f.member] = map[string]bool{}
			sets = append(sets, byMember[f.member])
		}
		byMember[f.member][f.says] = true
	}
	slices.SortFunc(sets, func(a, b map[string]bool) int { return len(a) - len(b) })
	for i := 1; i < len(sets); i++ {
		for says := range sets[i-1] {
			if !sets[i][says] {
				return true
			}
		}
	}
	return false
}

// agreements returns, by identity, the normal form of what several members of
// round one say and none disputes.
func (f findings) agreements() map[string]string {
	agreed := map[string]string{}
	for _, topic := range f.topics {
		if len(topic) < 2 || disputed(topic) {
			continue
		}
		first := map[string]finding{}
		for _, claim := range topic {
			if earlier, said := first[claim.says]; !said {
				first[claim.says] = claim
			} else if earlier.member != claim.member {
				agreed[claim.identity()] = normalForm(earlier.text)
			}
		}
	}
	return agreed
}

// fingerprint is equal for evidence that points at the same thing. Evidence that
// points nowhere, as a measurement may, is known by its label.
func fingerprint(e agora.Evidence) string {
	if e.URI != "" || e.ContentHash != "" {
		e.Label = ""
	}
	if hash, ok := asHash(e.Revision); ok {
		e.Revision = agora.Clip(hash, 7)
	}
	return fmt.Sprintf("%q %d %d", []string{e.Kind, e.URI, e.ContentHash, e.Revision, strings.ToLower(e.Label)}, e.LineStart, e.LineEnd)
}

// sightings counts round one's evidence by fingerprint, and in all.
func (f findings) sightings() (seen map[string]int, total int) {
	seen = map[string]int{}
	for _, m := range f.workers {
		for _, e := range m.ResultEnvelope.Evidence {
			seen[fingerprint(e)]++
			total++
		}
	}
	return seen, total
}
