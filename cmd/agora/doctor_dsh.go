package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/profile"
	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/client"
)

const dshCheck = "dsh"

// checkProfiles examines each DSH profile that has one of our plugins. It reports
// whether there are some, and none of them needs a server.
func (e *examination) checkProfiles(ctx context.Context) (standalone bool) {
	home, err := profile.Home()
	if err != nil {
		return false // without a home there is no DSH
	}
	profiles, err := profile.List(home)
	e.failed(dshCheck, err)
	needsServer := false
	for _, target := range profiles {
		for _, f := range flavors {
			if plugin := f.plugin(); target.Has(plugin.Plugin) {
				install := cli.Invocation{Program: e.self.Program}.Line(f.args("install", "--profile", target.Name)...)
				e.checkPlugin(ctx, target, plugin, "run `"+install+"`, then restart DSH")
				standalone, needsServer = true, needsServer || !f.standalone
			}
		}
	}
	return standalone && !needsServer
}

// hasNoServer reports whether this user has neither set up a server nor named one.
func (e *examination) hasNoServer() bool {
	_, err := os.Stat(e.opts.Home.SettingsPath())
	return e.opts.ServerURL == "" && errors.Is(err, fs.ErrNotExist)
}

func (e *examination) checkPlugin(ctx context.Context, target profile.Profile, plugin profile.Plugin, reinstall string) {
	report := func(status verdict, message, fix string) {
		e.report(status, dshCheck, fmt.Sprintf("%s in profile %s: %s", plugin.Package, target.Name, message), fix)
	}
	state, err := target.Inspect(plugin)
	if err != nil {
		report(fail, err.Error(), "correct that file; DSH does not start until then")
		return
	}
	before := len(e.findings)
	for _, problem := range append(state.Clashes, state.Problems...) {
		status := fail
		if problem.MayBeMeant {
			status = warn
		}
		report(status, problem.Message, problem.Fix)
	}
	if state.Row != nil {
		if address := strings.TrimSpace(state.Row.Setting("serverUrl")); address != "" {
			if _, err := client.New(address, "", nil); err != nil {
				report(fail, err.Error(), "correct serverUrl in the row at "+state.Row.PlaceOf("serverUrl"))
			}
		}
	}
	if state.Package == nil {
		report(fail, state.Absent, reinstall)
		return
	}
	if status, message := judgeProgram(ctx, plugin.Plugin, state.Package); status != pass {
		report(status, message, reinstall)
	} else if len(e.findings) == before {
		report(pass, message, "")
	}
}

// judgeProgram compares a package with the program that it starts, and with this one.
func judgeProgram(ctx context.Context, plugin *bridge.Plugin, installed *profile.Package) (verdict, string) {
	program := installed.Program
	if _, err := os.Stat(program.Path); errors.Is(err, fs.ErrNotExist) {
		return fail, "its program " + program.Path + " is missing"
	}
	served, err := exec.CommandContext(ctx, program.Path, append(program.Args, "--"+digestFlag)...).Output()
	if err != nil {
		return fail, fmt.Sprintf("its program %s does not run: %v", program.Path, err)
	}
	if strings.TrimSpace(string(served)) != installed.Digest {
		return fail, "its program " + program.Path + " is another version than the one that installed it"
	}
	if own, _ := plugin.Digest(); own != installed.Digest || installed.Version != cmp.Or(plugin.Version, "0.0.0") {
		return warn, "it was installed by another version of agora than this one"
	}
	return pass, "runs " + program.Path
}
