package agoraplugin

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestNodeIDOfAHostName(t *testing.T) {
	for hostName, want := range map[string]string{"Build-Box.local": "build-box.local", "_Team's PC": "team-s-pc"} {
		if got := nodeIDOf(hostName); got != want {
			t.Errorf("nodeIDOf(%q) = %q, want %q", hostName, got, want)
		}
	}
}

func TestAgentsShareAWorkspaceOnlyInOneFolder(t *testing.T) {
	p := &plugin{host: &bridge.Host{Cwd: t.TempDir()}, config: defaultConfig()}
	p.config.RuntimeAgents = []agentConfig{{ID: "a", Workspace: "repo", WorkspaceAlias: "main"}, {ID: "b", Workspace: "./repo/", WorkspaceAlias: "main"}}
	if opts, err := p.nodeOptions(); err != nil || len(opts.Workspaces) != 1 || opts.Workspaces[0].Dir != p.host.Abs("repo") {
		t.Errorf("workspaces = %v, %v", opts.Workspaces, err)
	}
	p.config.RuntimeAgents[1].Workspace = "other"
	check.Refused(t, check.Err(p.nodeOptions()), "give agent b another workspaceAlias")
}

func TestRepeatedEventsShareOneRunThatWasNotCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var results eventResults
		var callers sync.WaitGroup
		leaving, leave := context.WithCancel(t.Context())
		callers.Go(func() {
			_, _ = results.once(leaving, "k", func() eventResult { <-leaving.Done(); return eventResult{Protocol: "cut short"} })
		})
		synctest.Wait()
		var runs atomic.Int32
		for range 5 {
			callers.Go(func() {
				got, err := results.once(t.Context(), "k", func() eventResult { runs.Add(1); return eventResult{Protocol: "whole"} })
				if err != nil || got.Protocol != "whole" {
					t.Errorf("once = %+v, %v", got, err)
				}
			})
		}
		synctest.Wait()
		waiting := runs.Load()
		leave()
		callers.Wait()
		if waiting != 0 || runs.Load() != 1 {
			t.Errorf("%d runs beside the first and %d in all, want 0 and 1", waiting, runs.Load())
		}
	})
}

func TestOldestEventResultsAreForgotten(t *testing.T) {
	for text, kept := range map[string]int{"short": maxEventResults, strings.Repeat("x", maxEventResultBytes/4): 4} {
		var results eventResults
		runs := func(key int) (ran bool) {
			_, _ = results.once(t.Context(), strconv.Itoa(key), func() eventResult { ran = true; return eventResult{Result: commandResult{Text: text}} })
			return ran
		}
		for key := range kept + 1 {
			runs(key)
		}
		if runs(1) || !runs(0) {
			t.Errorf("with %d bytes each, other than the last %d results are kept", len(text), kept)
		}
	}
}

func TestAWorkspaceMayBeUnderTheUsersHome(t *testing.T) {
	home, err := os.UserHomeDir()
	check.OK(t, err)
	p := &plugin{host: &bridge.Host{Cwd: t.TempDir()}, config: defaultConfig()}
	p.config.RuntimeAgents = []agentConfig{{ID: "a", Workspace: "~/repo"}}
	if opts, err := p.nodeOptions(); err != nil || opts.Workspaces[0].Dir != filepath.Join(home, "repo") {
		t.Errorf("workspaces = %v, %v", opts.Workspaces, err)
	}
}

func TestAGuessableAccessTokenIsRefused(t *testing.T) {
	for token, want := range map[string]string{"fifteen-letters": "at least 16 characters", "replace-with-a-long-random-token": "placeholder"} {
		t.Setenv(envHostAPIToken, "")
		check.Refused(t, check.Err(rowConfig{APIAccessToken: " " + token + " "}.withEnvironment()), "apiAccessToken", want)
		t.Setenv(envHostAPIToken, token)
		check.Refused(t, check.Err(rowConfig{}.withEnvironment()), envHostAPIToken, want)
	}
	check.OK(t, check.Err(rowConfig{APIAccessToken: "sixteen-letters!"}.withEnvironment()))
}
