// Package bridge declares a DeepSeek Harness (DSH) plugin in Go.
//
// [Plugin.Generate] writes an npm package that DSH installs. Its JavaScript
// starts the Go program, which calls [Plugin.Serve], and forwards to it over
// stdio. If the program is missing, fails or does not match the package, DSH
// stays up, the user is told the fix, and the program is started again.
//
// Every function that a plugin declares may be called concurrently.
package bridge

import (
	"context"
	"time"
)

// Plugin declares what a Go program adds to DSH. The program must declare the
// same plugin when it generates the package and when it serves it.
type Plugin struct {
	// Package is the npm package's name, such as "dsh-weather". Required.
	Package string
	// ID names the plugin's row in a profile, and its settings. Required:
	// lower-case letters, digits and dashes.
	ID string
	// Version is the package's semantic version. The default is "0.0.0".
	Version string
	// Title heads the settings card. The default is ID.
	Title       string
	Description string
	// Fix tells a user how to bring the package and the program back in step,
	// such as "run `acme install --profile $PROFILE`". $PROFILE is filled in.
	Fix string

	// Config is the row's config, from [NewConfig]. A row that holds a key of
	// neither Config nor Settings is refused.
	Config ConfigSource
	// Settings are the row's keys that a user may override, from [NewSettings].
	Settings SettingsSource

	Tools    []Tool
	Commands []Command
	Routes   []Route
	Guards   []Guard
	Sections []Section
	Panels   []Panel
	Modules  []Module

	// Setup runs after Config and Settings are read and before anything else is
	// called. DSH's boot waits for it, and its context ends at SetupTimeout. Other
	// plugins may not be loaded yet. An error is shown to the user, and the
	// program is started again.
	Setup func(ctx context.Context, host *Host) error
	// SetupTimeout is 10 seconds by default.
	SetupTimeout time.Duration
	// Start runs once DSH has booted, and may last until ctx ends. It then has
	// [StopTimeout] to return, during which host still works unless DSH was
	// killed. It always follows a successful Setup, so it can release what that
	// took. An error is treated as Setup's is; after nil the plugin goes on serving.
	Start func(ctx context.Context, host *Host) error
}

// Call says on whose behalf a tool, command, guard or section runs.
type Call struct {
	Host *Host `json:"-"`
	// SessionID and Cwd are empty when DSH calls a tool outside any session.
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd"`
	// ParentSessionID is set in a subagent's session.
	ParentSessionID string `json:"parentSessionId"`
	// RootSessionID and RootCwd are those of the session that is no subagent's: this
	// one, or its ancestor at any depth. They are empty if that is not loaded.
	RootSessionID string `json:"rootSessionId"`
	RootCwd       string `json:"rootCwd"`
	// ID is DSH's id for the tool call or the command.
	ID string `json:"id"`
}

// Command is a slash command.
type Command struct {
	// Name has no slash: lower-case letters, digits, dashes and underscores.
	Name string `json:"name"`
	// NameKey is a key of the row's config that renames the command when set.
	NameKey string `json:"nameKey,omitempty"`
	// Description is required. Hint is shown where the input goes.
	Description string `json:"description"`
	Hint        string `json:"hint,omitempty"`
	// Run gets what follows the name, trimmed. The user is shown the text, or
	// else the error.
	Run func(ctx context.Context, call Call, input string) (string, error) `json:"-"`
}

// Section is a part of the system prompt. Its text reaches the model as it is.
type Section struct {
	// Name is required, and unique among the sections.
	Name string `json:"name"`
	// Order places it among DSH's sections. The default is 150.
	Order int    `json:"order"`
	Text  string `json:"text"`
	// Render, if set, gives the text for each model request. Text is used
	// instead when it fails, takes over 2 seconds, or the program is down.
	Render func(ctx context.Context, call Call) (string, error) `json:"-"`
	// Marker, a relative path, limits Render to the sessions whose folder holds it.
	Marker string `json:"marker"`
}

// Slots of DSH's web app that can hold a [Panel].
const (
	SlotSettingsPage    = "settings.section"
	SlotConversationTab = "conversation.view"
	SlotSidebarFooter   = "sidebar.footer.action"
	SlotOverlay         = "shell.overlay"
)

// Panel is a React component in DSH's web app.
type Panel struct {
	// Slot, ID and Script are required.
	Slot  string `json:"slot"`
	ID    string `json:"id"`
	Label string `json:"label"`
	Order int    `json:"order"`
	// Script is JavaScript that calls definePanel once. The component gets the
	// slot's props, and reaches Go by fetching a [Route].
	//
	//	definePanel(({ React }) => () => React.createElement('p', null, 'Hello'))
	Script string `json:"script"`
}
