package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/testkit/manual"
)

func TestManualHasEverySetting(t *testing.T) {
	page := manual.Read(t, "docs/configuration.md")
	keys := []string{"api_auth"} // has a table of its own
	for _, path := range page.Column("Settings", "Key") {
		key, _, _ := strings.Cut(path, ".")
		keys = append(keys, key)
	}
	manual.Same(t, "agora.json", keys, manual.Keys[Settings]())
	manual.Same(t, "an agent", manual.Read(t, "docs/agents.md").Column("Settings of an agent", "Key"), manual.Keys[Agent]())

	var listed, built []string
	for _, usage := range page.Column("Settings", "Flag") {
		listed = append(listed, strings.TrimPrefix(strings.Fields(usage)[0], "--"))
	}
	for _, bind := range []func(*Settings, *pflag.FlagSet){(*Settings).ServerFlags, (*Settings).NodeFlags} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		bind(new(Settings), flags)
		flags.VisitAll(func(flag *pflag.Flag) { built = append(built, flag.Name) })
	}
	// agora start adds these two itself.
	manual.Same(t, "flags", listed, slices.Concat(built, []string{"local-node", "no-node"}))
}
