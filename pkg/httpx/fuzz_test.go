package httpx

import (
	"encoding/json"
	"net/http"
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

// Only a proxy on this machine chooses a request's source, and only by the last hop.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{"", "192.0.2.7", "a, 2001:db8::1", "::ffff:192.0.2.7", "fe80::1%eth0,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, hops string) {
		for _, c := range []struct{ peer, forwarded, want string }{
			{"192.0.2.1:9", hops, "192.0.2.1"},
			{"127.0.0.1:9", hops + ", 2001:db8::7", "2001:db8::/64"},
		} {
			if got := Source(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}); got != c.want {
				t.Errorf("from %s the source is %q", c.peer, got)
			}
		}
	})
}
