package agora

import (
	"bytes"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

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
	if year := parsed.UTC().Year(); year < 0 || year > 9999 {
		return errors.New("RFC 3339 cannot write the year in UTC")
	}
	*t = TimeOf(parsed)
	return nil
}
