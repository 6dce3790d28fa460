package a2aserver

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/manual"
)

func TestManualHasEveryKeyOfTheRow(t *testing.T) {
	manual.Same(t, "the row", manual.Read(t, "docs/dsh-a2a-server.md").Column("Settings", "Key"), append(manual.Keys[settings](), manual.Keys[rowConfig]()...))
}
