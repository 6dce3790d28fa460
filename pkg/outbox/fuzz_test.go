package outbox

import (
	"net/netip"
	"testing"
)

// Allowing one address allows it however it is spelt, and no other private one.
func FuzzPolicy(f *testing.F) {
	for _, seed := range []string{"127.0.0.1", "::ffff:10.0.0.1", "fe80::1%eth0", "64:ff9b::a00:1", "10.0.0.0/8", "x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := ParsePolicy([]string{text})
		address, notOne := netip.ParseAddr(text)
		if notOne != nil {
			return
		}
		if err != nil || !policy.allows(address) {
			t.Fatalf("it is not allowed: %v", err)
		}
		if policy.allows(netip.MustParseAddr("10.1.2.3")) && policy.allows(netip.MustParseAddr("10.1.2.4")) {
			t.Fatal("it allows a network")
		}
	})
}
