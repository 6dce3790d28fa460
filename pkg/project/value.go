package project

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/textfile"
)

const maxWarnings = 50

// document is a project file being read. It keeps the first error, so that
// reading need not stop to check.
type document struct {
	path, text string
	root       string // the project's folder, if that is known
	err        error
	warnings   []string
}

// value is what stands at one key. An absent value is like null.
type value struct {
	gjson.Result
	doc  *document
	key  string // from the top, such as risk.default_level
	name string // the last part of key
	// misspelt is what may have been meant for a key that is absent.
	misspelt *misspelling
}

type misspelling struct {
	value
	hint string
}

func (v value) absent() bool { return v.Type == gjson.Null }

func (v value) failf(format string, args ...any) {
	if v.doc.err != nil {
		return
	}
	where := v.doc.path
	if v.Exists() {
		where = atLine(where, v.doc.text, v.Index)
	} else if v.misspelt != nil {
		where = atLine(where, v.doc.text, v.misspelt.Index)
		format, args = format+", and %s is not a known key%s", append(args, v.misspelt.key, v.misspelt.hint)
	}
	v.doc.err = invalid(where, cmp.Or(v.key, "the file")+" "+fmt.Sprintf(format, args...))
}

func (v value) warnf(format string, args ...any) {
	if len(v.doc.warnings) < maxWarnings {
		v.doc.warnings = append(v.doc.warnings, fmt.Sprintf("line %d: %s %s", textfile.Line(v.doc.text, v.Index), v.key, fmt.Sprintf(format, args...)))
	}
}

func (v value) member(name string, r gjson.Result) value {
	return value{Result: r, doc: v.doc, key: strings.TrimPrefix(fmt.Sprintf("%s.%.100s", v.key, name), "."), name: name}
}

// members returns an object's members in order. Of a repeated key the last counts.
func (v value) members() []value {
	if !v.IsObject() {
		if !v.absent() {
			v.failf("must be an object")
		}
		return nil
	}
	var members []value
	seen := map[string]int{}
	v.ForEach(func(name, r gjson.Result) bool {
		m := v.member(name.Str, r)
		if i, again := seen[m.name]; again {
			m.warnf("is given more than once, and the last counts")
			members[i] = m
		} else {
			seen[m.name], members = len(members), append(members, m)
		}
		return true
	})
	return members
}

// section is an object whose keys are read by name.
type section struct {
	value
	unread []value
	known  []string // the keys that were asked for
}

func (v value) section() *section { return &section{value: v, unread: v.members()} }

func (s *section) get(name string) value {
	s.known = append(s.known, name)
	i := slices.IndexFunc(s.unread, func(m value) bool { return m.name == name })
	if i < 0 {
		absent := s.member(name, gjson.Result{})
		absent.misspelt = s.misspelt
		for _, m := range s.unread {
			if hint := textfile.DidYouMean(m.name, []string{name}); hint != "" {
				absent.misspelt = &misspelling{m, hint}
			}
		}
		return absent
	}
	m := s.unread[i]
	s.unread = slices.Delete(s.unread, i, i+1)
	return m
}

// ignore accepts keys of dsh-gac-runtime that have no effect here.
func (s *section) ignore(names ...string) {
	for _, name := range names {
		s.get(name)
	}
}

// close warns of the keys that nobody asked for.
func (s *section) close() {
	for _, m := range s.unread {
		m.warnf("is not a known key, and is ignored%s", textfile.DidYouMean(m.name, s.known))
	}
}

func (v value) items() []value {
	if !v.IsArray() {
		if !v.absent() {
			v.failf("must be a list")
		}
		return nil
	}
	var items []value
	v.ForEach(func(_, r gjson.Result) bool {
		items = append(items, value{Result: r, doc: v.doc, key: fmt.Sprintf("%s[%d]", v.key, len(items))})
		return true
	})
	return items
}

func (v value) requiredText() string {
	if strings.TrimSpace(v.Str) == "" {
		v.failf("must be a string that is not blank")
	}
	return v.Str
}

func (v value) text() string {
	if v.absent() {
		return ""
	}
	return v.requiredText()
}

func (v value) texts() []string {
	var texts []string
	for _, item := range v.items() {
		texts = append(texts, item.requiredText())
	}
	return texts
}

// oneOf returns one of the choices, and the first if v is absent.
func oneOf[T ~string](v value, choices ...T) T {
	if v.absent() {
		return choices[0]
	}
	if !slices.Contains(choices, T(v.Str)) {
		v.failf("must be one of %q, not %.60s", choices, v.Raw)
	}
	return T(v.Str)
}

// someOf returns a list of choices, each once.
func someOf[T ~string](v value, choices ...T) []T {
	var chosen []T
	for _, item := range v.items() {
		item.requiredText()
		if choice := oneOf(item, choices...); v.doc.err == nil && !slices.Contains(chosen, choice) {
			chosen = append(chosen, choice)
		}
	}
	return chosen
}

func (v value) boolean() bool {
	if !v.absent() && !v.IsBool() {
		v.failf("must be true or false")
	}
	return v.Bool()
}

// count returns 0 if v is absent.
func (v value) count() int {
	if !v.absent() && (v.Num < 1 || v.Num > math.MaxInt32 || v.Num != math.Trunc(v.Num)) {
		v.failf("must be a whole number above 0")
	}
	return int(v.Num)
}

// freeObject returns an object as compact JSON, or "" if it is absent or empty.
func (v value) freeObject() string {
	if len(v.members()) == 0 {
		return ""
	}
	compact := jsontext.Value(v.Raw)
	_ = compact.Compact() // the syntax has been checked
	return string(compact)
}
