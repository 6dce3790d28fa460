package agora

import (
	"bytes"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JavaScript peers cut strings inside surrogate pairs. The halves become U+FFFD.
var (
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true))
	strict  = json.JoinOptions(lenient, json.RejectUnknownMembers(true))
)

// EncodeJSON returns the wire form of v, on one line. Nil slices become [].
func EncodeJSON(v any) ([]byte, error) { return json.Marshal(v, lenient) }

// AppendJSON is like [EncodeJSON], but adds to b. With an error, b is as it was.
func AppendJSON(b *bytes.Buffer, v any) error {
	before := b.Len()
	err := json.MarshalWrite(b, v, lenient)
	if err != nil {
		b.Truncate(before)
	}
	return err
}

// DecodeJSON fills v from data and ignores unknown keys. Its error is an
// [ErrInvalid] that names the field.
func DecodeJSON(data []byte, v any) error { return describe(json.Unmarshal(data, v, lenient)) }

// DecodeStrictJSON is like [DecodeJSON] but refuses unknown keys.
func DecodeStrictJSON(data []byte, v any) error { return describe(json.Unmarshal(data, v, strict)) }

// DecodeWorkerJSON is like [DecodeJSON], but a value of the wrong type in a
// result's envelope counts as unset. Models write some of those values, and
// refusing one would throw away finished work.
func DecodeWorkerJSON(data []byte, v any) error {
	err := DecodeJSON(data, v)
	if err == nil || !strings.HasPrefix(Public(err).Field, "result_envelope.") {
		return err
	}
	return describe(json.Unmarshal(data, v, lenient, json.WithUnmarshalers(json.JoinUnmarshalers(
		orUnset[bool](), orUnset[int](), orUnset[*int64](), orUnset[*float64](), orUnset[string](), orUnset[[]string](), orUnset[Optional](), orUnset[Object](),
		unsetUnless[[]Claim](jsontext.KindBeginArray), unsetUnless[Claim](jsontext.KindBeginObject), unsetUnless[*Usage](jsontext.KindBeginObject),
		unsetUnless[[]Evidence](jsontext.KindBeginArray), unsetUnless[Evidence](jsontext.KindBeginObject), unsetUnless[*Environment](jsontext.KindBeginObject),
	))))
}

func orUnset[T any]() *json.Unmarshalers {
	return json.UnmarshalFunc(func(data []byte, v *T) error {
		if json.Unmarshal(data, v, lenient) != nil {
			*v = *new(T)
		}
		return nil
	})
}

// unsetUnless is [orUnset] for a value whose own parts are forgiven one by one.
func unsetUnless[T any](kind jsontext.Kind) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(tokens *jsontext.Decoder, v *T) error {
		if tokens.PeekKind() == kind {
			return errors.ErrUnsupported // so it is decoded as usual
		}
		*v = *new(T)
		return tokens.SkipValue()
	})
}

func describe(err error) error {
	if err == nil {
		return nil
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Invalidf("body", "is not valid JSON: %s", Clip(strings.TrimPrefix(err.Error(), "jsontext: "), 400))
	}
	field := Clip(strings.ReplaceAll(strings.TrimPrefix(string(mismatch.JSONPointer), "/"), "/", "."), 200)
	if field == "" {
		field = "body"
	}
	if errors.Is(err, json.ErrUnknownName) {
		return Invalidf(field, "is not a known field")
	}
	return Invalidf(field, "must be %s", kindName(mismatch.GoType))
}

func kindName(t reflect.Type) string {
	switch {
	case t == nil:
		return "of another type"
	case t == reflect.TypeFor[Time]():
		return "a time such as 2026-08-30T12:00:00.000Z"
	case t == reflect.TypeFor[Object]():
		return "an object"
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}
