package config

// DefaultListen is where a server listens unless told otherwise.
const DefaultListen = "127.0.0.1:18008"

// Server holds the resolved settings of a central store.
type Server struct {
	// DB is the path of the SQLite file.
	DB string
	// Listen is host:port; port 0 picks a free one. Default [DefaultListen].
	Listen string
	// AdminToken is the bearer token that may do everything. Required.
	AdminToken string
	// OpenLoopback treats a request with no token as the admin's, if it comes
	// straight from this machine. It is api_auth.enabled: false.
	OpenLoopback bool
	// PublicURL is where callers reach the server, if that is through a proxy
	// or a tunnel. Its host is allowed.
	PublicURL string
	// AllowedHosts are further host names that the server answers to.
	AllowedHosts []string
	// TLSCert and TLSKey are PEM files. With them the server speaks HTTPS.
	TLSCert, TLSKey string
	// DefaultTarget is where a dispatch goes when it names no target.
	DefaultTarget string
}
