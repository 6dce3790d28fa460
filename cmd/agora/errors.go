package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
)

// flagsOf gives the flags that may fill a field, where they are not named after it.
var flagsOf = map[string][]string{
	"runtime_target_ref":            {"to", "target", "agent"},
	"agent_ref":                     {"agent"},
	"candidates":                    {"agent"},
	"verifier_target_ref":           {"verifier"},
	"targets":                       {"target"},
	"workspace_alias":               {"workspace"},
	"context_id":                    {"context"},
	"task_id":                       {"task"},
	"task_type":                     {"type"},
	"participant_binding_id":        {"participant"},
	"node_id":                       {"node"},
	"next_stage_id":                 {"next-stage"},
	"ask_id":                        {"ask"},
	"owner_ref":                     {"owner"},
	"scopes":                        {"scope"},
	"memory_scopes":                 {"memory-scope"},
	"artifact_ids":                  {"artifact"},
	"metadata":                      {"metadata-json"},
	"expires_in_seconds":            {"expires-seconds"},
	"base_revision":                 {"base"},
	"head_revision":                 {"head"},
	"worktree_path":                 {"worktree"},
	"diff_summary":                  {"summary"},
	"validation_artifact_ids":       {"validation-artifact"},
	"budget.max_wall_clock_seconds": {"max-seconds"},
}

// argumentOf gives the argument that fills a field.
var argumentOf = map[string]string{"client": "NAME", "dispatch_id": "ID", "run_id": "ID"}

var flagSpelling = strings.NewReplacer("budget.", "", "limits.", "", "_", "-", ".", "-")

// typedAs returns the flag or the argument of cmd that fills a field, or "".
func typedAs(cmd *cobra.Command, field string) string {
	whole, _, _ := strings.Cut(field, ".")
	for _, flag := range slices.Concat([]string{flagSpelling.Replace(field)}, flagsOf[field], flagsOf[whole]) {
		if cmd.Flags().Lookup(flag) != nil {
			return "--" + flag
		}
	}
	return argumentOf[field]
}

// describeError words an error of cmd for a terminal, and adds the next step.
func describeError(cmd *cobra.Command, err error) string {
	text := err.Error()
	if refused, ok := errors.AsType[*agora.Error](err); ok {
		if rest, named := strings.CutPrefix(text, refused.Field+" "); named {
			text = cmp.Or(typedAs(cmd, refused.Field), refused.Field) + " " + rest
		}
	}
	if next := nextStep(err); next != "" {
		text += "\n" + next
	}
	return action.Sanitize(text)
}

// advised is an error whose text already ends with the next step.
type advised struct{ error }

func (a advised) Unwrap() error { return a.error }

func nextStep(err error) string {
	if _, done := errors.AsType[advised](err); done {
		return ""
	}
	const issue = "On the server's machine, `agora tokens issue NAME` makes one."
	switch {
	case untrusted(err):
		return "If the server uses a private CA or a self-signed certificate, name it with --ca-cert FILE or " + config.EnvCACert + "."
	case errors.Is(err, agora.ErrNoToken):
		return "Set " + config.EnvAPIToken + " to a token for this server. " + issue
	case errors.Is(err, agora.ErrBadToken) && config.Env(config.EnvAPIToken) != "":
		return "Check " + config.EnvAPIToken + ": it must be a token of this server. " + issue
	case errors.Is(err, agora.ErrBadToken):
		return "If the home's admin token changed while the server ran, restart the server."
	case errors.Is(err, agora.ErrUnavailable) && config.Env(config.EnvServerURL) != "":
		return "Check that the server is running, and that " + config.EnvServerURL + " is its address."
	default:
		return ""
	}
}

// untrusted reports whether the server's certificate was refused.
func untrusted(err error) bool {
	_, refused := errors.AsType[*tls.CertificateVerificationError](err)
	return refused
}
