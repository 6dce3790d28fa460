package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// unknownKeys collects the members of an object that no field takes.
type unknownKeys map[string]jsontext.Value

// foreignKeys are in files that dsh-agora wrote, and are passed over in silence.
var foreignKeys = []string{
	"$schema", "craftsmen", "db_busy_timeout_ms", "db_path", "im",
	"observability", "permissions", "rate_limit", "scheduler",
}

// IgnoredKey is a key in agora.json that means nothing, and may be misspelt.
type IgnoredKey struct {
	Path string // such as agents.0.comand
	Hint string // from [textfile.DidYouMean]
}

// IgnoredKeys lists them in order.
func (s *Settings) IgnoredKeys() []IgnoredKey {
	var ignored []IgnoredKey
	add := func(prefix string, unknown unknownKeys, known []string) {
		for key := range unknown {
			if !slices.Contains(foreignKeys, prefix+key) {
				ignored = append(ignored, IgnoredKey{prefix + key, textfile.DidYouMean(key, known)})
			}
		}
	}
	add("", s.Unknown, textfile.Keys[Settings]())
	add("api_auth.", s.APIAuth.Unknown, textfile.Keys[APIAuth]())
	for i, a := range s.Agents {
		add(fmt.Sprintf("agents.%d.", i), a.Unknown, textfile.Keys[Agent]())
	}
	for i, w := range s.Workspaces {
		add(fmt.Sprintf("workspaces.%d.", i), w.Unknown, textfile.Keys[Workspace]())
	}
	slices.SortFunc(ignored, func(a, b IgnoredKey) int { return strings.Compare(a.Path, b.Path) })
	return ignored
}

// readFile lays agora.json over s, if the home has one.
func (s *Settings) readFile(h Home) error {
	text, err := textfile.Read(h.SettingsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, s); err != nil {
		offset, cause := explain(text, err)
		return fmt.Errorf("%s:%d: %s", h.SettingsPath(), textfile.Line(text, int(offset)), cause)
	}
	return nil
}

// explain says where and why text could not be decoded.
func explain(text []byte, err error) (offset int64, cause string) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.ByteOffset, "not valid JSON: " + textfile.SyntaxCause(syntax)
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return 0, "not valid JSON: " + err.Error()
	case mismatch.JSONPointer == "":
		return mismatch.ByteOffset, "the settings must be one JSON object"
	case mismatch.GoType == reflect.TypeFor[Duration]():
		return mismatch.ByteOffset, mismatch.JSONPointer.LastToken() + " " + errDuration.Error()
	}
	// The API's decoder words a wrong type for people, but does not say where it is.
	return mismatch.ByteOffset, fmt.Sprint(agora.DecodeJSON(text, new(Settings)))
}
