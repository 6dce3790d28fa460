package bridge

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

//go:embed js
var javascript embed.FS

// declaration is what the generated JavaScript knows of a plugin. Its shape is
// Declaration in js/types.d.ts.
type declaration struct {
	Package        string            `json:"package"`
	ID             string            `json:"id"`
	SetupTimeoutMs int64             `json:"setupTimeoutMs"`
	Features       []string          `json:"features"`
	Exports        []string          `json:"exports"`
	Tools          []Tool            `json:"tools"`
	Commands       []Command         `json:"commands"`
	Routes         []declaredRoute   `json:"routes"`
	Guards         []declaredGuard   `json:"guards"`
	Sections       []declaredSection `json:"sections"`
	Panels         []Panel           `json:"panels"`
	Settings       *declaredSettings `json:"settings"`
}

type declaredRoute struct {
	Path    string `json:"path"`
	MaxBody int    `json:"maxBody"`
	Private bool   `json:"private"`
}

type declaredGuard struct {
	Guard
	TimeoutMs int64 `json:"timeoutMs"`
	Watches   bool  `json:"watches"`
}

type declaredSection struct {
	Section
	Rendered bool `json:"rendered"`
}

type declaredSettings struct {
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Path        string   `json:"path"`
	Secrets     []string `json:"secrets"`
}

func (p *Plugin) setupTimeout() time.Duration { return cmp.Or(p.SetupTimeout, 10*time.Second) }

// declare returns the declaration and the JavaScript that goes with it, by path.
func (p *Plugin) declare() (declaration, map[string][]byte, error) {
	if err := p.check(); err != nil {
		return declaration{}, nil, fmt.Errorf("plugin %q: %w", p.Package, err)
	}
	d := declaration{
		Package: p.Package, ID: p.ID, SetupTimeoutMs: p.setupTimeout().Milliseconds(),
		Tools: p.Tools, Commands: p.Commands, Panels: p.Panels,
	}
	routes := p.Routes
	if p.Settings != nil {
		routes = append(slices.Clip(routes), p.cardRoute(nil))
		d.Settings = &declaredSettings{cmp.Or(p.Title, p.ID), p.Description, p.SettingsPath(), p.Settings.shape().secrets}
	}
	for _, route := range routes {
		d.Routes = append(d.Routes, declaredRoute{route.Path, route.maxBody(), route.Private})
	}
	for _, guard := range p.Guards {
		d.Guards = append(d.Guards, declaredGuard{guard, cmp.Or(guard.Timeout, 5*time.Second).Milliseconds(), guard.Turn != nil})
	}
	for _, section := range p.Sections {
		section.Order = cmp.Or(section.Order, 150)
		d.Sections = append(d.Sections, declaredSection{section, section.Render != nil})
	}

	scripts := map[string][]byte{}
	err := fs.WalkDir(javascript, "js", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".js" {
			return err
		}
		inPackage := strings.TrimPrefix(name, "js/")
		if path.Dir(inPackage) == "features" {
			d.Features = append(d.Features, inPackage)
		}
		scripts[inPackage], err = javascript.ReadFile(name)
		return err
	})
	for _, m := range p.Modules {
		scripts[m.path()] = []byte(m.Source)
		if m.Exported {
			d.Exports = append(d.Exports, m.Name)
		} else {
			d.Features = append(d.Features, m.path())
		}
	}
	return d, scripts, err
}

// digest identifies all that a package and a program must agree on.
func (d declaration) digest(scripts map[string][]byte) string {
	sum := sha256.New()
	sum.Write(agora.ObjectOf(d))
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		fmt.Fprintf(sum, "\n%s %d\n%s", name, len(scripts[name]), scripts[name])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

var (
	packageName = regexp.MustCompile(`^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$`)
	rowID       = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	semver      = regexp.MustCompile(`^(\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?)?$`)
	toolName    = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	commandName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)
	routePath   = regexp.MustCompile(`^(/[A-Za-z0-9._~-]+)+$`)
	anyName     = regexp.MustCompile(`^.+$`)
)

// check finds the mistakes that DSH would otherwise meet at boot.
func (p *Plugin) check() error {
	var found []error
	seen := map[[2]string]bool{{"route", p.SettingsPath()}: p.Settings != nil}
	require := func(kind, name string, form *regexp.Regexp, complete bool, needs string) {
		switch {
		case !form.MatchString(name):
			found = append(found, fmt.Errorf("%s %q must match %s", kind, name, form))
		case seen[[2]string{kind, name}]:
			found = append(found, fmt.Errorf("%s %q is declared twice", kind, name))
		case !complete:
			found = append(found, fmt.Errorf("%s %q needs %s", kind, name, needs))
		}
		seen[[2]string{kind, name}] = true
	}
	require("Package", p.Package, packageName, true, "")
	require("ID", p.ID, rowID, true, "")
	require("Version", p.Version, semver, true, "")
	for _, t := range p.Tools {
		require("tool", t.Name, toolName, t.Run != nil && t.Description != "", "Run and a Description")
		if _, err := t.checked(); err != nil {
			found = append(found, fmt.Errorf("tool %q: %w", t.Name, err))
		}
	}
	for _, c := range p.Commands {
		require("command", c.Name, commandName, c.Run != nil && strings.TrimSpace(c.Description) != "", "Run and a Description")
	}
	for _, r := range p.Routes {
		require("route", r.Path, routePath, r.Handler != nil && r.MaxBody >= 0 && r.MaxBody <= largestMaxBody, "a Handler, and a MaxBody of at most 16 MiB")
	}
	for _, g := range p.Guards {
		require("guard", g.Name, anyName, g.Check != nil && g.Timeout >= 0, "Check, and a Timeout that is not negative")
	}
	for _, s := range p.Sections {
		require("section", s.Name, anyName, s.Text != "" || s.Render != nil, "Text or Render")
	}
	for _, panel := range p.Panels {
		require("panel", panel.ID, anyName, panel.Slot != "" && panel.Script != "", "a Slot and a Script")
	}
	for _, m := range p.Modules {
		require("module", m.Name, rowID, m.Source != "" && m.Name != "client", `a Source, and a name other than "client"`)
	}
	for _, f := range p.forms() {
		found = append(found, f.err)
	}
	return errors.Join(found...)
}

func (p *Plugin) forms() (forms []*form) {
	if p.Config != nil {
		forms = append(forms, p.Config.shape())
	}
	if p.Settings != nil {
		forms = append(forms, p.Settings.shape())
	}
	return forms
}
