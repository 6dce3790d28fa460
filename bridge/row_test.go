package bridge

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestARefusedRowNamesTheLineOfItsKey(t *testing.T) {
	h := &Host{Home: t.TempDir(), Profile: "web", id: "demo"}
	own, homes := filepath.Join(h.Home, "profiles", "web", "cordis.patch.yml"), filepath.Join(h.Home, "cordis.patch.yml")
	check.Refused(t, h.invalidRow(errors.New("port is odd")), own+")")
	check.Write(t, own, `- {id: demo, config: {port: 1}}
- id: demo
  config:
    token: !!js process.env.TOKEN
    port: x
    a.b: 1
    agents:
      - id: a
      - id: b
        mdl: c
- {id: other, config: {port: 1}}
`)
	for refusal, line := range map[string]string{
		"port: got string, want integer":                    "5",
		`"a.b" is not a known key`:                          "6",
		"agents: maxItems: got 2, want 1":                   "7",
		`agents.1.id "b" is listed twice`:                   "9",
		"agents.1: additional properties 'mdl' not allowed": "10",
		"agents.7.id is required":                           "7",
		"missing property 'name'":                           "3",
	} {
		check.Refused(t, h.invalidRow(errors.New(refusal)), refusal, own+":"+line+")")
	}
	check.Write(t, homes, "- id: demo\n  config:\n    port: y\n")
	check.Refused(t, h.invalidRow(errors.New("port is odd")), homes+":3)")
}
