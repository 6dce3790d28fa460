package testkit

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

const module = "github.com/agora/agora/"

// layers lists the packages from the top. Each may import only those in later
// rows, and its own subpackages.
var layers = [][]string{
	{"cmd", "pkg/testkit"},
	{"bridge/agoraplugin"},
	{"pkg/app"},
	{"a2a", "mcp", "pkg/dashboard", "pkg/node", "pkg/server"},
	{"pkg/action"},
	{"pkg/api", "pkg/client", "pkg/runtime"},
	{"pkg/service", "pkg/merge"},
	{"pkg/coord", "pkg/govern"},
	{"pkg/tasks"},
	{"pkg/records"},
	{"pkg/rows"},
	{"pkg/hub", "pkg/api/route", "pkg/metrics"},
	{"pkg/store", "pkg/outbox", "manifest"},
	{"pkg/config", "pkg/project", "signing"},
	{"bridge"},
	{"pkg/fit", "pkg/gcfloor", "pkg/git", "pkg/httpx", "pkg/logs", "pkg/mend", "pkg/scope", "pkg/textfile"},
	{"pkg/agora"},
}

// neverLinks lists what must not be among a package's dependencies, however indirectly.
var neverLinks = map[string][]string{
	"a2a":                {"pkg/hub", "pkg/store"},
	"mcp":                {"pkg/hub", "pkg/store"},
	"pkg/action":         {"pkg/hub", "pkg/store"},
	"pkg/client":         {"pkg/hub", "pkg/store", "github.com/prometheus", "github.com/invopop"},
	"pkg/node":           {"pkg/hub", "pkg/store"},
	"cmd/agora-manifest": {"pkg/testkit", "pkg/store", "modernc.org", "github.com/jackc"},
	"cmd/agora":          {"pkg/testkit"},
	"cmd/agora-store":    {"pkg/testkit", "pkg/git", "bridge", "a2a", "mcp", "pkg/node", "github.com/a2aproject", "github.com/mark3labs"},
}

func within(pkg, root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") }

// place returns the most specific entry of layers that holds pkg, and its row.
func place(pkg string) (entry string, row int) {
	for i, layer := range layers {
		for _, root := range layer {
			if within(pkg, root) && len(root) > len(entry) {
				entry, row = root, i
			}
		}
	}
	return entry, row
}

func TestImportsPointDown(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	check.OK(t, err)
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], module)
		entry, row := place(pkg)
		if entry == "" {
			t.Errorf("%s has no layer", pkg)
		}
		for _, dep := range fields[1:] {
			dep, ours := strings.CutPrefix(dep, module)
			if depEntry, depRow := place(dep); ours && depEntry != entry && depRow <= row {
				t.Errorf("%s depends on %s, which is not below it", pkg, dep)
			}
			if slices.ContainsFunc(neverLinks[pkg], func(root string) bool { return within(dep, root) }) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}
