package gac

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/manual"
)

func TestManualHasEveryKeyOfTheRow(t *testing.T) {
	manual.Same(t, "the row", manual.Read(t, "docs/dsh-gac.md").Column("Config", "Key"), manual.Keys[rowConfig]())
}
