//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/bridge/profile"
	"github.com/agora/agora/pkg/testkit/proc"
)

// withDSH returns a machine with a DSH home, and a copy of agora in a folder below its own.
func withDSH(t *testing.T, folder string) (m proc.Machine, program string) {
	t.Parallel()
	m = proc.NewMachine(t).With("DSH_HOME=" + t.TempDir())
	program, err := profile.CopyProgram(filepath.Join(proc.Bin(t), "agora"), filepath.Join(m.Dir, folder))
	must(t, err)
	return m, program
}

// doctorOn returns doctor's report. It fails in any case, since no server runs.
func doctorOn(m proc.Machine) string { return m.Start("agora", "doctor").Exits(1).Stdout.String() }

func TestThePluginOutlivesGoRun(t *testing.T) {
	m, temporary := withDSH(t, "go-build123/b001/exe")
	contains(t, m.Run(temporary, "bridge", "install"), "a copy")
	generated := proc.RunJSON[map[string]string](m, temporary, "bridge", "generate", "--out", "plugin", "--json")
	must(t, os.Remove(temporary))
	contains(t, doctorOn(m), "ok    dsh")
	m.Run(generated["program"], "--version")
}

func TestThePluginFollowsALinkThroughUpgrades(t *testing.T) {
	m, first := withDSH(t, "1.0")
	link := filepath.Join(m.Dir, "agora")
	must(t, os.Symlink(first, link))
	m.Run("./agora", "bridge", "install", "--flavor", "a2a-server")

	const fix = "Fix: run `agora bridge install --profile web --flavor a2a-server`"
	second := filepath.Join(m.Dir, "2.0")
	must(t, os.Rename(first, second))
	contains(t, doctorOn(m), "agora is missing", fix)

	must(t, os.Remove(link))
	must(t, os.Symlink(second, link))
	contains(t, doctorOn(m), "ok    dsh")

	// A version that serves another package.
	must(t, os.Remove(second))
	must(t, os.WriteFile(second, []byte("#!/bin/sh\necho another-digest\n"), 0o700))
	contains(t, doctorOn(m), "is another version", fix)
}
