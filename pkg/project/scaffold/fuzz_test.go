package scaffold

import (
	"encoding/json"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// A key that is added to a file is there afterwards, and nothing else changes.
func FuzzDocument(f *testing.F) {
	for _, seed := range []string{"{}", " {\r\n\t\"a\": \"}\"\r\n}\n", `{"tests": null}`, `{"tests": {}, "tests": {"runner": null}}`, `{"tests": {"runner": "x"}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want, got map[string]any
		if json.Unmarshal([]byte(text), &want) != nil || want == nil {
			return
		}
		if want["tests"] == nil {
			want["tests"] = map[string]any{}
		}
		section, isObject := want["tests"].(map[string]any)
		if !isObject {
			return // the file is refused before it is edited
		} else if section["runner"] == nil {
			section["runner"] = "go"
		}
		d := document{text: text, newline: "\n", indent: "  "}
		d.add("tests.runner", "go")
		check.OK(t, json.Unmarshal([]byte(d.text), &got))
		check.Is(t, got, want)
	})
}
