//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/manual"
	"github.com/agora/agora/pkg/testkit/proc"
	"github.com/agora/agora/pkg/testkit/repo"
	"github.com/agora/agora/pkg/textfile"
)

// onlyParsed holds words of the statements that cannot be run here. TestManualMatchesTheCommands parses them.
var onlyParsed = []string{
	"--server ", "--listen", "sudo ", // another host, or root
	"qwen", "--max-tokens", // a real ACP agent
	"source <(",                         // bash
	"agora reply",                       // an open question; see ask_test.go
	"agora dashboard users add me --db", // a running DSH
	"agora-store copy",                  // PostgreSQL
}

// runElsewhere lists the pages that have a test of their own.
var runElsewhere = []string{"README.md", "README.zh.md", "docs/extensions.md", "docs/install.md"}

// reader types a page's commands in order, from an empty home.
type reader struct {
	t      *testing.T
	m      proc.Machine
	server *proc.Process
	url    string
	values []string // placeholders and what they stand for, in pairs
}

// givens make what a page assumes, before each statement that has these words.
var givens = map[string]func(*reader){
	"< job.md":              func(r *reader) { r.m.WriteFile("job.md", "a job") },
	"dsh:laptop:claude":     func(r *reader) { r.addNode("laptop", "--agent=claude=exec:cat", "--workspace=app=.") },
	"'Upgrade the":          func(r *reader) { r.m.Run("agora", "nodes", "remove", "laptop") },
	"agora retry":           (*reader).failDispatch,
	"any:coder":             func(r *reader) { r.addNode("a", "--agent=coder=exec:cat") },
	"--workspace \"web=":    func(r *reader) { check.OK(r.t, os.MkdirAll(filepath.Join(r.m.Dir, "src", "web"), 0o700)) },
	"agora backup":          func(r *reader) { r.set("/backups/", "", "$(date +%F)", "2027-01-31") },
	"agora restore":         (*reader).stopServer,
	"agora-store --home":    func(r *reader) { r.set("/var/lib/agora", "store-home") },
	"/etc/prometheus/":      func(r *reader) { r.set("/etc/prometheus/", "") },
	"users add colleague":   func(r *reader) { r.m.AddUser(agora.RoleAdmin) },
	"users add admin":       func(r *reader) { r.set("agora dash", `printf '%s\n' "$NEW_PASSWORD" | agora dash`) },
	"--file tests.json":     func(r *reader) { r.m.WriteFile("tests.json", "{}"); r.createTask() },
	"--file /tmp/tests.txt": (*reader).workInWorktree,
	"agora merge execute":   (*reader).approveMerge,
	"dsh:a:claude": func(r *reader) {
		r.addNode("a", "--agent=claude=exec:cat")
		r.addNode("b", "--agent=codex=exec:cat", "--agent=gemini=exec:cat")
	},
}

// learned names the placeholders that stand for the id which a command printed.
var learned = map[string][]string{
	"agora create":        {"task-3f2a"},
	"agora artifacts put": {"ARTIFACT", "ID"},
	"agora memory add":    {"ID"},
	"agora merge propose": {"PROPOSAL"},
}

var anID = regexp.MustCompile(`(task-)?[0-9a-f-]{36}`)

func TestManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for _, page := range manual.Pages(t) {
		statements := slices.DeleteFunc(page.Statements(t), func(s manual.Statement) bool {
			ours := slices.ContainsFunc(s.Calls, func(words []string) bool { return words[0] == "agora" || words[0] == "agora-store" })
			return !ours || slices.ContainsFunc(onlyParsed, func(words string) bool { return strings.Contains(s.Text, words) })
		})
		if len(statements) == 0 || slices.Contains(runElsewhere, page.Name) {
			continue
		}
		t.Run(filepath.Base(page.Name), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			for _, s := range statements {
				r.enter(s.Text)
			}
		})
	}
}

func newReader(t *testing.T) *reader {
	m := proc.NewMachine(t).With(repo.NoConfig...)
	m = m.With("HOME="+m.Dir, "DSH_HOME=", "ADMIN_PASSWORD="+testkit.Password, "NEW_PASSWORD=another long password")
	m.WriteFile("go.mod", "module project\n")
	return &reader{t: t, m: m}
}

func (r *reader) set(pairs ...string) { r.values = append(pairs, r.values...) }

func (r *reader) enter(line string) {
	starts := strings.HasPrefix(line, "agora start") || strings.HasPrefix(line, "agora-store")
	if !starts && r.server == nil {
		r.startServer("agora start")
	}
	for words, give := range givens {
		if strings.Contains(line, words) {
			give(r)
		}
	}
	line = strings.NewReplacer(r.values...).Replace(line)
	if starts {
		r.startServer(line)
		return
	}
	printed := r.m.Run(shell(line)...)
	for command, placeholders := range learned {
		if strings.HasPrefix(line, command) {
			for _, placeholder := range placeholders {
				r.set(placeholder, anID.FindString(printed))
			}
		}
	}
}

func (r *reader) startServer(line string) {
	r.stopServer()
	r.server = r.m.Start(shell("exec " + line)...)
	r.url = r.server.Stdout.Await(`running at (\S+)\n`)[1]
}

func (r *reader) stopServer() {
	if r.server != nil {
		r.server.Signal(syscall.SIGTERM)
		r.server.Exits(0)
		r.server = nil
	}
}

func (r *reader) addNode(id string, flags ...string) {
	r.m.With("AGORA_NODE_API_TOKEN=" + nodeToken(r.m, id)).Start(slices.Concat([]string{"agora", "node", "--id", id}, flags)...).Stdout.Await("is online")
}

func (r *reader) failDispatch() {
	r.addNode("broken", "--agent=fails=exec:false")
	id := detach(r.m, "--to", "fails", "a job")
	r.m.Start("agora", "follow", id).Exits(1)
	r.set("3f2a", id)
}

func (r *reader) createTask() {
	r.set("TASK", proc.RunJSON[agora.Task](r.m, "agora", "create", "--json", "a task").ID)
}

func (r *reader) workInWorktree() {
	_, work := repo.New(r.t, "parser", "old")
	work.Commit("parser", "fixed")
	r.createTask()
	r.set("../fix", textfile.Quote(work.Dir), "/tmp/tests.txt", textfile.Quote(r.m.WriteFile("tests.txt", "passed")))
}

func (r *reader) approveMerge() {
	r.m.AddUser(agora.RoleAdmin)
	id := strings.NewReplacer(r.values...).Replace("PROPOSAL")
	decision := agora.MergeDecideParams{ID: id, Decision: agora.ApproveMerge, Reason: "reviewed"}
	check.Must(testkit.SignIn(r.t, r.url, agora.RoleAdmin).MergeDecide(r.t.Context(), decision))
}
