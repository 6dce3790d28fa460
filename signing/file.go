package signing

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/textfile"
)

// ReadTrust reads the trust file at path.
func ReadTrust(path string) (Trust, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	t, err := ParseTrust(text)
	if entry, ok := errors.AsType[entryError](err); ok {
		return nil, fmt.Errorf("%s: line %d: %w", path, entry.line(text), err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// trustEntry is the long form of an entry in a file.
type trustEntry struct {
	PublicKey string    `json:"public_key"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	Reason    string    `json:"reason,omitzero"`
}

// ParseTrust reads a trust file. It refuses repeated and unknown keys, since a
// misspelt revoked_at must not leave a key trusted.
func ParseTrust(text []byte) (Trust, error) {
	var values map[string]jsontext.Value
	if err := json.Unmarshal(text, &values); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d: not valid JSON: %s", textfile.Line(text, int(syntax.ByteOffset)), textfile.SyntaxCause(syntax))
		}
		return nil, errors.New("it must be a JSON object that maps publisher-id:key-id to a key")
	}
	t := make(Trust, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := checkName(name); err != nil {
			return nil, entryError{err, name, ""}
		}
		entry, field, err := parseEntry(values[name])
		if err != nil {
			return nil, entryError{fmt.Errorf("%q: %w", name, err), name, field}
		}
		t[name] = entry
	}
	return t, nil
}

// entryError is a fault in the entry of one name.
type entryError struct {
	error
	name  string
	field string // of the entry, if the fault is in one
}

// line finds the entry in the text that it came from.
func (e entryError) line(text []byte) int {
	entry := gjson.GetBytes(text, gjson.Escape(e.name))
	return textfile.Line(text, max(entry.Index, entry.Get(gjson.Escape(e.field)).Index))
}

func parseEntry(value jsontext.Value) (_ TrustedKey, badField string, _ error) {
	var entry trustEntry
	into := any(&entry)
	if value.Kind() == jsontext.KindString {
		into = &entry.PublicKey
	}
	if err := json.Unmarshal(value, into, json.RejectUnknownMembers(true)); err != nil {
		field := "it"
		if mismatch, ok := errors.AsType[*json.SemanticError](err); ok && mismatch.JSONPointer != "" {
			field = mismatch.JSONPointer.LastToken()
		}
		if hint := textfile.DidYouMean(field, textfile.Keys[trustEntry]()); hint != "" && errors.Is(err, json.ErrUnknownName) {
			return TrustedKey{}, field, fmt.Errorf("%s is not valid%s", field, hint)
		}
		return TrustedKey{}, field, fmt.Errorf("%s is not valid; an entry is a PEM key, or has public_key, and optionally "+
			"reason and the times expires_at and revoked_at, such as 2030-01-31T00:00:00Z", field)
	}
	key, err := ParsePublicKey([]byte(entry.PublicKey))
	return TrustedKey{key, entry.ExpiresAt, entry.RevokedAt, entry.Reason}, "public_key", err
}

// Marshal returns t as a trust file. An entry with no dates keeps the short form.
func (t Trust) Marshal() ([]byte, error) {
	values := make(map[string]any, len(t))
	for name, e := range t {
		entry := trustEntry{string(MarshalPublicKey(e.Key)), e.ExpiresAt, e.RevokedAt, e.Reason}
		if values[name] = entry; e.ExpiresAt.IsZero() && e.RevokedAt.IsZero() && e.Reason == "" {
			values[name] = entry.PublicKey
		}
	}
	text, err := json.Marshal(values, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}
