package agora

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"time"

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
		orUnset[int](), orUnset[*int64](), orUnset[*float64](), orUnset[string](), orUnset[[]string](), orUnset[Optional](), orUnset[Object](),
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

func describe(err error) error {
	if err == nil {
		return nil
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Invalidf("body", "is not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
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

var null = []byte("null")

// Optional is a string that is null on the wire when it is empty. dsh-agora
// workers would take "" for a real value.
type Optional string

// MarshalJSON implements json.Marshaler.
func (s Optional) MarshalJSON() ([]byte, error) {
	if s == "" {
		return null, nil
	}
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(s)+2), s) // invalid UTF-8 is reported, and replaced
	return quoted, nil
}

// Object is a free-form JSON object, kept as it was written. Empty is null.
type Object []byte

// ObjectOf encodes v, which must be a struct or map that JSON can hold.
func ObjectOf(v any) Object {
	data, err := EncodeJSON(v)
	if err != nil {
		panic(err)
	}
	return data
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	if len(o) == 0 {
		return null, nil
	}
	return o, nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Object) UnmarshalJSON(data []byte) error {
	switch jsontext.Value(data).Kind() {
	case jsontext.KindNull:
		*o = nil
	case jsontext.KindBeginObject:
		*o = bytes.Clone(data)
	default:
		return errors.New("not a JSON object")
	}
	return nil
}

func (o Object) tooDeep() bool {
	if bytes.Count(o, []byte("{"))+bytes.Count(o, []byte("[")) <= MaxObjectDepth {
		return false
	}
	tokens := jsontext.NewDecoder(bytes.NewReader(o), lenient)
	for tokens.StackDepth() <= MaxObjectDepth {
		if _, err := tokens.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// Time is an instant in Unix milliseconds. Zero means unset, and is null on the wire.
type Time int64

// TimeOf converts t.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Std returns t as a [time.Time] in UTC.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// AddSeconds returns the instant n seconds after t.
func (t Time) AddSeconds(n int) Time { return t + Time(n)*1000 }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return null, nil
	}
	// RFC 3339 is the one layout that package time writes without interpreting it.
	std := t.Std()
	text, ms := std.AppendFormat(append(make([]byte, 0, 26), '"'), time.RFC3339), std.Nanosecond()/1e6
	return append(text[:len(text)-len("Z")], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z', '"'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	if bytes.Equal(data, null) {
		*t = 0
		return nil
	}
	var parsed time.Time
	if err := parsed.UnmarshalJSON(data); err != nil {
		return err
	}
	*t = TimeOf(parsed)
	return nil
}
