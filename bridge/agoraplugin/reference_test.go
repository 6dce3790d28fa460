package agoraplugin

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/manual"
)

func TestManualHasEveryKeyOfTheRow(t *testing.T) {
	page := manual.Read(t, "docs/dsh.md")
	manual.Same(t, "the row", page.Column("Config", "Key"), manual.Keys[rowConfig]())
	manual.Same(t, "an agent", page.Column("Config", "Key of an agent"), manual.Keys[agentConfig]())
}

func TestManualHasEveryEndpointOfTheHostAPI(t *testing.T) {
	page, words := manual.Read(t, "docs/dsh-host-api.md"), regexp.MustCompile(`\w+`)
	manual.Same(t, "the endpoints", page.Column("Endpoints", "Name"), slices.Collect(maps.Keys(new(plugin).endpoints())))
	for _, row := range page.Rows("Endpoints") {
		for _, name := range row["Name"] {
			if name == "snapshot" {
				manual.Same(t, name, words.FindAllString(row["value"][0], -1), manual.Keys[snapshot]())
			}
			if slices.Contains(action.Endpoints(), name) {
				// The refusal of an unknown key lists the known ones.
				refusal := check.Err(action.CallEndpoint(t.Context(), action.Env{}, name, map[string]any{"unknown": true}))
				_, known, _ := strings.Cut(strings.TrimSuffix(refusal.Error(), "none"), "which has: ")
				manual.Same(t, name, row["Body"], words.FindAllString(known, -1))
			}
		}
	}
}
