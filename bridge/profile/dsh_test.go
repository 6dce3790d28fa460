//go:build unix

package profile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func TestLinksAndPermissionsAreKept(t *testing.T) {
	p, dotfile := newProfile(t), filepath.Join(t.TempDir(), "rows.yml")
	check.Write(t, p.path(manifestName), usersManifest)
	check.Write(t, dotfile, "[]\n")
	check.OK(t, os.Chmod(dotfile, 0o664))
	check.OK(t, os.Symlink(dotfile, p.PatchPath()))
	install(t, p)
	check.Is(t, check.Read(t, dotfile), addedRow+"\n")
	for path, want := range map[string]os.FileMode{dotfile: 0o664, p.path(manifestName): 0o600} {
		info, err := os.Stat(path)
		check.OK(t, err)
		check.Is(t, info.Mode(), want)
	}
}

// offlineHost returns a DSH whose pnpm may not use the network.
func offlineHost(t *testing.T) (*dsh.Host, Profile) {
	t.Parallel()
	host := dsh.New(t)
	host.Setenv("pnpm_config_offline=true")
	return host, Profile{Home: host.Home, Name: "web"}
}

func composed(host *dsh.Host, p Profile) string {
	return host.Run("dsh", "--profile", p.Name, "--dump-config")
}

func TestANewProfileIsAsDSHMakesIt(t *testing.T) {
	host, _ := offlineHost(t)
	for _, name := range []string{"web", "headless", "own"} {
		theirs, ours := Profile{Home: host.Home, Name: name}, Profile{Home: t.TempDir(), Name: name}
		host.Run("dsh", "plugin", "--profile", name, "root")
		check.Is(t, install(t, ours).CreatedProfile, true)
		uninstall(t, ours)
		for _, file := range []string{manifestName, workspaceName} {
			check.Is(t, check.Read(t, ours.path(file)), check.Read(t, theirs.path(file)))
		}
	}
}

func TestDSHReadsEachEditedFile(t *testing.T) {
	host, p := offlineHost(t)
	install(t, p)
	args := []string{"dsh", "--profile", "web", "--dump-config"}
	for _, c := range patchCases {
		if !strings.Contains(c.before, "!own") { // a tag that this DSH does not know
			path := filepath.Join(t.TempDir(), "rows.yml")
			check.Write(t, path, c.after)
			args = append(args, "--patch", path)
		}
	}
	check.Contains(t, host.Run(args...), "name: dsh-demo")
}

func TestThePluginSurvivesDSHsOwnCommands(t *testing.T) {
	host, p := offlineHost(t)
	other, original := filepath.Join(host.Dir, "other"), filepath.Join(host.Dir, "original")
	writePackage(t, other, "other", "other")
	writePackage(t, original, "dsh-demo", "demo")
	host.AddPlugin("web", original)
	const row = "- id: demo\n  config: {url: from-the-original}\n"
	host.WritePatch("web", row)

	_, err := p.Install(demo(), program)
	if err == nil {
		t.Fatal("it was installed over the original")
	}
	host.Run(strings.Fields(strings.Split(err.Error(), "`")[1])...)
	install(t, p)
	host.AddPlugin("web", other)
	check.Contains(t, composed(host, p), "name: dsh-demo\n  config:\n    url: from-the-original")

	newer := demo()
	newer.Version = "2.0.0"
	_, err = p.Install(newer, program)
	check.OK(t, err)
	host.Run("dsh", "plugin", "--profile", "web", "remove", "other")
	check.Is(t, inspect(t, p).Package.Version, "2.0.0")

	uninstall(t, p)
	host.AddPlugin("web", other)
	if rows := composed(host, p); strings.Contains(rows, "dsh-demo") || !strings.Contains(rows, "name: other") {
		t.Errorf("DSH would load:\n%s", rows)
	}
	check.Is(t, check.Read(t, p.PatchPath()), row)
}

func TestInstallTakesOverFromAGeneratedFolder(t *testing.T) {
	host, p := offlineHost(t)
	folder := filepath.Join(host.Dir, "generated")
	check.OK(t, demo().Generate(folder, program.Program))
	host.AddPlugin("web", folder)
	before := snapshot(t, folder)
	check.Is(t, install(t, p).Upgraded, true)
	host.Run("dsh", "plugin", "--profile", "web", "install", "--no-frozen-lockfile")
	check.Contains(t, composed(host, p), "name: dsh-demo")
	uninstall(t, p)
	check.Is(t, snapshot(t, folder), before)
}
