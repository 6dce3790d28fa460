//go:build unix

package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// Machine is where commands run: a home, a working folder and an environment.
// None of the user's own AGORA_ variables reach it.
type Machine struct {
	Home string
	Dir  string

	t   testing.TB
	env []string
}

// NewMachine returns a machine with the programs on its PATH, and no home yet.
func NewMachine(t testing.TB) Machine {
	t.Helper()
	m := Machine{t: t, Home: filepath.Join(t.TempDir(), "agora home"), Dir: t.TempDir()}
	m.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "AGORA_") })
	return m.With(Env(t)...).With("AGORA_HOME=" + m.Home)
}

// Env returns the variables that any test of the programs needs.
func Env(t testing.TB) []string {
	t.Helper()
	return []string{
		"PATH=" + Bin(t) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"AGORA_LISTEN=127.0.0.1:0",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
}

// With returns the same machine with more variables, each NAME=VALUE.
func (m Machine) With(env ...string) Machine {
	m.env = slices.Concat(m.env, env)
	return m
}

// Command prepares a command, whose program is found on the machine's PATH.
func (m Machine) Command(words ...string) *exec.Cmd {
	cmd := exec.Command("env", words...) // env becomes the program, and keeps its process id
	cmd.Dir, cmd.Env = m.Dir, m.env
	return cmd
}

// Start starts a command, with nothing on stdin.
func (m Machine) Start(words ...string) *Process {
	m.t.Helper()
	return Start(m.t, m.Command(words...))
}

// Run returns the stdout of a command that must succeed.
func (m Machine) Run(words ...string) string {
	m.t.Helper()
	return m.Start(words...).Exits(0).Stdout.String()
}

// RunJSON decodes the stdout of a command that must succeed.
func RunJSON[T any](m Machine, words ...string) (v T) {
	m.t.Helper()
	out := m.Run(words...)
	if err := agora.DecodeJSON([]byte(out), &v); err != nil {
		m.t.Fatalf("%q printed %q: %v", words, out, err)
	}
	return v
}

// Server is a server that is ready.
type Server struct {
	*Process
	URL string
}

// Serve starts agora start or agora-store, and waits for it to report its URL.
func (m Machine) Serve(words ...string) Server {
	m.t.Helper()
	p := m.Start(slices.Concat(words, []string{"--json"})...)
	return Server{p, p.Stdout.Await(`^\{.*"url":"([^"]+)".*\}\n`)[1]}
}

// WriteFile puts a file in the working folder, and returns its path.
func (m Machine) WriteFile(name, content string) string {
	m.t.Helper()
	path := filepath.Join(m.Dir, name)
	check.OK(m.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
