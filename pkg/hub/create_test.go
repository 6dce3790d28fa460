package hub_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestRequestComesBackAsItWasSent(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		task := check.Must(s.Client("a").TaskCreate(t.Context(), agora.TaskCreateParams{Title: "t"}))
		request := agora.Request{
			RuntimeTargetRef: "dsh:n:default", Prompt: " 你好\x00'; DROP TABLE dispatches; --\r\n😀 ", IdempotencyKey: "k/1",
			TaskID: agora.Optional(task.ID), ParticipantBindingID: agora.Optional(task.Team.Members[0].ParticipantID),
			WorkspaceAlias: "label", AgentPreset: "code", ContextID: "chat/1",
			Metadata: agora.Object(`{"z":12345678901234567890,"a":[null,"\u0000"]}`), MaxAttempts: 2,
		}
		d := check.Must(create(t, s.Client("a"), request))
		check.Equal(t, "created", d.Request, request)
		check.Equal(t, "claimed", w.Claim().Request, request)
		s.Stop()
		s.Start()
		check.Equal(t, "after a restart", get(t, s.Client("a"), d.ID).Request, request)
	})
}

func TestIdempotencyKey(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n", "a", "b")
		sender := s.Client("sender")
		request := agora.Request{RuntimeTargetRef: "dsh:n:a", Prompt: "p", IdempotencyKey: "k"}

		var racers []func() (agora.Dispatch, error)
		for range 20 {
			racers = append(racers, async(func() (agora.Dispatch, error) { return create(t, sender, request) }))
		}
		first := check.Must(racers[0]())
		for _, racer := range racers {
			check.Equal(t, "a racing retry", check.Must(racer()).ID, first.ID)
		}

		w.Finish(w.Claim(), agora.Outcome{Status: agora.Completed, SessionID: "s1"})
		retry := request
		retry.Metadata, retry.RuntimeTargetRef = agora.Object(`{"route":"new"}`), "a"
		again := check.Must(create(t, s.Client("sender"), retry))
		check.Equal(t, "a retry with a new token and new metadata", []any{again.ID, again.Status}, []any{first.ID, agora.Completed})

		for field, change := range map[string]func(*agora.Request){
			"prompt":             func(r *agora.Request) { r.Prompt = "other" },
			"runtime_target_ref": func(r *agora.Request) { r.RuntimeTargetRef = "dsh:n:b" },
			"workspace_alias":    func(r *agora.Request) { r.WorkspaceAlias = "other" },
			"context_id":         func(r *agora.Request) { r.ContextID = "other" },
		} {
			other := request
			change(&other)
			check.Fails(t, check.Err(create(t, sender, other)), agora.ErrConflict, field)
		}
		if check.Must(create(t, s.Client("stranger"), request)).ID == first.ID {
			t.Fatal("stranger's key returned sender's dispatch")
		}
		check.Must(s.Admin().NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n"}))
		check.Equal(t, "a retry after the node has gone", check.Must(create(t, sender, request)).ID, first.ID)
		check.Equal(t, "sender's dispatches", len(check.Must(sender.DispatchList(t.Context(), agora.DispatchListParams{})).Dispatches), 1)
	})
}

func TestTargetResolution(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		admin := s.Admin()
		to := func(service agora.Service, ref string) (string, error) {
			d, err := create(t, service, agora.Request{RuntimeTargetRef: ref, Prompt: "p"})
			return d.RuntimeTargetRef, err
		}
		check.Fails(t, check.Err(to(admin, "")), agora.ErrInvalid, "agora node")

		local := s.Worker("local", "echo")
		local.Beat.Agents[0].Diagnostic = true
		local.Heartbeat()
		check.Equal(t, "only a diagnostic agent", check.Must(to(admin, "")), "dsh:local:echo")

		s.Worker("n1", "coder")
		s.Advance(time.Hour)
		local.Heartbeat()
		check.Equal(t, "a real agent, even offline", check.Must(to(admin, "")), "dsh:n1:coder")
		check.Equal(t, "by name", check.Must(to(admin, "echo")), "dsh:local:echo")

		s.Worker("n2", "coder", "openclaw/main")
		check.Fails(t, check.Err(to(admin, "")), agora.ErrInvalid, "dsh:n1:coder", "dsh:n2:coder", "--default-target")
		check.Fails(t, check.Err(to(admin, "coder")), agora.ErrInvalid, "several nodes")
		check.Fails(t, check.Err(to(admin, "nobody")), agora.ErrInvalid, "dsh:n1:coder")
		check.Fails(t, check.Err(to(admin, "dsh:n1:nobody")), agora.ErrInvalid, "coder")
		check.Fails(t, check.Err(to(admin, "dsh:n9:coder")), agora.ErrNotFound, "n9")
		check.Fails(t, check.Err(to(admin, "dsh:n1")), agora.ErrInvalid, "runtime_target_ref")
		check.Equal(t, "a name with a slash", check.Must(to(admin, "dsh:n2:openclaw/main")), "dsh:n2:openclaw/main")

		limited := s.Client("limited", "dsh:n2:coder")
		check.Equal(t, "a limited client's default", check.Must(to(limited, "")), "dsh:n2:coder")
		check.Fails(t, check.Err(to(limited, "dsh:n1:coder")), agora.ErrForbidden)
		check.Fails(t, check.Err(create(t, limited, agora.Request{Prompt: "p", AgentPreset: "full"})), agora.ErrForbidden, "agent_preset")
		targets := check.Must(limited.TargetList(t.Context(), agora.Page{})).Targets
		check.Equal(t, "its targets", fmt.Sprint(len(targets), targets[0].RuntimeTargetRef, targets[0].Default), "1dsh:n2:codertrue")
		check.Fails(t, check.Err(limited.NodeGet(t.Context(), agora.NodeParams{NodeID: "n1"})), agora.ErrNotFound)
	})
}

func TestDefaultTargetSetting(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		s.Worker("other", "c")
		check.Fails(t, check.Err(create(t, s.Admin(), agora.Request{Prompt: "p"})), agora.ErrInvalid, `--default-target "b" is not an agent`)
		s.Worker("n", "a", "b")
		check.Equal(t, "default", send(t, s.Admin(), "p").RuntimeTargetRef, "dsh:n:b")
		check.Equal(t, "for a client that may not use it", send(t, s.Client("c", "dsh:n:a"), "p").RuntimeTargetRef, "dsh:n:a")
	}, func(settings *config.Server) { settings.DefaultTarget = "b" })
}

func TestWorkspacesAreChosenByName(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		w.Beat.Workspaces = []string{"site", "docs"}
		w.Heartbeat()
		check.Must(create(t, s.Admin(), agora.Request{Prompt: "p", WorkspaceAlias: "docs"}))
		check.Fails(t, check.Err(create(t, s.Admin(), agora.Request{Prompt: "p", WorkspaceAlias: "/etc"})), agora.ErrInvalid, "workspace_alias", "site, docs")
	})
}

// PostgreSQL could not store such a name, so each dispatch with a context would fail.
func TestAWorkspaceNameMustBeText(t *testing.T) {
	admin, listed, aliased := testkit.StartStore(t).Admin(), testkit.Heartbeat("n"), testkit.Heartbeat("n")
	listed.Workspaces, aliased.Agents[0].WorkspaceAlias = []string{"a\x00b"}, "a\x00b"
	check.Fails(t, check.Err(admin.NodeHeartbeat(t.Context(), listed)), agora.ErrInvalid, "workspaces.0")
	check.Fails(t, check.Err(admin.NodeHeartbeat(t.Context(), aliased)), agora.ErrInvalid, "agents.0.workspace_alias")
}

func TestPromptLimitCountsUTF16(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		s.Worker("n")
		for _, longest := range []string{strings.Repeat("字", 200_000), strings.Repeat("😀", 100_000), strings.Repeat("\x01", 200_000)} {
			check.Equal(t, "the longest prompt", get(t, s.Admin(), send(t, s.Admin(), longest).ID).Prompt == longest, true)
			check.Fails(t, check.Err(create(t, s.Admin(), agora.Request{Prompt: longest + "x"})), agora.ErrInvalid, "prompt", "200000")
		}
	})
}

func TestPendingWorkSaysWhyItWaits(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		w.Beat.Capacity.MaxConcurrent, w.Beat.LeaseSeconds = 1, 15
		w.Heartbeat()
		check.Equal(t, "room", send(t, s.Admin(), "first").Waiting, agora.WaitQueued)
		check.Equal(t, "running", w.Claim().Waiting, "")
		d := send(t, s.Admin(), "second")
		check.Equal(t, "full", d.Waiting, agora.WaitNodeFull)
		s.Advance(16 * time.Second)
		check.Equal(t, "offline", get(t, s.Admin(), d.ID).Waiting, agora.WaitNodeOffline)
		check.Equal(t, "in a list", check.Must(s.Admin().DispatchList(t.Context(), agora.DispatchListParams{})).Dispatches[0].Waiting, agora.WaitNodeOffline)
	})
}

func TestWaitingForTheEnd(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, admin := s.Worker("n"), s.Admin()
		p := agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", IdempotencyKey: "k"}, WaitMS: 1}
		check.Equal(t, "a wait that runs out", check.Must(admin.DispatchCreate(t.Context(), p)).Waiting, agora.WaitQueued)
		first := w.Claim()

		p.WaitMS = longWait
		replayed := async(func() (agora.Dispatch, error) { return admin.DispatchCreate(t.Context(), p) })
		got := async(func() (agora.Dispatch, error) {
			return admin.DispatchGet(t.Context(), agora.DispatchGetParams{ID: first.ID, WaitMS: longWait})
		})
		created := async(func() (agora.Dispatch, error) {
			return admin.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "q"}, WaitMS: longWait})
		})
		w.Complete(w.Claim(), "quick")
		large := strings.Repeat("x", 1<<20) // more than a watch holds
		w.Complete(first, large)

		quick := check.Must(created())
		check.Equal(t, "created", quick.Answer(), "quick")
		check.Equal(t, "what a waiter is told and what is stored", string(agora.ObjectOf(quick)), string(agora.ObjectOf(get(t, admin, quick.ID))))
		check.Equal(t, "replayed", check.Must(replayed()).Answer() == large, true)
		check.Equal(t, "got", check.Must(got()).Answer() == large, true)
	})
}

func TestDispatchListPagesAndFilters(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, admin := s.Worker("n"), s.Admin()
		s.Worker("idle")
		var newestFirst []string
		for i := range 7 {
			d := check.Must(create(t, admin, agora.Request{RuntimeTargetRef: "dsh:n:default", Prompt: strings.Repeat("字", 200) + fmt.Sprint(i)}))
			newestFirst = slices.Insert(newestFirst, 0, d.ID)
		}
		w.Complete(w.Claim(), "done")
		w.Fail(w.Claim(), "broke")
		w.Claim()
		check.Must(admin.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: newestFirst[3]}))

		list := func(p agora.DispatchListParams) (all []agora.Dispatch) {
			for p.Limit = 2; ; {
				page := check.Must(admin.DispatchList(t.Context(), p))
				all = append(all, page.Dispatches...)
				if p.Cursor = string(page.NextCursor); p.Cursor == "" {
					return all
				}
			}
		}
		check.Equal(t, "all", ids(list(agora.DispatchListParams{})), newestFirst)
		check.Equal(t, "a node's", ids(list(agora.DispatchListParams{NodeID: "n"})), newestFirst)
		check.Equal(t, "an idle node's", ids(list(agora.DispatchListParams{NodeID: "idle"})), nil)
		for status, want := range map[agora.Status][]string{
			agora.Pending: newestFirst[:3], agora.Cancelled: newestFirst[3:4], agora.Claimed: newestFirst[4:5],
			agora.Failed: newestFirst[5:6], agora.Completed: newestFirst[6:],
		} {
			check.Equal(t, string(status), ids(list(agora.DispatchListParams{Status: status})), want)
		}
		for _, prefix := range []string{newestFirst[2], newestFirst[2][:20], newestFirst[2][9:20]} {
			check.Equal(t, prefix, ids(list(agora.DispatchListParams{IDPrefix: prefix})), newestFirst[2:3])
		}
		check.Equal(t, "a wildcard is text", ids(list(agora.DispatchListParams{IDPrefix: "%"})), nil)

		brief := list(agora.DispatchListParams{Brief: true})
		check.Equal(t, "brief", []string{brief[6].Prompt, brief[6].Answer(), string(brief[5].Error)}, []string{strings.Repeat("字", 100), "", "broke"})
		check.Fails(t, check.Err(admin.DispatchList(t.Context(), agora.DispatchListParams{NodeID: "nobody"})), agora.ErrNotFound)
		check.Fails(t, check.Err(admin.DispatchList(t.Context(), agora.DispatchListParams{Page: agora.Page{Cursor: "x"}})), agora.ErrInvalid, "cursor")
	})
}

func TestAPageOfLargeDispatchesIsShort(t *testing.T) {
	s := testkit.StartStore(t)
	s.Worker("n")
	for range 10 {
		send(t, s.Admin(), strings.Repeat("字", agora.MaxPromptChars))
	}
	page := check.Must(s.Admin().DispatchList(t.Context(), agora.DispatchListParams{}))
	rest := check.Must(s.Admin().DispatchList(t.Context(), agora.DispatchListParams{Page: agora.Page{Cursor: string(page.NextCursor)}}))
	check.Equal(t, "page sizes", []int{len(page.Dispatches), len(rest.Dispatches)}, []int{7, 3})
}
