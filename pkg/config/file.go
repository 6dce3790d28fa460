package config

import (
	"bytes"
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

// IgnoredKeys lists the keys in agora.json that mean nothing, and may be misspelt.
func (s *Settings) IgnoredKeys() []string {
	var ignored []string
	for key := range s.Unknown {
		if !slices.Contains(foreignKeys, key) {
			ignored = append(ignored, key)
		}
	}
	for key := range s.APIAuth.Unknown {
		ignored = append(ignored, "api_auth."+key)
	}
	for i, a := range s.Agents {
		for key := range a.Unknown {
			ignored = append(ignored, fmt.Sprintf("agents.%d.%s", i, key))
		}
	}
	for i, w := range s.Workspaces {
		for key := range w.Unknown {
			ignored = append(ignored, fmt.Sprintf("workspaces.%d.%s", i, key))
		}
	}
	return agora.SortedSet(ignored)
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
		return fmt.Errorf("%s:%d: %s", h.SettingsPath(), 1+bytes.Count(text[:offset], []byte("\n")), cause)
	}
	return nil
}

// explain says where and why text could not be decoded.
func explain(text []byte, err error) (offset int64, cause string) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.ByteOffset, "not valid JSON: " + syntaxCause(syntax)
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

func syntaxCause(e *jsontext.SyntacticError) string {
	cause := e.Err.Error()
	switch {
	case errors.Is(e.Err, jsontext.ErrDuplicateName):
		return fmt.Sprintf("the key %q is there twice", e.JSONPointer.LastToken())
	case strings.HasPrefix(cause, "invalid character ','"):
		return cause + "; no comma may follow the last item"
	case strings.HasPrefix(cause, "invalid character '/'"):
		return cause + "; JSON has no comments"
	case strings.Contains(cause, "escape sequence"):
		return cause + `; write a backslash as \\`
	case strings.Contains(cause, "UTF-8"):
		return cause + "; save the file as UTF-8"
	}
	return cause
}
