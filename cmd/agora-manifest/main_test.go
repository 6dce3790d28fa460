//go:build unix

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMain(m *testing.M) { os.Exit(proc.Main(m)) }

func TestScripts(t *testing.T) { proc.RunScripts(t, "testdata/script") }

func TestPassphraseOnATerminal(t *testing.T) {
	m := proc.NewMachine(t)
	typed := func(lines string, words ...string) error {
		cmd := m.Command(words...)
		keyboard, terminal, err := pty.Open()
		check.OK(t, err)
		defer keyboard.Close()
		defer terminal.Close()
		cmd.Stdin = terminal
		check.OK(t, check.Err(keyboard.WriteString(lines)))
		return cmd.Run()
	}
	asking := proc.StartOnTerminal(t, m.Command("agora-manifest", "keygen", "--out", "k", "--ask-passphrase"))
	asking.Stdout.Await("New passphrase: ")
	asking.Type("\x03")
	asking.Exits(130) // and not by the signal, which would leave the terminal without its echo
	if typed("one\ntwo\n", "agora-manifest", "keygen", "--out", "k", "--ask-passphrase") == nil {
		t.Error("two different passphrases made a key")
	}
	check.OK(t, typed("sesame\nsesame\n", "agora-manifest", "keygen", "--out", "k", "--ask-passphrase"))
	m.WriteFile("p.tgz", "bytes")
	m.Run("agora-manifest", "init", "--publisher", "acme", "p.tgz")
	sign := []string{"agora-manifest", "sign", "--key", "k.key", "--package", "p.tgz", "p.manifest.json"}
	if wrong, right := typed("wrong\n", sign...), typed("sesame\n", sign...); wrong == nil || right != nil {
		t.Errorf("with the wrong passphrase: %v; with the right one: %v", wrong, right)
	}
}

func TestTheManualsCommands(t *testing.T) {
	manual, err := os.ReadFile("../../docs/extensions.md")
	check.OK(t, err)
	m := proc.NewMachine(t).With("AGORA_HOME=", "HOME="+t.TempDir())
	var last string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(manual, -1) {
		last = m.Run("sh", "-ec", string(block[1]))
	}
	if !strings.Contains(last, "hello 0.1.0 is valid") {
		t.Errorf("the last block printed:\n%s", last)
	}
}
