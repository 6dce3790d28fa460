package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
)

// Tokens that dsh-agora's default config and manual show, so everyone knows them.
var placeholderTokens = []string{"change-me", "replace-with-a-long-random-token", "replace-with-server-bearer-token"}

// IsPlaceholder reports whether token is one that everyone knows.
func IsPlaceholder(token string) bool { return slices.Contains(placeholderTokens, token) }

// MinExposedToken is the shortest chosen token for a server that other machines reach.
const MinExposedToken = 16

// IsExposed reports whether the settings let other machines in, by the port or under a name.
func IsExposed(s config.Server) bool {
	return !httpx.IsLoopback(s.Listen) || s.PublicURL != "" || len(s.AllowedHosts) > 0
}

// TokenIsTooShort reports whether an exposed server has an admin token below [MinExposedToken].
func TokenIsTooShort(s config.Server) bool {
	return IsExposed(s) && len(s.AdminToken) < MinExposedToken
}

const tokenAdvice = "unset AGORA_API_TOKEN and api_auth.token to have one generated"

func withDefaults(s config.Server) config.Server {
	s.Listen = cmp.Or(s.Listen, config.DefaultListen)
	s.MaxPending = cmp.Or(s.MaxPending, config.DefaultMaxPending)
	s.MaxStreams = cmp.Or(s.MaxStreams, config.DefaultMaxStreams)
	s.MaxConnections = cmp.Or(s.MaxConnections, config.DefaultMaxConnections)
	return s
}

// checkAddresses checks the settings that a [Relay] has too.
func checkAddresses(s config.Server) error {
	if _, _, err := net.SplitHostPort(s.Listen); err != nil {
		return fmt.Errorf("--listen must be HOST:PORT, such as %s, not %q", config.DefaultListen, s.Listen)
	}
	if s.PublicURL != "" {
		u, err := url.Parse(s.PublicURL)
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.User != nil || strings.ContainsAny(s.PublicURL, "?#") {
			return errors.New("--public-url must look like https://agora.example.com")
		}
	}
	for _, host := range s.AllowedHosts {
		if (&url.URL{Host: host}).Hostname() == "" || strings.ContainsAny(host, "/* ") {
			return fmt.Errorf("--allowed-host must be one host name, such as agora.example.com, not %q", host)
		}
	}
	return nil
}

// CheckSettings returns the reason why [Open] would refuse s, if there is one.
func CheckSettings(s config.Server) error {
	if err := checkAddresses(s); err != nil {
		return err
	}
	switch {
	case s.DB == "":
		return errors.New("no database is named; use --db")
	case s.MaxPending < 0 || s.MaxStreams < 0 || s.MaxConnections < 0:
		return errors.New("--max-pending, --max-streams and --max-connections must be above zero")
	case s.SignInLife != 0 && (s.SignInLife < time.Minute || s.SignInLife > 365*24*time.Hour):
		return errors.New("dashboard_auth.session_ttl_hours must be from a minute to a year (8760)")
	case s.ContextTTL < 0:
		return errors.New("--context-ttl must not be negative")
	case s.Retention != 0 && s.Retention < time.Second:
		return errors.New("--retention must be a second or more, or 0 to keep everything")
	case s.AdminToken == "":
		return errors.New("the admin token is empty; " + tokenAdvice)
	case IsPlaceholder(s.AdminToken):
		return fmt.Errorf("the admin token is the placeholder %q, which anyone can guess; %s", s.AdminToken, tokenAdvice)
	case TokenIsTooShort(s):
		return fmt.Errorf("a server that other machines can reach needs an admin token of at least %d characters; %s", MinExposedToken, tokenAdvice)
	}
	if ref := s.DefaultTarget; ref != "" {
		_, pooled := agora.SplitPool(ref)
		if _, _, ok := agora.SplitTargetRef(ref); !ok && !pooled && agora.CheckAgentRef("", ref) != nil {
			return fmt.Errorf("--default-target must be dsh:<node>:<agent>, any:<capability> or the name of an agent, not %q", ref)
		}
	}
	return nil
}

// allowedHosts returns every name that the operator has given this server.
func allowedHosts(s config.Server) []string {
	hosts := slices.Clone(s.AllowedHosts)
	if u, err := url.Parse(s.PublicURL); err == nil && u.Host != "" {
		hosts = append(hosts, u.Host)
	}
	if host, _, _ := net.SplitHostPort(s.Listen); host != "" && host != "localhost" && net.ParseIP(host) == nil {
		hosts = append(hosts, host)
	}
	return hosts
}
