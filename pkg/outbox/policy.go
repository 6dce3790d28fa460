package outbox

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/agora/agora/pkg/agora"
)

// Policy says which addresses a push may go to: public ones, and those that the
// operator has listed. The zero value lists none.
type Policy struct{ allowed []netip.Prefix }

// ParsePolicy takes addresses and networks, such as 127.0.0.1 and 10.0.0.0/8.
func ParsePolicy(allowed []string) (Policy, error) {
	var p Policy
	for _, text := range allowed {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = unwrapped(address).Prefix(unwrapped(address).BitLen())
		}
		if err != nil {
			return Policy{}, fmt.Errorf("--allow-push-to must be an IP address or a network, such as 127.0.0.1 or 10.0.0.0/8, not %q", text)
		}
		p.allowed = append(p.allowed, network)
	}
	return p, nil
}

var (
	// special is what IANA's registries set apart beyond what netip knows of.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"), // carriers' NAT and overlay networks
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), // has Teredo, which wraps IPv4
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("2002::/16"), // 6to4, likewise
		netip.MustParsePrefix("3fff::/20"),
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
	}
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 is how a host with only IPv6 reaches the IPv4 address in the last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// unwrapped returns the IPv4 address that an IPv6 one stands for, if it does.
func unwrapped(address netip.Addr) netip.Addr {
	if address = address.WithZone("").Unmap(); nat64.Contains(address) {
		return netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address
}

func (p Policy) allows(address netip.Addr) bool {
	address = unwrapped(address)
	holds := func(network netip.Prefix) bool { return network.Contains(address) }
	public := address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || holds(globalIPv6)) && !slices.ContainsFunc(special, holds)
	return public || slices.ContainsFunc(p.allowed, holds)
}

func errNotPublic(host string) error {
	return agora.Invalidf("url", "leads to %s, which is not a public address; the server's operator can allow it with --allow-push-to", host)
}

// CheckURL refuses a URL whose host is plainly out of bounds. It looks up no
// name, since the answer could change before the push is sent.
func (p Policy) CheckURL(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil {
		return agora.Invalidf("url", "is not a URL")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if address, err := netip.ParseAddr(host); err == nil && !p.allows(address) {
		return errNotPublic(host)
	}
	if strings.HasSuffix("."+host, ".localhost") && !p.allows(netip.AddrFrom4([4]byte{127, 0, 0, 1})) && !p.allows(netip.IPv6Loopback()) {
		return errNotPublic(host)
	}
	return nil
}

// control is a [net.Dialer.Control]. It sees each resolved address just before
// the connection is made.
func (p Policy) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err == nil && !p.allows(target.Addr()) {
		return errNotPublic(target.Addr().String())
	}
	return err
}
