package config_test

import (
	"testing"

	"github.com/agora/agora/pkg/config"
)

// A length of time is printed in a form that reads back the same.
func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"90s", "30d", "1h30m", "-1h", "65536d", "1572864h", "d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second config.Duration
		if first.Set(text) == nil && (second.Set(first.String()) != nil || second != first) {
			t.Fatalf("%s came back as %s", first, second)
		}
	})
}
