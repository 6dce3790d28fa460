package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/textfile"
)

// source is the agora.json that settings were read from.
type source struct {
	path, text string
	// overridden names the flags whose values came from the command line or a variable.
	overridden []string
}

// place returns the file and the line of a key, such as agents.0.
func (f source) place(key string) string {
	return fmt.Sprintf("%s:%d", f.path, textfile.Line(f.text, gjson.Get(f.text, key).Index))
}

// Locate adds the file and the line to an error about a value that came from
// agora.json, and returns any other as it is. Settings are checked by the packages
// that use them, whose messages start with the flag, as in "--listen must be", or
// with the item, as in `agent "a"`.
func (s *Settings) Locate(err error) error {
	if err == nil {
		return nil
	}
	f, message := s.source, err.Error()
	for _, flag := range withVariables {
		key := strings.NewReplacer("allowed-host", "allowed_hosts", "-", "_").Replace(flag)
		rest, about := strings.CutPrefix(message, "--"+flag+" must ")
		if about && gjson.Get(f.text, key).Exists() && !slices.Contains(f.overridden, flag) {
			return fmt.Errorf("%s: %s must %s", f.place(key), key, rest)
		}
	}
	for noun, flags := range map[string][]string{"agent": s.agentFlags, "workspace": s.workspaceFlags} {
		for i, item := range slices.Backward(gjson.Get(f.text, noun+"s").Array()) {
			if len(flags) == 0 && strings.HasPrefix(message, fmt.Sprintf("%s %q", noun, item.Get("name").Str)) {
				return fmt.Errorf("%s: %w", f.place(fmt.Sprintf("%ss.%d", noun, i)), err)
			}
		}
	}
	return err
}
