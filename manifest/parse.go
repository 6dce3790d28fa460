package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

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
// The text is UTF-8 with no byte-order mark; for a file, use [Read].
func Parse(text []byte) (*Manifest, error) {
	if len(text) > MaxBytes {
		return nil, errTooLarge
	}
	if bytes.HasPrefix(text, []byte("\x1f\x8b")) { // gzip
		return nil, Problems{{Path: "$", Message: "is a package, not its manifest, which is NAME.manifest.json beside NAME.tgz"}}
	}
	var document jsontext.Value
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, Problems{syntaxProblem(text, err)}
	}
	m := Manifest{source: string(text)}
	if s := shapeOf(m.source); len(s.problems) > 0 {
		return nil, s.problems
	}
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
	line := textfile.Line(text, int(syntax.ByteOffset))
	p.Message = fmt.Sprintf("is not valid JSON on line %d: %s", line, textfile.SyntaxCause(syntax))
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

// shape compares a document with the types that are to hold it. The decoder
// would stop at the first mismatch, and let null and absence pass.
type shape struct {
	text     string
	problems Problems
	// offsets says where the value at each path starts.
	offsets map[string]int
}

func shapeOf(text string) *shape {
	s := &shape{text: text, offsets: map[string]int{}}
	s.check("$", gjson.Parse(text), reflect.TypeFor[Manifest]())
	return s
}

// refuse returns nil if there are no problems, and otherwise ps with their lines.
func (m *Manifest) refuse(ps Problems) error {
	if len(ps) == 0 {
		return nil
	}
	offsets := shapeOf(m.source).offsets
	for i, p := range ps {
		if offset, written := offsets[p.Path]; written {
			ps[i].Line = textfile.Line(m.source, offset)
		}
	}
	return ps
}

func (s *shape) add(path string, at gjson.Result, message string) {
	if len(s.problems) < maxProblems {
		s.problems = append(s.problems, Problem{Path: path, Line: textfile.Line(s.text, at.Index), Message: message})
	}
}

func (s *shape) check(path string, value gjson.Result, t reflect.Type) {
	s.offsets[path] = value.Index
	switch t.Kind() {
	case reflect.Pointer:
		if value.Type != gjson.Null {
			s.check(path, value, t.Elem())
		}
	case reflect.String:
		if value.Type != gjson.String {
			s.add(path, value, "must be a string")
		}
	case reflect.Slice:
		if !value.IsArray() {
			s.add(path, value, "must be an array")
			return
		}
		for i, item := range value.ForEach {
			s.check(element(path, int(i.Num)), item, t.Elem())
		}
	default:
		s.checkObject(path, value, t)
	}
}

func (s *shape) checkObject(path string, value gjson.Result, t reflect.Type) {
	if !value.IsObject() {
		s.add(path, value, "must be an object")
		return
	}
	var known []string
	for field := range t.Fields() {
		if !field.IsExported() {
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, key)
		if v := value.Get(key); v.Exists() {
			s.check(member(path, key), v, field.Type)
		} else if key != "signature" && key != "integrity_sha256" { // signing fills these in
			s.add(member(path, key), value, "is missing")
		}
	}
	for key := range value.ForEach {
		if len(s.problems) < maxProblems && !slices.Contains(known, key.Str) {
			hint := cmp.Or(textfile.DidYouMean(key.Str, known), "; there are: "+strings.Join(known, ", "))
			s.add(member(path, key.Str), key, "is not a known key"+hint)
		}
	}
}
