package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// The program itself is driven by the tests in cmd/agora.
func TestLinksOnlyTheStore(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	check.OK(t, err)
	if !strings.Contains(string(out), "/agora/pkg/server\n") {
		t.Fatalf("the server is not among the packages:\n%s", out)
	}
	if extra := regexp.MustCompile(`(?m)^.*(mcp|a2a|acp|/agora/(bridge|pkg/(node|runtime|app))).*$`).FindAll(out, -1); extra != nil {
		t.Errorf("agora-store links %s", extra)
	}
}
