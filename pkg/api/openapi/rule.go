package openapi

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"

	"github.com/invopop/jsonschema"
)

// rule is what there is to say about one field.
type rule struct {
	about string
	enum  []any

	// The rest holds only in requests.
	required bool
	accepts  []any // if fewer or more than an answer can have
	min, max json.Number
	maxChars uint64
}

func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// ruleOf returns the rule for one of t's fields, which may be promoted.
func ruleOf(t reflect.Type, field reflect.StructField, wireName string) rule {
	if depth := len(field.Index); depth > 1 {
		t = t.FieldByIndex(field.Index[:depth-1]).Type
	}
	if own, ok := rules[t.Name()+"."+wireName]; ok {
		return own
	}
	return commonRules[wireName]
}

// describe applies the part of r that holds in answers.
func (r rule) describe(s *jsonschema.Schema) {
	s.Description = r.about
	if r.enum != nil {
		s.Enum = r.enum
	}
}

// constrain applies all of r.
func (r rule) constrain(s *jsonschema.Schema) {
	r.describe(s)
	s.Minimum, s.Maximum = r.min, r.max
	if r.accepts != nil {
		cmp.Or(s.Items, s).Enum = r.accepts
	}
	if r.maxChars > 0 {
		s.MaxLength = &r.maxChars
	}
}
