//go:build unix

package agoraplugin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestAOneShotRunTakesWorkOnlyIfToldTo(t *testing.T) {
	t.Parallel()
	host, machine := dsh.New(t), proc.NewMachine(t)
	machine.Serve("agora-store")
	host.Setenv("AGORA_HOME="+machine.Home, "DSH_AGORA_NODE_ID=solo")
	host.Run(filepath.Join(proc.Bin(t), "agora"), "bridge", "install", "--profile", "headless")
	dispatch := func(seconds int) dsh.Reply {
		return dsh.Call("agora_task", object{"action": "dispatch", "runtime_target_ref": "dsh:solo:default", "prompt": "hi", "wait_seconds": seconds})
	}
	shown := func(task string) string { return strings.Join(host.Model.LastRequest(t, task).Texts("tool"), "") }

	host.WritePatch("headless", "- {id: agora, config: {nodeEnabled: true}}")
	gate, first := host.Model.NewGate(), dispatch(120)
	first.Hold = gate.Name
	run := host.Headless("told to " + dsh.Script(first, dsh.Say("done")))
	eventually(t, "the node has joined", func() (bool, any) {
		nodes := machine.Run("agora", "nodes")
		return strings.Contains(nodes, "solo"), nodes
	})
	gate.Release()
	run.Exits(0)
	check.Contains(t, shown("told to "), "Status:     completed")

	host.WritePatch("headless", "[]")
	profiles := filepath.Join(host.Home, "profiles")
	check.OK(t, os.CopyFS(filepath.Join(profiles, "renamed"), os.DirFS(filepath.Join(profiles, "headless"))))
	for _, profile := range []string{"headless", "renamed"} {
		task := "by default on " + profile
		host.Start("dsh", "--profile", profile, task+" "+dsh.Script(dispatch(1), dsh.Say("done"))).Exits(0)
		check.Contains(t, shown(task), "pending (node solo is offline")
	}
}
