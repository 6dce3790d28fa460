package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// claimsPerMember is how many claims a member makes. All agree on half, and each disputes the others.
const claimsPerMember = 10

// runJobs times runs whose members are commands that print a prepared answer.
func runJobs(ctx context.Context, s *surveySite) ([]surveyJob, error) {
	members, history := 32*s.scale/10, 20*s.scale
	var flags, agents []string
	var candidates []agora.Candidate
	for i := range members {
		name := fmt.Sprint("member-", i)
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(s.memberAnswer(i)), 0o600); err != nil {
			return nil, err
		}
		flags, agents = append(flags, "--agent="+name+"=exec:cat "+name), append(agents, "--agent="+name)
		candidates = append(candidates, agora.Candidate{RuntimeTargetRef: name})
	}
	if err := s.serve(ctx, flags...); err != nil {
		return nil, err
	}
	prompts := s.texts(history, 2000)
	if err := inParallel(ctx, history, func(ctx context.Context, i int) error {
		_, err := s.completeRun(ctx, agora.RunRequest{Mode: agora.ModeFanout, Prompt: prompts[i], TaskType: fmt.Sprint("kind-", i/2), Candidates: candidates[:2]})
		return err
	}); err != nil {
		return nil, err
	}
	var last agora.Run
	run := func(mode agora.RunMode, characters int) func(context.Context) (time.Duration, error) {
		return func(ctx context.Context) (_ time.Duration, err error) {
			request := agora.RunRequest{Mode: mode, Prompt: s.text(characters), Candidates: candidates, Budget: agora.Budget{MaxAgents: members}}
			begin := time.Now()
			if last, err = s.completeRun(ctx, request); err != nil {
				return 0, err
			}
			took := time.Since(begin)
			return took, cmp.Or(wantCount(nil, len(last.Members), members), wantCount(nil, len(last.Synthesis.Conflicts), claimsPerMember/2))
		}
	}
	limit := fmt.Sprint("--limit=", history)
	return []surveyJob{
		{"`coordination scorecards`", history, "scorecards", s.printing("kind-", history, "coordination", "scorecards")},
		{"`coordination list --limit`", history, "listed", s.printing("fanout", history, "coordination", "list", limit)},
		{"Fanout with a prompt of 200,000 characters", members, "members", run(agora.ModeFanout, agora.MaxPromptChars)},
		{"Council", members, "members", run(agora.ModeCouncil, 2000)},
		{"`coordination show`", members, "members", func(ctx context.Context) (time.Duration, error) {
			return s.printing(`"selection_score"`, members, "coordination", "show", "--json", last.ID)(ctx)
		}},
		{"`coordination create`, a fanout", members, "members", s.printing("The members disagree", claimsPerMember/2,
			append([]string{"coordination", "create", "--mode=fanout", fmt.Sprint("--max-agents=", members), "How long does it take?"}, agents...)...)},
	}, nil
}

func (s *surveySite) memberAnswer(member int) string {
	var found agora.Envelope
	subjects := newProsaist(0) // the same for every member
	for i := range claimsPerMember {
		id := fmt.Sprint("e", i)
		statement := fmt.Sprintf("%s takes %d ms", subjects.words(chineseWords, 8, ""), 10+i%2*member)
		found.Claims = append(found.Claims, agora.Claim{ID: fmt.Sprint("c", i), Statement: statement, EvidenceIDs: []string{id}})
		found.Evidence = append(found.Evidence, agora.Evidence{ID: id, Kind: "measurement", URI: fmt.Sprint("bench/", s.Uint32())})
	}
	return fmt.Sprintf("%s\n<agora-evidence>%s</agora-evidence>", s.text(4000), agora.ObjectOf(fields{"claims": found.Claims, "evidence": found.Evidence}))
}

// completeRun follows a run as the CLI does, and returns the whole of it.
func (s *surveySite) completeRun(ctx context.Context, request agora.RunRequest) (agora.Run, error) {
	run, err := s.admin.RunCreate(ctx, agora.RunCreateParams{RunRequest: request})
	for err == nil && (run.Status == agora.RunRunning || run.Status == agora.RunVerifying) {
		run, err = s.admin.RunGet(ctx, agora.RunGetParams{ID: run.ID, AfterVersion: run.Version, WaitMS: longestWait, Brief: true})
	}
	if err != nil {
		return run, err
	} else if run.Status != agora.RunCompleted {
		return run, fmt.Errorf("%s is %s: %s", run.ID, run.Status, run.StopReason)
	}
	return s.admin.RunGet(ctx, agora.RunGetParams{ID: run.ID})
}
