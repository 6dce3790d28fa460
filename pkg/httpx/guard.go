package httpx

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Guard refuses requests that a web page could forge against a private server:
// those addressed to a host name that is not ours (DNS rebinding), and those
// that come from another site. localhost and IP addresses are always ours,
// since nobody else can point them here; allowedHosts names the rest.
func Guard(allowedHosts []string, next http.Handler) http.Handler {
	allowed := make([]string, len(allowedHosts))
	for i, host := range allowedHosts {
		allowed[i] = hostname(host)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := hostname(r.Host)
		if _, err := netip.ParseAddr(host); err != nil && host != "localhost" && !slices.Contains(allowed, host) {
			WriteError(w, agora.Errorf(agora.ErrForbidden,
				"this server does not answer to the host name %[1]q; to allow it, start the server with --allowed-host %[1]q", agora.Clip(host, 253)))
			return
		}
		if origin := r.Header.Get("Origin"); origin != "" {
			// A proxy may rewrite Host, so an allowed name counts as the same site.
			u, err := url.Parse(origin)
			if err != nil || (!strings.EqualFold(u.Host, r.Host) && !slices.Contains(allowed, hostname(u.Host))) {
				WriteError(w, agora.Errorf(agora.ErrForbidden,
					"requests from pages at %q are refused; if that is this server's own address, name it with --allowed-host", agora.Clip(origin, 300)))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// hostname returns the host of host[:port], in lower case and without brackets.
func hostname(hostport string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostport}).Hostname()), ".")
}

// IsLoopback reports whether host[:port] names this machine to itself.
func IsLoopback(hostport string) bool {
	host := hostname(hostport)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}

// IsDirectLoopback reports whether r came from this machine, addressed to this
// machine, and shows no sign of a proxy.
func IsDirectLoopback(r *http.Request) bool {
	proxied := slices.ContainsFunc(proxyHeaders, func(name string) bool { return len(r.Header[name]) > 0 })
	return !proxied && IsLoopback(r.RemoteAddr) && IsLoopback(r.Host)
}

// BaseURL returns the address at which r's sender reaches this server, without
// a trailing slash: publicURL if it is set, else what r was sent to.
// X-Forwarded-Proto is believed only from a proxy on this machine.
func BaseURL(r *http.Request, publicURL string) string {
	switch {
	case publicURL != "":
		return strings.TrimSuffix(publicURL, "/")
	case r.TLS != nil, r.Header.Get("X-Forwarded-Proto") == "https" && IsLoopback(r.RemoteAddr):
		return "https://" + r.Host
	default:
		return "http://" + r.Host
	}
}

// Source names where r came from, to count its sender's mistakes: an IPv4
// address or an IPv6 /64. X-Forwarded-For is believed only from this machine.
func Source(r *http.Request) string {
	address, _ := netip.ParseAddr(hostname(r.RemoteAddr))
	if hops := strings.Join(r.Header.Values("X-Forwarded-For"), ","); address.IsLoopback() {
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])); err == nil {
			address = last
		}
	}
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
