package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/logs"
)

// Globals are the flags that every command takes.
type Globals struct {
	JSON bool
	// JSONLogs reports, after Load, that stderr must hold only JSON.
	JSONLogs bool
	home     string
}

// Bind adds the flags to root and the commands below it.
func (g *Globals) Bind(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&g.home, "home", "", "`DIR` with the settings, the store and the tokens (default $AGORA_HOME, else ~/.agora)")
	flags.BoolVar(&g.JSON, "json", false, "print JSON, for programs")
	_ = root.MarkPersistentFlagDirname("home") // fails only for a flag that does not exist
}

// Home returns the home that the command is to use.
func (g *Globals) Home() (config.Home, error) { return config.FindHome(g.home) }

// Load resolves the settings that are bound to cmd's flags, and applies them to [Logger].
func (g *Globals) Load(cmd *cobra.Command, settings *config.Settings) (config.Home, error) {
	home, err := g.Home()
	if err != nil {
		return home, err
	}
	if err := settings.Load(home, cmd.Flags()); err != nil {
		return home, err
	}
	cmd.SetContext(context.WithValue(cmd.Context(), loadedKey{}, settings))
	if err := SetLogger(settings.LogFormat, settings.LogLevel); err != nil {
		return home, err
	}
	g.JSONLogs = settings.LogFormat == "json"
	for _, key := range settings.IgnoredKeys() {
		if g.JSONLogs {
			Logger().Warn("a key is not a setting, and is ignored", "file", home.SettingsPath(), "line", key.Line, "key", key.Path)
		} else {
			fmt.Fprintf(os.Stderr, "%s: warning: %s:%d: %q is not a setting, and is ignored%s\n", cmd.Root().Name(), home.SettingsPath(), key.Line, key.Path, key.Hint)
		}
	}
	return home, nil
}

type loadedKey struct{}

// locate applies [config.Settings.Locate] to the error of a command that loaded settings.
func locate(cmd *cobra.Command, err error) error {
	if ctx := cmd.Context(); ctx != nil {
		if settings, ok := ctx.Value(loadedKey{}).(*config.Settings); ok {
			return settings.Locate(err)
		}
	}
	return err
}

// Logger returns the log of a program that keeps running. It goes to stderr.
func Logger() *slog.Logger { return slog.Default() }

// SetLogger replaces the default logger, so that what libraries log has the same form.
func SetLogger(format, level string) error {
	logger, err := logs.New(os.Stderr, format, level)
	if err == nil {
		slog.SetDefault(logger)
	}
	return err
}

// PrintJSON writes v to stdout on one line.
func PrintJSON(v any) error {
	line, err := agora.EncodeJSON(v)
	if err == nil {
		_, err = os.Stdout.Write(append(line, '\n'))
	}
	return err
}

// Print writes a command's result to stdout: data for programs, or text for people.
func (g *Globals) Print(data any, text string) error {
	if g.JSON {
		return PrintJSON(data)
	}
	_, err := fmt.Println(text)
	return err
}
