package config

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// The defaults of [Server].
const (
	DefaultListen         = "127.0.0.1:18008"
	DefaultMaxPending     = 100_000
	DefaultMaxStreams     = 16_384
	DefaultMaxConnections = 32_768
)

// Server holds the resolved settings of a central store.
type Server struct {
	// DB is the path of a SQLite file, or a postgres:// URL.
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
	// AllowPushTo lists the addresses and networks, beside public ones, that pushes may go to.
	AllowPushTo []string
	// TLSCert and TLSKey are PEM files. With them the server speaks HTTPS.
	TLSCert, TLSKey string
	// DefaultTarget is where a dispatch goes when it names no target.
	DefaultTarget string
	// ContextTTL is how long an idle context keeps its session. Zero asks for the default.
	ContextTTL time.Duration
	// SignInLife is how long a person stays signed in. Zero asks for the default.
	SignInLife time.Duration
	// Retention is how long finished work is kept. Zero keeps it for ever.
	Retention time.Duration

	// The bounds on load. Zero asks for the default.

	// MaxPending is how many pending dispatches one caller may have.
	MaxPending int
	// MaxStreams is how many requests one caller may have open at once, which in
	// practice are streams and waits.
	MaxStreams int
	// MaxConnections is how many connections the server keeps open.
	MaxConnections int
}

// IsPostgres reports whether a [Server.DB] names a PostgreSQL database and not a SQLite file.
func IsPostgres(db string) bool {
	return strings.HasPrefix(db, "postgres://") || strings.HasPrefix(db, "postgresql://")
}

var (
	libpqKeywords = regexp.MustCompile(`(^|\s)(host|hostaddr|port|user|password|dbname|sslmode|service)\s*=`)
	// An unescaped / ? or # in a password ends the host early, and the rest would be shown as a path.
	spiltPassword = regexp.MustCompile(`^[a-z]+://[^/?#]*[/?#][^=]*@`)
)

// CheckDB refuses a [Server.DB] that is neither a path nor a well-formed
// postgres:// URL. Its error does not repeat db, which may hold a password.
func CheckDB(db string) error {
	switch {
	case IsPostgres(db) && spiltPassword.MatchString(db):
		return errors.New("--db has a password with / ? or # in it; percent-encode those")
	case !IsPostgres(db) && (strings.Contains(db, "://") || libpqKeywords.MatchString(db)):
		return errors.New("--db must be the path of a SQLite file, or a postgres:// URL")
	}
	return nil
}
