package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/runtime/acp"
)

// checkProgram judges only a bare name on our own PATH; the rest is the shell's business.
func (e *examination) checkProgram(a config.Agent, settingsPath string) {
	program := strings.Fields(app.CommandLine(a))[0]
	if agora.CheckName("", program) != nil || a.Env["PATH"] != "" || onPath(program) {
		return
	}
	var install string
	for _, p := range acp.Presets() {
		if p.Program() == program && p.Install != "" {
			install = "run `" + p.Install + "`"
		}
	}
	e.report(warn, "settings", fmt.Sprintf("agent %s runs %s, which is not on this PATH", a.Name, program),
		cmp.Or(install, "install it")+", or give its full path in "+settingsPath)
}

// reportPresets names the well-known ACP agents whose programs are installed.
func (e *examination) reportPresets() {
	for _, p := range acp.Presets() {
		if path, err := exec.LookPath(p.Program()); err == nil {
			e.report(pass, "acp", fmt.Sprintf("found %s; --agent %s=acp runs `%s`", path, p.Name, p.Command), "")
		} else if p.Install != "" && onPath(p.Name) {
			e.report(pass, "acp", fmt.Sprintf("found %s; --agent %[1]s=acp also needs `%s`", p.Name, p.Install), "")
		}
	}
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
