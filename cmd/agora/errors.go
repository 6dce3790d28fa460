package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"strings"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
)

// typedAs gives the flag or argument behind each field that the server may refuse.
var typedAs = map[string]string{
	"runtime_target_ref":      "--to",
	"workspace_alias":         "--workspace",
	"context_id":              "--context",
	"idempotency_key":         "--idempotency-key",
	"max_attempts":            "--max-attempts",
	"priority":                "--priority",
	"queue_seconds":           "--queue-seconds",
	"limits.max_seconds":      "--max-seconds",
	"limits.max_tokens":       "--max-tokens",
	"limits.max_tool_calls":   "--max-tool-calls",
	"next_stage_id":           "--next-stage",
	"ask_id":                  "--ask",
	"status":                  "--status",
	"limit":                   "--limit",
	"cursor":                  "--cursor",
	"reason":                  "--reason",
	"label":                   "--label",
	"targets":                 "--target",
	"scopes":                  "--scope",
	"expires_in_seconds":      "--expires-seconds",
	"overlap_seconds":         "--overlap-seconds",
	"client":                  "NAME",
	"dispatch_id":             "ID",
	"base_revision":           "--base",
	"head_revision":           "--head",
	"diff_summary":            "--summary",
	"validation_artifact_ids": "--validation-artifact",
}

// describeError words an error for a terminal, and adds the next step.
func describeError(err error) string {
	text := err.Error()
	if refused, ok := errors.AsType[*agora.Error](err); ok {
		field, _, _ := strings.Cut(refused.Field, ".")
		name := cmp.Or(typedAs[refused.Field], typedAs[field])
		if rest, named := strings.CutPrefix(text, refused.Field+" "); named && name != "" {
			text = name + " " + rest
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
