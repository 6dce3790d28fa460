package agoraplugin

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/manual"
)

func TestManualHasEveryKeyOfTheRow(t *testing.T) {
	page := manual.Read(t, "docs/dsh.md")
	manual.Same(t, "the row", page.Column("Config", "Key"), manual.Keys[rowConfig]())
	manual.Same(t, "an agent", page.Column("Config", "Key of an agent"), manual.Keys[agentConfig]())
}
