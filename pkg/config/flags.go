package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agora/agora/pkg/logs"
)

// withVariables are the flags that a variable can set too: --public-url is
// AGORA_PUBLIC_URL. Agents and workspaces have none, since no separator is safe in them.
var withVariables = []string{
	"listen", "db", "public-url", "allowed-host", "allow-push-to", "tls-cert", "tls-key", "default-target",
	"context-ttl", "retention", "max-pending", "max-streams", "max-connections",
	"no-node", "local-node", "max-concurrent", "run-timeout", "ask-timeout", "drain-timeout", "lease-seconds",
	"trust", "allow-unsigned", "log-format", "log-level",
}

// Clearable annotates a flag whose empty value clears the variable's and the file's.
const Clearable = "clearable"

func markClearable(flags *pflag.FlagSet) {
	for _, name := range withVariables {
		_ = flags.SetAnnotation(name, Clearable, nil) // no command has them all
	}
}

// PortFlags adds the flags of any program that serves HTTP.
func (s *Settings) PortFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Listen, "listen", cmp.Or(s.Listen, DefaultListen), "`HOST:PORT` to serve on; port 0 picks a free one")
	flags.StringVar(&s.PublicURL, "public-url", s.PublicURL, "`URL` at which callers reach the server through a proxy or a tunnel")
	flags.StringSliceVar(&s.AllowedHosts, "allowed-host", s.AllowedHosts, "another host `NAME` to answer to; repeatable")
	flags.StringVar(&s.TLSCert, "tls-cert", s.TLSCert, "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&s.TLSKey, "tls-key", s.TLSKey, "PEM `FILE` with the key of --tls-cert")
	flags.IntVar(&s.MaxConnections, "max-connections", cmp.Or(s.MaxConnections, DefaultMaxConnections), "keep at most `N` connections open")
	s.logFlags(flags)
	markClearable(flags)
}

// ServerFlags adds the flags of a central store.
func (s *Settings) ServerFlags(flags *pflag.FlagSet) {
	s.PortFlags(flags)
	flags.StringVar(&s.DB, "db", s.DB, "`PATH` of a SQLite file, or a postgres:// URL (default store.db in the home)")
	flags.StringVar(&s.DefaultTarget, "default-target", s.DefaultTarget, "`REF` of the agent that gets work which names none")
	flags.StringSliceVar(&s.AllowPushTo, "allow-push-to", s.AllowPushTo, "let push notifications go to this private address or `NETWORK`, such as 10.0.0.0/8; repeatable")
	flags.Var(&s.ContextTTL, "context-ttl", "start a conversation afresh after it was idle this long (default 7d)")
	flags.Var(&s.Retention, "retention", "delete finished work after this long, such as 30d (default keep it)")
	flags.IntVar(&s.MaxPending, "max-pending", cmp.Or(s.MaxPending, DefaultMaxPending), "let one caller have `N` dispatches waiting")
	flags.IntVar(&s.MaxStreams, "max-streams", cmp.Or(s.MaxStreams, DefaultMaxStreams), "let one caller have `N` streams and requests open")
	markClearable(flags)
}

// NodeFlags adds the flags of a worker.
func (s *Settings) NodeFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.agentFlags, "agent", nil, "an agent, as `NAME=exec:COMMAND` or NAME=acp:COMMAND; repeatable (default echo)")
	flags.StringArrayVar(&s.workspaceFlags, "workspace", nil, "a folder to work in, as `NAME=DIR`; repeatable, the first is the default (default the current folder)")
	flags.StringArrayVar(&s.extensionFlags, "extension", nil, "a signed extension: `PACKAGE`.tgz, with PACKAGE.manifest.json beside it; repeatable")
	flags.StringVar(&s.Trust, "trust", s.Trust, "trust `FILE` of the keys that may sign extensions (default "+TrustFile+" in the home)")
	flags.BoolVar(&s.AllowUnsigned, "allow-unsigned", s.AllowUnsigned, "also load extensions whose manifest has no signature")
	flags.IntVar(&s.MaxConcurrent, "max-concurrent", s.MaxConcurrent, "run at most `N` jobs at once")
	flags.Var(&s.RunTimeout, "run-timeout", "stop a job that runs longer than this")
	flags.Var(&s.AskTimeout, "ask-timeout", "give up on a question or a tool permission that waits longer than this")
	flags.Var(&s.DrainTimeout, "drain-timeout", "when told to stop, wait this long for running jobs")
	flags.IntVar(&s.LeaseSeconds, "lease-seconds", s.LeaseSeconds, "let the store retry a job after `N` seconds without word from this node")
	s.logFlags(flags)
	markClearable(flags)
}

// logFlags adds the flags that servers and workers share, unless they are there.
func (s *Settings) logFlags(flags *pflag.FlagSet) {
	if flags.Lookup("log-format") == nil {
		flags.StringVar(&s.LogFormat, "log-format", cmp.Or(s.LogFormat, logs.DefaultFormat), "`FORMAT` of the log on stderr: text or json")
		flags.StringVar(&s.LogLevel, "log-level", cmp.Or(s.LogLevel, logs.DefaultLevel), "least `LEVEL` to log: debug, info, warn or error")
	}
}

// Load resolves s, once the flags that were bound to it have been parsed. Paths
// come out absolute: those in the file count from the home, the rest from the
// current folder. A list from a higher layer replaces the one below.
func (s *Settings) Load(h Home, flags *pflag.FlagSet) error {
	// The file is about to overwrite the fields that the flags have set.
	overrides := map[string]string{}
	for _, name := range withVariables {
		if flag := flags.Lookup(name); flag != nil && flag.Changed {
			overrides[name] = flagText(flag)
		}
	}
	if err := s.readFile(h); err != nil {
		return err
	}
	if err := s.resolvePaths(h.Dir); err != nil {
		return err
	}
	for _, name := range withVariables {
		variable := "AGORA_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		text, given := overrides[name]
		if !given {
			text = Env(variable)
		}
		if flag := flags.Lookup(name); flag != nil && (given || text != "") {
			s.source.overridden = append(s.source.overridden, name)
			if err := setFlag(flag, text); err != nil {
				return fmt.Errorf("%s=%q is not a valid value for --%s (%s)", variable, text, name, flag.Value.Type())
			}
		}
	}
	if err := replaceList(&s.Agents, s.agentFlags, parseAgent); err != nil {
		return err
	}
	if err := replaceList(&s.Workspaces, s.workspaceFlags, parseWorkspace); err != nil {
		return err
	}
	if len(s.extensionFlags) > 0 {
		s.Extensions = s.extensionFlags
	}
	return s.resolvePaths(".")
}

// TrustPath returns the trust file of the home's nodes, unless a flag gives them another.
func (h Home) TrustPath() (string, error) {
	var s Settings
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&s.Trust, "trust", "", "")
	err := s.Load(h, flags)
	return cmp.Or(s.Trust, h.Path(TrustFile)), err
}

func flagText(flag *pflag.Flag) string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return strings.Join(list.GetSlice(), ",")
	}
	return flag.Value.String()
}

func setFlag(flag *pflag.Flag, text string) error {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.Replace(strings.Fields(strings.ReplaceAll(text, ",", " ")))
	}
	return flag.Value.Set(text)
}

// replaceList puts the parsed flags in place of the list, if there are any.
func replaceList[T any](list *[]T, flags []string, parse func(string) (T, error)) error {
	if len(flags) > 0 {
		*list = nil
	}
	for _, flag := range flags {
		item, err := parse(flag)
		if err != nil {
			return err
		}
		*list = append(*list, item)
	}
	return nil
}
