//go:build unix

package agoraplugin_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// manual runs the examples of dsh-agora's manual as its users have them written
// down. Only the placeholders are filled in.
type manual struct {
	*network
	t      *testing.T
	values []string // placeholders and what they stand for, in pairs
}

func (m *manual) set(placeholder, value string) {
	m.values = append([]string{placeholder, value}, m.values...)
}

// learn takes a placeholder's value from text.
func (m *manual) learn(placeholder, pattern, text string) {
	m.t.Helper()
	value := regexp.MustCompile(pattern).FindString(text)
	if value == "" {
		m.t.Fatalf("no %s in:\n%s", placeholder, text)
	}
	m.set(placeholder, value)
}

func (m *manual) fill(text string) string { return strings.NewReplacer(m.values...).Replace(text) }

// run types a line into DSH or a shell. It must succeed, and show all of wants.
func (m *manual) run(line string, wants ...string) (shown string) {
	m.t.Helper()
	if strings.HasPrefix(line, "/") {
		shown = m.a.typed(m.t, "success", m.fill(line))
	} else {
		shown = proc.Start(m.t, m.machine.Command("sh", "-ec", m.fill(line))).Exits(0).Stdout.String()
	}
	for _, want := range wants {
		check.Contains(m.t, shown, m.fill(want))
	}
	return shown
}

const uuid = `[0-9a-f-]{36}`

func (n *network) testManualsSlashCommands(t *testing.T) {
	m := &manual{network: n, t: t}
	m.run(`/agora health`, "ok")
	m.run(`/agora nodes`, "node-a", "node-b")
	m.run(`/agora agents`, "dsh:node-a:default", "dsh:node-b:default")
	m.run(`/agora dashboard`, n.store.URL+"/dashboard/")
	m.run(`/agora im`, "imBridge: connected")

	m.learn("<task-id>", agora.TaskIDPrefix+uuid, m.run(`/agora create --type implementation --priority high "实现 DSH 适配器"`))
	m.run(`/agora list --state active`, "实现 DSH 适配器")
	m.run(`/agora show <task-id>`, "实现 DSH 适配器", "implementation", "high")
	m.run(`/agora status <task-id>`, "<task-id>", "active")

	sent := n.a.post(t, "dispatch", object{
		"runtimeTargetRef": remote, "presentationMode": "silent", "prompt": dsh.Script(dsh.Say("REMOTE_AGORA_OK")), "waitTimeoutMs": 120000,
	})
	m.set("<dispatch-id>", sent.Get("id").Str)
	m.run(`/agora dispatch-status <dispatch-id>`, "completed", "prompt_accepted", "response_completed", "REMOTE_AGORA_OK", remote)

	m.learn("<run-id>", agora.RunIDPrefix+uuid, m.run(`/agora run --mode council --agents dsh:node-a:default,dsh:node-b:default --max-agents 2 --max-dispatches 3 --max-seconds 600 "核验仓库并给出证据"`))
	var run gjson.Result
	eventually(t, "the council has ended", func() (bool, any) {
		run = gjson.Parse(m.run(`agora coordination show <run-id> --json`))
		return agora.RunStatus(run.Get("status").Str).Terminal(), run
	})
	picks(t, run, "[status,members.#(round==1)#.status]", `["completed",["completed","completed"]]`)
	m.run(`/agora runs`, "council", "completed")
	m.run(`/agora run-status <run-id>`, "completed", "dsh:node-a:default", "dsh:node-b:default")
	m.run(`/agora scorecards`, "dsh:node-a:default", "dsh:node-b:default")
	m.run(`/agora scorecards `+run.Get("task_type").Str, "dsh:node-a:default", "dsh:node-b:default")
	for _, verb := range []string{"approve", "reject"} {
		check.Contains(t, n.a.typed(t, "error", m.fill("/agora "+verb+" <task-id>")), "not a verb")
	}
}

func (n *network) testManualsCommandLines(t *testing.T) {
	fresh := proc.NewMachine(t)
	fresh.Run("agora", "init")
	fresh.Start("agora", "start").Stdout.Await(`http://127\.0\.0\.1:\d+`)

	m := &manual{network: n, t: t}
	m.run(`agora node-credentials issue node-a \
  --scope heartbeat --scope dispatch --scope delivery \
  --label 'node-a worker'`, "agora_node_")
	m.set("<node-id>", "node-a")
	m.set("<credential-id>", gjson.Get(m.run(`agora node-credentials list node-a --json`), `#(label=="node-a worker").id`).Str)
	m.run(`agora node-credentials rotate <node-id> <credential-id>`, "agora_node_")

	m.learn("<run-id>", agora.RunIDPrefix+uuid, m.run(`agora coordination create --mode fanout \
  --agent dsh:node-a:default --agent dsh:node-b:default \
  --max-agents 2 --max-dispatches 2 --max-seconds 600 \
  '独立检查仓库并附可核验证据'`, "completed"))
	m.run(`agora coordination list`, "fanout")
	m.run(`agora coordination show <run-id>`, "completed", "dsh:node-a:default", "dsh:node-b:default")
	m.run(`agora coordination reconcile <run-id>`, "completed")
	m.run(`agora coordination scorecards`, "dsh:node-a:default", "dsh:node-b:default")

	n.machine.WriteFile("validation.json", `{"passed":true}`)
	m.learn("<artifact-id>", uuid, m.run(`agora artifacts put --file validation.json --name validation.json \
  --kind validation --media-type application/json \
  --owner-kind coordination_run --owner-ref <run-id>`))
	m.set("<project-id>", "adapter")
	m.run(`agora memory add --scope project_shared --owner human --visibility project \
  --project-id <project-id> '已验证的项目约束'`)
	m.run(`agora memory query --scope project_shared --project-id <project-id>`, "已验证的项目约束")
	m.merge()
}

func (m *manual) merge() {
	m.learn("<task-id>", agora.TaskIDPrefix+uuid, m.run(`/agora create --type implementation "合并适配器"`))
	m.set("<agent-ref>", remote)
	m.set("<path>", "worktree")
	revisions := strings.Fields(m.run(`export GIT_CONFIG_GLOBAL=/dev/null
		git init -q -b main repository
		cd repository
		git config user.name agent
		git config user.email agent@example.com
		git commit -q --allow-empty -m base
		git worktree add -q -b change ../worktree
		cd ../worktree
		echo adapted > adapter.txt
		git add adapter.txt
		git commit -q -m change
		git rev-parse main change`))
	m.set("<base-revision>", revisions[0])
	m.set("<head-revision>", revisions[1])
	m.learn("<proposal-id>", uuid, m.run(`agora merge propose --task-id <task-id> --project-id <project-id> \
  --base <base-revision> --head <head-revision> --worktree <path> \
  --summary 'validated changes' --validation-artifact <artifact-id> --requested-by <agent-ref>`))
	decision := agora.MergeDecideParams{ID: m.fill("<proposal-id>"), Decision: agora.ApproveMerge, Reason: "reviewed"}
	if _, err := testkit.SignIn(m.t, m.store.URL, agora.RoleAdmin).MergeDecide(m.t.Context(), decision); err != nil {
		m.t.Fatal(err)
	}
	m.run(`agora merge execute <proposal-id>`, "merged")
	m.run(`cat repository/adapter.txt`, "adapted")
}
