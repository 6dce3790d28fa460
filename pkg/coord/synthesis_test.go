package coord

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/fit"
	"github.com/agora/agora/pkg/testkit/check"
)

// claiming returns a completed member of round one. Each statement cites a file
// of the member's own, unless it starts with "?".
func claiming(id string, statements ...string) agora.Member {
	e := &agora.Envelope{Schema: agora.EnvelopeSchema, Answer: "answer of " + id}
	for i, text := range statements {
		text, unsupported := strings.CutPrefix(text, "?")
		claim := agora.Claim{ID: fmt.Sprint("c", i), Statement: text}
		if !unsupported {
			claim.EvidenceIDs = []string{fmt.Sprint("e", i)}
			e.Evidence = append(e.Evidence, agora.Evidence{ID: claim.EvidenceIDs[0], Kind: "file", URI: fmt.Sprint(id, i)})
		}
		e.Claims = append(e.Claims, claim)
	}
	return agora.Member{ID: id, RuntimeTargetRef: "dsh:n:" + id, Role: agora.RoleInvestigator, Round: 1, Status: agora.Completed, ResultEnvelope: e}
}

func arbitrating(statements ...string) agora.Member {
	m := claiming("v", statements...)
	m.Role, m.Round = agora.RoleArbitrator, 2
	return m
}

func atRevision(m agora.Member, alias, revision agora.Optional) agora.Member {
	m.ResultEnvelope.Environment = &agora.Environment{WorkspaceAlias: alias, Revision: revision}
	return m
}

func synthesisOf(members ...agora.Member) agora.Synthesis { return synthesize(members) }

func TestVerification(t *testing.T) {
	const twelve, fifteen = "latency is 12ms", "latency is 15 ms"
	dispute := []agora.Member{claiming("a", twelve), claiming("b", fifteen)}
	guess := []agora.Member{claiming("a", "?the cache is cold")}
	silence := []agora.Member{claiming("a")}
	drift := []agora.Member{atRevision(claiming("a", twelve), "", "abc1234"), atRevision(claiming("b", twelve), "", "def5678")}
	flood := append(slices.Repeat([]string{twelve}, maxClaims), fifteen)
	idOf := func(members []agora.Member) string { return synthesize(members).Conflicts[0].ID }
	ended := func(status agora.Status) agora.Member {
		m := arbitrating(twelve)
		m.Status = status
		return m
	}
	for name, tc := range map[string]struct {
		first    []agora.Member
		verifier agora.Member
		why      string
	}{
		"TakesASide":           {dispute, arbitrating("Latency is 0.015 s."), ""},
		"MeasuresAThirdValue":  {dispute, arbitrating("latency is 13 ms"), ""},
		"AddsTheConflictsID":   {dispute, arbitrating(idOf(dispute) + ": " + twelve), ""},
		"RepeatsItself":        {dispute, arbitrating("?"+twelve, twelve, "?"+twelve), ""},
		"AssertsBothSides":     {dispute, arbitrating(twelve, fifteen), "more than one"},
		"HedgesWithNoEvidence": {dispute, arbitrating(twelve, "?"+fifteen), "more than one"},
		"WavesItAway":          {dispute, arbitrating(idOf(dispute) + ": both are right"), "1 conflict is open"},
		"CitesNothing":         {dispute, arbitrating("?" + twelve), `cited no evidence for its claims; 1 conflict is open: "latency is 12ms" against "latency is 15 ms"`},
		"SupportsAnotherClaim": {dispute, arbitrating("?"+twelve, "the sky is blue"), "do not settle"},
		"ClaimsNothing":        {dispute[:1], arbitrating(), "made no claims"},
		"ClaimsOnlyAnID":       {guess, arbitrating(idOf(guess) + ":"), "made no claims"},
		"Failed":               {dispute, ended(agora.Failed), "the arbitrator gave no answer"},
		"StillWorks":           {dispute, ended(agora.Claimed), "has not finished"},
		"HasNothingToJudge":    {nil, arbitrating(twelve), "no member gave an answer"},
		"FindsNoConflict":      {dispute[:1], arbitrating(twelve), ""},
		"ConfirmsAGuess":       {guess, arbitrating("The cache is cold"), ""},
		"HedgesOnAGuess":       {[]agora.Member{claiming("a", "?"+twelve)}, arbitrating(twelve, fifteen), "more than one"},
		"ConfirmsTwoGuesses":   {[]agora.Member{claiming("a", "?"+twelve, "?"+fifteen)}, arbitrating(twelve, fifteen), ""},
		"MissesUnreadClaims":   {[]agora.Member{claiming("a", flood...)}, arbitrating(twelve), "(its last 1 claims)"},
		"ClaimsTooMuch":        {dispute, arbitrating(flood...), "too many claims"},
		"RefutesAGuess":        {guess, arbitrating(idOf(guess) + ": the cache is warm"), ""},
		"RefutesUnsupported":   {guess, arbitrating("?"+idOf(guess)+": the cache is warm", twelve), "cites no evidence"},
		"IgnoresBareAnswer":    {silence, arbitrating(twelve), "The answer makes no claims"},
		"ChecksBareAnswer":     {silence, arbitrating(idOf(silence) + ": it is right"), ""},
		"SharesARevision":      {drift, atRevision(arbitrating(twelve), "", "def5678abcdef"), ""},
		"HasAThirdRevision":    {drift, atRevision(arbitrating(twelve), "", "0123abc"), "different revisions"},
		"ExplainsTheDrift":     {drift, arbitrating(idOf(drift) + ": it holds for abc1234"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := synthesize(append(slices.Clone(tc.first), tc.verifier))
			if s.Verified != (tc.why == "") || s.Verified != (s.UnverifiedReason == "") {
				t.Fatalf("verified = %v, because %q", s.Verified, s.UnverifiedReason)
			}
			check.Contains(t, s.UnverifiedReason, tc.why)
			if s.Verified && (s.Answer != "answer of v" || slices.ContainsFunc(s.Conflicts, func(c agora.Conflict) bool { return c.Resolution == "" })) {
				t.Errorf("verified with %+v", s)
			}
		})
	}
}

func TestSynthesisOfRoundOne(t *testing.T) {
	a, b := claiming("a", "It builds.", "latency is 12ms"), claiming("b", "it builds", "latency is 15 ms")
	b.ResultEnvelope.Evidence[0].URI = "a0"
	got := synthesisOf(b, a, agora.Member{ID: "c", Round: 1, Status: agora.Failed})
	want := agora.Synthesis{
		Answer: "[dsh:n:a]\nanswer of a\n\n[dsh:n:b]\nanswer of b", Agreements: []string{"it builds"},
		EvidenceIDs: []string{"a:e0", "a:e1", "b:e0", "b:e1"}, InformationGain: 0.75, UnverifiedReason: got.UnverifiedReason,
		Conflicts: []agora.Conflict{{
			ID: conflictID("claim", "latency is <duration>"), Kind: agora.ClaimConflict, Key: "latency is <duration>",
			MemberIDs: []string{"a", "b"}, Statements: []string{"latency is 12ms", "latency is 15 ms"},
			Detail: "Members give different figures for the same thing.",
			Positions: []agora.Position{
				{MemberID: "a", Statement: "latency is 12ms", EvidenceIDs: []string{"a:e1"}},
				{MemberID: "b", Statement: "latency is 15 ms", EvidenceIDs: []string{"b:e1"}},
			},
		}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	check.Contains(t, got.UnverifiedReason, "no verifier checked the answer")
}

func TestOneMemberDoesNotConflictWithItself(t *testing.T) {
	both := claiming("a", "a retry takes 1 s", "a retry takes 2 s")
	for _, others := range [][]string{{"it builds"}, {"a retry takes 1 s"}, {"a retry takes 2 s", "a retry takes 1 s"}} {
		if s := synthesisOf(both, claiming("b", others...)); len(s.Conflicts) > 0 {
			t.Errorf("beside %q: %+v", others, s.Conflicts)
		}
	}
}

func TestDrift(t *testing.T) {
	for _, tc := range []struct {
		aliasA, revisionA, aliasB, revisionB agora.Optional
		want                                 int
	}{
		{"", "abc1234", "", "def5678", 1},
		{"app", "abc1234", "app", "def5678", 1},
		{"app", "abc1234", "", "def5678", 1},
		{"", "v1.1", "", "v1.10", 1},
		{"app", "abc1234", "docs", "def5678", 0},
		{"", "ABC1234", "", "abc1234def5678abc1234def5678abc1234def56", 0},
		{"", "abc1234", "", "", 0},
		{"", "abc1234", "", "unknown", 0},
	} {
		s := synthesisOf(atRevision(claiming("a", "yes"), tc.aliasA, tc.revisionA), atRevision(claiming("b", "yes"), tc.aliasB, tc.revisionB))
		if len(s.Conflicts) != tc.want || tc.want == 1 && s.Conflicts[0].Kind != agora.EnvironmentDrift {
			t.Errorf("%+v: %+v", tc, s.Conflicts)
		}
	}
}

func TestSynthesisProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	statements := func() (all []string) {
		for range random.IntN(4) {
			forms := []string{"latency is %d s", "Latency is %d000 ms", "?latency is %ds", "port %d is open", "?共有%d个错误", "it is in abc123%d"}
			all = append(all, fmt.Sprintf(forms[random.IntN(len(forms))], 1+random.IntN(2)))
		}
		return all
	}
	revisions := []agora.Optional{"", "abc1234", "abc1234ff", "abc1234ee"}
	verified := 0
	for range 300 {
		members := []agora.Member{arbitrating(statements()...)}
		for i := range 1 + random.IntN(4) {
			members = append(members, atRevision(claiming(fmt.Sprint("m", i), statements()...), "", revisions[random.IntN(4)]))
		}
		before, want := synthesize(members[1:]), synthesize(members)
		if before.Verified || len(before.Conflicts) != len(want.Conflicts) {
			t.Fatalf("round one gave %+v, and round two %+v", before, want)
		}
		if want.Verified {
			verified++
			if len(members[0].ResultEnvelope.Evidence) == 0 || slices.ContainsFunc(want.Conflicts, func(c agora.Conflict) bool { return !c.Resolved }) {
				t.Fatalf("verified: %+v", want)
			}
		}
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		if got := synthesize(members); !reflect.DeepEqual(got, want) {
			t.Fatalf("the order of members matters:\n%+v\n%+v", got, want)
		}
	}
	if verified == 0 {
		t.Error("no case was verified")
	}
}

// crowd returns 32 members that each guess at the same things, with other figures.
func crowd(claims int, answer string) (members []agora.Member) {
	for i := range 32 {
		var statements []string
		for c := range claims {
			statements = append(statements, fmt.Sprintf("?the latency of the service named s%d is %d ms", c, i))
		}
		m := claiming(fmt.Sprint("m", i), statements...)
		m.ResultEnvelope.Answer = answer
		members = append(members, m)
	}
	return members
}

func TestALargeRoundSharesTheClaimsThatAreCompared(t *testing.T) {
	members := crowd(100, "")
	for size, want := range map[int]int{4: 0, 20: 0, 32: 38} {
		if got := gather(members[:size]).unread[members[0].ID]; got != want {
			t.Errorf("one of %d members has %d claims unread, want %d", size, got, want)
		}
	}
}

func TestSynthesisIsBounded(t *testing.T) {
	members := crowd(40, strings.Repeat("😀", 8000))
	s := synthesize(members)
	if n := fit.Chars(s.Answer); n > maxAnswerChars || n < maxAnswerChars-100 || strings.Count(s.Answer, "characters left out") != 32 {
		t.Errorf("the answer has %d chars and %d cuts", n, strings.Count(s.Answer, "characters left out"))
	}
	if s.OmittedConflicts == 0 || len(s.Conflicts)+s.OmittedConflicts != 40+32*40 {
		t.Errorf("%d conflicts and %d omitted", len(s.Conflicts), s.OmittedConflicts)
	}
	var listed []string
	for _, c := range s.Conflicts {
		listed = append(listed, c.ID+": checked")
	}
	verifier := arbitrating(listed...)
	verifier.ResultEnvelope.Answer = strings.Repeat("x", 300_000)
	s = synthesize(append(members, verifier))
	if size := len(fit.JSON(s)); s.Verified || size > 1<<20 || !s.ResultEnvelope.Truncated {
		t.Errorf("verified = %v, in %d bytes", s.Verified, size)
	}
}

func BenchmarkSynthesize(b *testing.B) {
	for _, claims := range []int{5, 50, maxClaims} {
		members := crowd(claims, "")
		b.Run(fmt.Sprint(32*claims, "claims"), func(b *testing.B) {
			for b.Loop() {
				synthesize(members)
			}
		})
	}
}
