//go:build unix

package dsh

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// Host is one user's DSH: a home, a working folder and a model. Nothing runs
// until [Host.Web] or [Host.Headless], and each may be called again after a kill.
type Host struct {
	// Home is DSH_HOME.
	Home string
	// Dir is where commands start, and the folder of web sessions.
	Dir   string
	Model *Model

	t   testing.TB
	env []string
}

// Node returns the Node.js program, or skips the test.
func Node(t testing.TB) string {
	t.Helper()
	return check.Env(t, "AGORA_TEST_NODE", "a Node.js program, 22.19 or later")
}

// Installed returns the path of a file in DSH's node_modules, or skips the test.
func Installed(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(check.Env(t, "AGORA_TEST_DSH", "a folder where testdata/dsh is installed with npm ci"), "node_modules", name)
}

// New returns a host with an empty home, or skips the test. None of the user's
// own settings for DSH or Agora reach it, and HOME is a new folder.
func New(t testing.TB) *Host {
	t.Helper()
	path := []string{Installed(t, ".bin"), filepath.Dir(Node(t)), os.Getenv("PATH")}
	user, err := filepath.EvalSymlinks(t.TempDir()) // DSH reports real paths
	check.OK(t, err)
	h := &Host{t: t, Home: filepath.Join(user, "dsh"), Dir: filepath.Join(user, "work"), Model: NewModel(t)}
	check.OK(t, cmp.Or(os.Mkdir(h.Home, 0o700), os.Mkdir(h.Dir, 0o700)))
	h.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		prefix, _, _ := strings.Cut(entry, "_")
		return slices.Contains([]string{"AGORA", "A2A", "DSH", "DEEPSEEK", "XDG"}, prefix)
	})
	h.Setenv(
		"PATH="+strings.Join(path, string(os.PathListSeparator)),
		"HOME="+user,
		"DSH_HOME="+h.Home,
		"DSH_AGENTS_HOME="+filepath.Join(user, "agents"),
		"DSH_TELEMETRY_DISABLED=1",
		"DEEPSEEK_API_KEY=test",
		"DEEPSEEK_BASE_URL="+h.Model.URL+"/v1",
		"DEEPSEEK_SEARCH_BASE_URL="+h.Model.URL+"/search",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	)
	return h
}

// Setenv sets variables, each NAME=VALUE, for what is started later.
func (h *Host) Setenv(env ...string) { h.env = append(h.env, env...) }

// Environ returns the host's variables. Its PATH has dsh, pnpm and node, so a
// program that is given them can run DSH on this home.
func (h *Host) Environ() []string { return slices.Clone(h.env) }

// Command prepares a command, whose program is found on the host's PATH.
func (h *Host) Command(words ...string) *exec.Cmd {
	cmd := exec.Command("env", words...)
	cmd.Dir, cmd.Env = h.Dir, h.Environ()
	return cmd
}

// Start starts a command.
func (h *Host) Start(words ...string) *proc.Process {
	h.t.Helper()
	return proc.Start(h.t, h.Command(words...))
}

// Run returns the stdout of a command that must succeed.
func (h *Host) Run(words ...string) string {
	h.t.Helper()
	return h.Start(words...).Exits(0).Stdout.String()
}

// AddPlugin installs a plugin's folder or .tgz into a profile.
func (h *Host) AddPlugin(profile, path string) {
	h.t.Helper()
	h.Run("dsh", "plugin", "--profile", profile, "add", path)
}

// PatchPath returns the file with the user's own rows for a profile.
func (h *Host) PatchPath(profile string) string {
	return filepath.Join(h.Home, "profiles", profile, "cordis.patch.yml")
}

// WritePatch replaces the user's rows for a profile. A running DSH reloads the
// plugins whose rows changed.
func (h *Host) WritePatch(profile, yaml string) {
	h.t.Helper()
	path := h.PatchPath(profile)
	// DSH can miss a write in place, but not a rename.
	check.OK(h.t, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), atomicwriter.WriteFile(path, []byte(yaml), 0o600)))
}

// TouchPatch makes a running DSH read a profile's rows again, which reloads nothing
// that is unchanged. DSH's watcher drops a save that closely follows another.
func (h *Host) TouchPatch(profile string) {
	h.t.Helper()
	check.OK(h.t, os.Chtimes(h.PatchPath(profile), time.Time{}, time.Now()))
}

// Headless starts one task on the headless profile. Its answer goes to stdout.
func (h *Host) Headless(task string) *proc.Process {
	h.t.Helper()
	return h.Start("dsh", "--profile", "headless", task)
}

// Web boots the web profile, and returns once it listens.
func (h *Host) Web() *Web {
	h.t.Helper()
	p := h.Start("dsh", "web", "--no-open", "--port", "0")
	return &Web{Process: p, URL: p.Stdout.Await(`dsh web: (http://\S+)\s`)[1], dir: h.Dir}
}
