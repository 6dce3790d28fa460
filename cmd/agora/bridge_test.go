//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/bridge/profile"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// withDSH returns a machine with a DSH home, and a copy of agora in a folder below its own.
func withDSH(t *testing.T, folder string) (m proc.Machine, program string) {
	m = proc.NewMachine(t).With("DSH_HOME=" + t.TempDir())
	program, err := profile.CopyProgram(filepath.Join(proc.Bin(t), "agora"), filepath.Join(m.Dir, folder))
	check.OK(t, err)
	t.Parallel() // only now: a fork during the copy would hold it open, and it could not be run
	return m, program
}

// complaints returns the report of a doctor that must fail.
func complaints(m proc.Machine) string { return m.Start("agora", "doctor").Exits(1).Stdout.String() }

func TestThePluginOutlivesGoRun(t *testing.T) {
	m, temporary := withDSH(t, "go-build123/b001/exe")
	check.Contains(t, m.Run(temporary, "bridge", "install"), "a copy")
	generated := proc.RunJSON[map[string]string](m, temporary, "bridge", "generate", "--out", "plugin", "--json")
	check.OK(t, os.Remove(temporary))
	check.Contains(t, complaints(m), "ok    dsh", "fail  server")
	m.Run(generated["program"], "--version")
}

func TestThePluginUsesTheHomeOfInstall(t *testing.T) {
	t.Parallel()
	host, m, program := dsh.New(t), proc.NewMachine(t), filepath.Join(proc.Bin(t), "agora")
	m.Serve(program, "--home", "chosen", "start", "--listen", "127.0.0.1:0")
	host.Run(program, "--home", filepath.Join(m.Dir, "chosen"), "bridge", "install")
	session := host.Web().NewSession(t)
	if kind, text := session.Command(t, "/agora health"); kind != "success" {
		t.Errorf("the plugin did not find the home's server: %s", text)
	}
}

func TestThePluginFollowsALinkThroughUpgrades(t *testing.T) {
	m, first := withDSH(t, "1.0")
	link := filepath.Join(m.Dir, "agora")
	check.OK(t, os.Symlink(first, link))
	m.Run("./agora", "bridge", "install", "--flavor", "a2a-server")

	const fix = "Fix: run `agora bridge install --profile web --flavor a2a-server`"
	second := filepath.Join(m.Dir, "2.0")
	check.OK(t, os.Rename(first, second))
	check.Contains(t, complaints(m), "agora is missing", fix)

	check.OK(t, os.Remove(link))
	check.OK(t, os.Symlink(second, link))
	check.Contains(t, m.Run("agora", "doctor"), "ok    dsh", "needs none")

	// A version that serves another package.
	check.OK(t, os.Remove(second))
	check.OK(t, os.WriteFile(second, []byte("#!/bin/sh\necho another-digest\n"), 0o700))
	check.Contains(t, complaints(m), "is another version", fix)
}
