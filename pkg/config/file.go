package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// nullIsAbsent keeps a null from turning a default into zero.
var nullIsAbsent = jsonv1.MergeWithLegacySemantics(true)

// readFile lays agora.json over s, if the home has one.
func (s *Settings) readFile(h Home) error {
	text, err := textfile.Read(h.SettingsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, s, nullIsAbsent); err != nil {
		offset, cause := explain(text, err)
		return fmt.Errorf("%s:%d: %s", h.SettingsPath(), textfile.Line(text, int(offset)), cause)
	}
	s.source = source{path: h.SettingsPath(), text: string(text)}
	if err := CheckDB(s.DB); err != nil { // first, since a URL may hold a password
		return s.Locate(err)
	}
	for key, path := range s.paths() {
		if err := textfile.CheckPath(*path); err != nil {
			return fmt.Errorf("%s: %s %w", s.source.place(key), key, err)
		}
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
