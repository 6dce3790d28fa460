// Package logs makes the log of a program that keeps running.
package logs

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"strings"
)

// The defaults of [New].
const (
	DefaultFormat = "text"
	DefaultLevel  = "info"
)

var levels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// New returns a [Throttled] logger. Format and level are as the flags
// --log-format and --log-level take them; empty asks for the default.
func New(w io.Writer, format, level string) (*slog.Logger, error) {
	least, known := levels[strings.ToLower(cmp.Or(level, DefaultLevel))]
	if !known {
		return nil, fmt.Errorf("--log-level must be debug, info, warn or error, not %q", level)
	}
	opts := &slog.HandlerOptions{Level: least, ReplaceAttr: durationAsText}
	switch cmp.Or(format, DefaultFormat) {
	case "text":
		return Throttled(slog.New(slog.NewTextHandler(w, opts))), nil
	case "json":
		return Throttled(slog.New(slog.NewJSONHandler(w, opts))), nil
	}
	return nil, fmt.Errorf("--log-format must be text or json, not %q", format)
}

// durationAsText writes "1m0s" where JSON would have a count of nanoseconds.
func durationAsText(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() == slog.KindDuration {
		return slog.String(a.Key, a.Value.String())
	}
	return a
}
