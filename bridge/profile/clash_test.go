package profile

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestThePluginThatIsReplacedClashesUnderItsOwnRow(t *testing.T) {
	plugin := demo()
	plugin.FormerID = "old"

	p := newProfile(t)
	check.Write(t, p.path(manifestName), strings.ReplaceAll(usersManifest, "@a/b.c", "old-demo"))
	writePackage(t, p.path(modulesDir, "old-demo"), "old-demo", "old")
	check.Refused(t, check.Err(p.Install(plugin, program)), "dsh plugin --profile web remove old-demo")

	p = newProfile(t)
	check.Write(t, p.PatchPath(), "- insert:\n  - {id: old, name: /src/old.js}\n")
	check.Refused(t, check.Err(p.Install(plugin, program)), p.PatchPath()+":2 inserts", "delete that entry")
}
