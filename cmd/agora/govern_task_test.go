//go:build unix

package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
	"github.com/agora/agora/pkg/testkit/repo"
)

// callGac makes a call that must succeed, and returns its data and its text.
func callGac[T any](p mcpPeer, tool string, arguments args) (T, string) {
	p.t.Helper()
	result, text := p.callTool(tool, arguments, false)
	var reply struct {
		Data    T      `json:"data"`
		Message string `json:"message"`
	}
	check.OK(p.t, agora.DecodeJSON(agora.ObjectOf(result.StructuredContent), &reply))
	check.Equal(p.t, "the structured part's message", reply.Message, text)
	return reply.Data, text
}

func (p mcpPeer) gacRefuses(tool string, arguments args, parts ...string) {
	p.t.Helper()
	_, text := p.callTool(tool, arguments, true)
	check.Contains(p.t, text, parts...)
}

func (p mcpPeer) toolNames() (names []string) {
	p.t.Helper()
	for _, tool := range check.Must(p.ListTools(p.t.Context(), mcp.ListToolsRequest{})).Tools {
		names = append(names, tool.Name)
	}
	return names
}

var withGacTools = []string{"agora_task", "gac_evidence", "gac_expert", "gac_project", "gac_scope", "gac_task"}

func TestAStandardTaskWithACommandAgentOverMCP(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	const calc = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
	project, _ := repo.New(t, "go.mod", "module example.com/calc\n\ngo 1.21\n", "calc.go", calc, "NOTES", "old\n")
	m := proc.NewMachine(t).With(repo.NoConfig...)
	m.Dir = project.Dir
	m.Run("agora", "govern", "init")
	project.Commit()
	project.Write("NOTES", "the user's own edit\n")
	server := m.With("PROJECT="+project.Dir).Serve("agora", "start", scriptAgent(t, "govern_agent"))
	m.AddUser(agora.RoleAdmin)
	admin := testkit.SignIn(t, server.URL, agora.RoleAdmin)
	allow := func(id string) agora.ConsentDecideParams {
		return agora.ConsentDecideParams{ID: id, Verdict: agora.Allow}
	}

	peer := launchMCP(t, m, plainMCPSettings)
	check.Equal(t, "the tools", peer.toolNames(), withGacTools)
	refusesATaskOutsideTheWorkspaces(t, peer, project.Files()[".dsh/gac/project.json"])
	op, _ := callGac[agora.Operation](peer, "gac_project", args{"action": "begin", "project": project.Dir, "reason": "subtraction"})
	onOperation := func(action string, more args) args {
		all := args{"action": action, "project": project.Dir, "operation_id": op.ID}
		maps.Copy(all, more)
		return all
	}
	create := onOperation("create", args{
		"task_id": "add-sub", "requirement": "calc.Sub subtracts.", "acceptance_criteria": []args{{"id": "AC1", "text": "Sub(5, 3) is 2"}},
		"interface_contract": args{"name": "calc", "operations": []args{{"name": "Sub", "signature": "func Sub(a, b int) int", "behavior": "a - b"}}},
		"plan": args{"nodes": []args{
			{"id": "code", "objective": "Add Sub.", "write_scope": []string{"calc.go"}},
			{"id": "tests", "objective": "Test Sub.", "role": "test_implementation", "write_scope": []string{"sub_test.go"}},
		}},
	})
	callGac[agora.Operation](peer, "gac_project", onOperation("assess", args{"assessment": args{
		"change_kind": "behavior", "behavior_summary": "Add subtraction", "target_paths": []string{"calc.go", "sub_test.go"},
		"complexity_reasons": []args{{"kind": "specialist_work", "basis": "arithmetic"}},
	}}))

	op, text := callGac[agora.Operation](peer, "gac_project", onOperation("request_upgrade", nil))
	check.Contains(t, text, server.URL+"/dashboard/", op.Consent.URL)
	check.Contains(t, op.Consent.Text, "sub_test.go", "go test")
	check.Contains(t, m.Run("agora", "govern", "status"), op.Consent.URL)
	peer.gacRefuses("gac_task", create, "GAC_TASK_UPGRADE_APPROVAL_REQUIRED")
	check.Fails(t, check.Err(rest(t, server.URL, clientToken(m, "mcp")).ConsentDecide(ctx, allow(op.Consent.ID))), agora.ErrForbidden)
	check.Must(admin.ConsentDecide(ctx, allow(op.Consent.ID)))
	op, _ = callGac[agora.Operation](peer, "gac_project", onOperation("request_upgrade", args{"wait_seconds": 50}))
	check.Equal(t, "the mode", op.Mode, agora.StandardTask)

	task, text := callGac[action.GovernedOutline](peer, "gac_task", create)
	check.Contains(t, text, task.ID, task.ConsentID, `"advance"`)
	check.Must(admin.ConsentDecide(ctx, allow(task.ConsentID)))
	onTask := func(action string) args { return args{"action": action, "task_id": "add-sub"} }
	for task.Due == "" || task.ConsentID != "" {
		task, text = callGac[action.GovernedOutline](peer, "gac_task", onTask("advance"))
	}
	if task.Due != agora.DueComplete {
		t.Fatalf("the task is not ready to complete:\n%s", text)
	}
	check.Equal(t, "lines that give a status", strings.Count(text, "\nStatus:"), 1)
	_, text = callGac[action.GovernedOutline](peer, "gac_evidence", args{"task_id": task.ID})
	check.Contains(t, text, "AC1 met", "C1 passed", "go test")
	_, text = callGac[action.GovernedOutline](peer, "gac_evidence", args{"task_id": task.ID, "case_id": "C1"})
	check.Contains(t, text, "passed, exit code 0", "PASS: TestSub", "undefined: Sub")
	_, text = callGac[action.GovernedOutline](peer, "gac_task", onTask("review"))
	check.Contains(t, text, "the test checks its case")

	task, text = callGac[action.GovernedOutline](peer, "gac_task", onTask("complete"))
	check.Equal(t, "the status", task.Status, agora.GovernedCompleted)
	check.Contains(t, text, task.Branch, server.URL+"/dashboard/merges/"+task.ProposalID, "agora merge execute "+task.ProposalID)
	check.Equal(t, "the branch's changes", project.Git("diff", "--name-only", "main", task.Branch), "calc.go\nsub_test.go")
	check.Contains(t, m.Start("agora", "merge", "execute", task.ProposalID).Exits(1).Stderr.String(), "is not approved")
	check.Equal(t, "the project before the merge", project.Files()["calc.go"], calc)

	check.Contains(t, check.Must(admin.MergeGet(ctx, agora.IDParams{ID: task.ProposalID})).DiffSummary, "while code ran: refs/heads/stray")
	check.Must(admin.MergeDecide(ctx, agora.MergeDecideParams{ID: task.ProposalID, Decision: agora.ApproveMerge, Reason: "verified"}))
	_, text = callGac[action.GovernedOutline](peer, "gac_task", onTask("review"))
	check.Contains(t, text, "An admin has approved the merge", "agora merge execute "+task.ProposalID)
	m.Run("agora", "merge", "execute", task.ProposalID)
	files := project.Files()
	check.Contains(t, files["calc.go"]+files["sub_test.go"], "func Sub", "func TestSub")
	check.Equal(t, "the user's edit", []string{files["NOTES"], project.Git("status", "--short")}, []string{"the user's own edit\n", "M NOTES"})

	status, trail := m.Run("agora", "govern", "status", "add-sub"), m.Run("agora", "govern", "audit", "add-sub")
	check.Contains(t, status, "completed", "added Sub", "met: AC1", task.Branch, "It has been merged as "+project.Git("rev-parse", "HEAD"))
	check.Equal(t, "an escape reaches the terminal", strings.Contains(status+trail, "\x1b"), false)
	var deciders []string
	lines := slices.Collect(strings.Lines(m.Run("agora", "govern", "audit", "--project", ".", "--json")))
	for _, line := range lines {
		var event agora.GovernEvent
		check.OK(t, agora.DecodeJSON([]byte(line), &event))
		check.Contains(t, trail, event.Type)
		if event.Type == "gac/consent-decided" {
			deciders = append(deciders, event.By)
		}
	}
	check.Equal(t, "who consented", deciders, []string{"user:admin", "user:admin"})
	check.Equal(t, "lines of the trail", strings.Count(trail, "\n"), len(lines))
}

func refusesATaskOutsideTheWorkspaces(t *testing.T, peer mcpPeer, projectFile string) {
	other, _ := repo.New(t, ".dsh/gac/project.json", projectFile)
	op, _ := callGac[agora.Operation](peer, "gac_project", args{"action": "begin", "project": other.Dir})
	callGac[agora.Operation](peer, "gac_project", args{"action": "assess", "project": other.Dir, "operation_id": op.ID, "assessment": args{
		"change_kind": "behavior", "behavior_summary": "s", "target_paths": []string{"a"}, "complexity_reasons": []args{{"kind": "cross_module", "basis": "b"}},
	}})
	peer.gacRefuses("gac_project", args{"action": "request_upgrade", "project": other.Dir, "operation_id": op.ID}, "GAC_PROJECT_NOT_ALLOWED", "--workspace")
}

func TestOverHTTPAProjectIsOnlyAWorkspace(t *testing.T) {
	t.Parallel()
	const file = `{"project": {"id": "private-name"}}`
	offered, other := repo.New(t, "a", "a")
	other.Write(".dsh/gac/project.json", file)
	m := proc.NewMachine(t)
	server := m.Serve("agora", "start", "--workspace", "app="+offered.Dir)
	token := clientToken(m, "editor")
	peer, plain := dialMCP(t, server.URL+"/mcp", token), launchMCP(t, m, plainMCPSettings)
	check.Equal(t, "the tools with no project", [][]string{peer.toolNames(), plain.toolNames()}, [][]string{{"agora_task"}, {"agora_task"}})

	offered.Write(".dsh/gac/project.json", `{"project": {"id": "app"}}`)
	check.Equal(t, "the tools after opting in", peer.toolNames(), withGacTools)
	op, _ := callGac[agora.Operation](peer, "gac_project", args{"action": "begin", "project": "app"})
	check.Equal(t, "the checkout", op.Checkout, agora.Checkout{NodeID: "local", Root: offered.Dir})
	assess := args{"action": "assess", "operation_id": op.ID, "assessment": args{"change_kind": "document", "behavior_summary": "s", "target_paths": []string{"a"}}}
	_, text := callGac[agora.Operation](peer, "gac_project", assess)
	check.Contains(t, text, "direct_edit", "unguarded")

	for _, path := range []string{other.Dir, offered.Dir, "../" + other.Dir} {
		peer.gacRefuses("gac_project", args{"project": path}, "is not offered", "one of: app")
	}
	limited := strings.TrimSpace(m.Run("agora", "tokens", "issue", "limited", "--target", "dsh:far:coder"))
	dialMCP(t, server.URL+"/mcp", limited).gacRefuses("gac_project", nil, "none of its agents")
	dialMCP(t, server.URL+"/mcp", nodeToken(m, "far")).gacRefuses("gac_project", nil, "client")
	elsewhere := check.Must(rest(t, server.URL, token).OperationBegin(t.Context(), agora.OperationBeginParams{
		MainAgent: agora.MainAgent{Checkout: agora.Checkout{NodeID: "local", Root: other.Dir}, ProjectFile: []byte(file)},
	}))
	assess["operation_id"] = elsewhere.ID
	peer.gacRefuses("gac_project", assess, "belongs to "+other.Dir)

	named := launchMCP(t, m, `{"mcpServers": {"agora": {"command": "agora", "args": ["mcp", "--project", "."]}}}`)
	_, text = callGac[action.Inspection](named, "gac_project", nil)
	check.Contains(t, text, "not governed", "agora govern init")
	_, text = callGac[action.Inspection](named, "gac_project", args{"project": other.Dir})
	check.Contains(t, text, "private-name", "no test command", "node local has no agent")
}
