package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/textfile"
)

// MaxBytes bounds a manifest.
const MaxBytes = 1 << 20

// Read parses the manifest in a file. An error that is not [Problems] is from reading it.
func Read(path string) (*Manifest, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, errTooLarge
	} else if err != nil {
		return nil, err
	}
	return Parse(text)
}

var errTooLarge = Problems{{Path: "$", Message: fmt.Sprintf("is larger than %d bytes", MaxBytes)}}

// Parse reads a manifest, or returns [Problems]. It refuses repeated, unknown
// and missing keys and trailing data, so the result holds all that the text says
// and what is verified is what is used. It does not [Manifest.Check] the values.
func Parse(text []byte) (*Manifest, error) {
	if len(text) > MaxBytes {
		return nil, errTooLarge
	}
	var document any
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, Problems{syntaxProblem(text, err)}
	}
	var problems Problems
	if problems.checkShape("$", document, reflect.TypeFor[Manifest]()); len(problems) > 0 {
		return nil, problems
	}
	var m Manifest
	if err := json.Unmarshal(text, &m); err != nil {
		return nil, Problems{{Path: "$", Message: err.Error()}}
	}
	return &m, nil
}

func syntaxProblem(text []byte, err error) Problem {
	p := Problem{Path: "$", Message: "is not valid JSON: " + err.Error()}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return p
	}
	line := 1 + bytes.Count(text[:syntax.ByteOffset], []byte("\n"))
	p.Message = fmt.Sprintf("is not valid JSON on line %d: %v", line, syntax.Err)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		for token := range syntax.JSONPointer.Tokens() {
			if i, err := strconv.Atoi(token); err == nil {
				p.Path = element(p.Path, i)
			} else {
				p.Path = member(p.Path, token)
			}
		}
		p.Message = fmt.Sprintf("is repeated on line %d", line)
	}
	return p
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`)

func member(path, key string) string {
	if plainKey.MatchString(key) {
		return path + "." + key
	}
	return fmt.Sprintf("%s[%.64q]", path, key)
}

func element(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// checkShape compares a decoded value with the type that is to hold it. The
// decoder would stop at the first mismatch, and let null and absence pass.
func (ps *Problems) checkShape(path string, value any, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer:
		if value != nil {
			ps.checkShape(path, value, t.Elem())
		}
	case reflect.String:
		if _, ok := value.(string); !ok {
			ps.addf(path, "must be a string")
		}
	case reflect.Slice:
		items, ok := value.([]any)
		if !ok {
			ps.addf(path, "must be an array")
		}
		for i, item := range items {
			ps.checkShape(element(path, i), item, t.Elem())
		}
	default:
		ps.checkObject(path, value, t)
	}
}

func (ps *Problems) checkObject(path string, value any, t reflect.Type) {
	members, ok := value.(map[string]any)
	if !ok {
		ps.addf(path, "must be an object")
		return
	}
	var known []string
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, key)
		if v, present := members[key]; present {
			ps.checkShape(member(path, key), v, field.Type)
		} else if key != "signature" && key != "integrity_sha256" { // signing fills these in
			ps.addf(member(path, key), "is missing")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(known, key) {
			ps.addf(member(path, key), "is not a known key; there are: %s", strings.Join(known, ", "))
		}
	}
}
