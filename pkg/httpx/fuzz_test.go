package httpx

import (
	"encoding/json"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func itemsIn(v any) (n int) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			n += 1 + itemsIn(item)
		}
	case map[string]any:
		for _, member := range v {
			n += itemsIn(member)
		}
	}
	return n
}

// The count agrees with the standard library's decoding.
func FuzzItems(f *testing.F) {
	for _, seed := range []string{`[]`, `[1,2,3]`, `{"a":[[],[null,{}]],"b":1,"c":2}`, `["a,b,[c",",,,,"]`, `[[[[`, `[1,`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if hasMoreItems(body, len(body)-1) && len(body) > 0 {
			t.Fatal("there are as many items as bytes")
		}
		var v any
		if !jsontext.Value(body).IsValid() || json.Unmarshal(body, &v) != nil {
			return
		}
		if n := itemsIn(v); hasMoreItems(body, n) || n > 0 && !hasMoreItems(body, n-1) {
			t.Fatalf("the count is not %d", n)
		}
	})
}
