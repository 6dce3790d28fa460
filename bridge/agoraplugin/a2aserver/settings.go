package a2aserver

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/bridge/agoraplugin/embedded"
	"github.com/agora/agora/pkg/config"
	central "github.com/agora/agora/pkg/server"
)

// rowConfig has the keys that the card lacks, since the model's shell can reach that.
type rowConfig struct {
	embedded.AskConfig
	// RetentionDays is 0 to keep finished tasks for good.
	RetentionDays int `json:"retentionDays" jsonschema:"minimum=0,maximum=36500"`
}

func defaultRow() rowConfig { return rowConfig{AskConfig: embedded.DefaultAskConfig()} }

func (c rowConfig) retention() time.Duration { return time.Duration(c.RetentionDays) * 24 * time.Hour }

// settings has the fields of dsh-a2a-server, and publicUrl.
type settings struct {
	AuthToken string `json:"authToken" bridge:"secret,env=A2A_SERVER_TOKEN" jsonschema:"title=Token" jsonschema_description:"What callers send as a bearer token. Changing it keeps their tasks and conversations."`

	Provider string `json:"provider" jsonschema:"title=Provider" jsonschema_description:"Blank follows DSH's default."`
	Model    string `json:"model" jsonschema:"title=Model" jsonschema_description:"Blank follows DSH's default."`
	Preset   string `json:"preset" jsonschema:"title=Preset" jsonschema_description:"The agent's tools, such as standard, code or minimal."`
	Cwd      string `json:"cwd" jsonschema:"title=Working folder" jsonschema_description:"Blank is the folder in which DSH was started. After a change, each conversation starts afresh."`

	ContextTTLDays float64 `json:"contextMapTtlDays" jsonschema:"title=Days to keep an idle conversation,exclusiveMinimum=0,maximum=36500"`

	Port           *int   `json:"port,omitzero" bridge:"restart" jsonschema:"title=Port,minimum=0,maximum=65535" jsonschema_description:"Unset, it is the first free one of 8092 to 8094. 0 is any free port."`
	Host           string `json:"host" bridge:"restart" jsonschema:"title=Host" jsonschema_description:"The address to listen on. 0.0.0.0 opens the server to other machines."`
	PublicURL      string `json:"publicUrl" bridge:"restart" jsonschema:"title=Public URL" jsonschema_description:"Where callers reach the server, if that is through a proxy or a tunnel."`
	ContextMapPath string `json:"contextMapPath" bridge:"restart" jsonschema:"title=Context map path" jsonschema_description:"Tasks and conversations are kept in a folder beside this path, with .store in place of .json."`
}

const defaultHost = "127.0.0.1"

// usualPorts are tried in turn when no port is set.
var usualPorts = []int{8092, 8093, 8094}

func defaultSettings() settings {
	return settings{Provider: "deepseek-official", Model: "deepseek-v4-flash", Preset: "standard", ContextTTLDays: 7, Host: defaultHost}
}

// Validate finds what the schema cannot.
func (s settings) Validate() error {
	if strings.ContainsFunc(s.token(), unicode.IsControl) {
		return errors.New("authToken has a line break or a control character, which no caller can send")
	}
	if _, err := netip.ParseAddr(s.host()); err != nil && strings.ContainsAny(s.host(), ":/ ") {
		return fmt.Errorf("host must be an address or a name alone, such as 0.0.0.0, not %q", s.Host)
	}
	if u, err := url.Parse(s.PublicURL); s.PublicURL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil) {
		return errors.New("publicUrl must look like https://dsh.example.com")
	}
	return s.checkStrength(s.token())
}

// checkStrength refuses a chosen token that is too short for the address in s.
func (s settings) checkStrength(token string) error {
	if token != "" && central.TokenIsTooShort(config.Server{AdminToken: token, Listen: net.JoinHostPort(s.host(), "0"), PublicURL: s.PublicURL}) {
		return fmt.Errorf("authToken needs at least %d characters, since host or publicUrl lets other machines in; choose a longer one, or unset it to have one generated", central.MinExposedToken)
	}
	return nil
}

// token drops the space around the text, as HTTP does.
func (s settings) token() string { return strings.TrimSpace(s.AuthToken) }

// host never returns "", which would listen on every address.
func (s settings) host() string { return cmp.Or(strings.Trim(s.Host, "[] "), defaultHost) }

func (s settings) contextTTL() time.Duration {
	return max(time.Duration(s.ContextTTLDays*float64(24*time.Hour)), time.Millisecond)
}

func (s settings) agent(host *bridge.Host) dshruntime.Settings {
	return dshruntime.Settings{Provider: s.Provider, Model: s.Model, Preset: s.Preset, Cwd: host.Abs(s.Cwd)}
}

// storeDir is beside the context map, which is dsh-a2a-server's and is never opened.
func (s settings) storeDir(host *bridge.Host) string {
	contextMap := cmp.Or(s.ContextMapPath, filepath.Join(host.Home, "storages", "a2a-context-map.json"))
	return strings.TrimSuffix(filepath.Clean(host.Abs(contextMap)), ".json") + ".store"
}
