package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/extension"
)

type initInput struct {
	id, version, kind string
	publisher         manifest.Publisher
	capabilities      []string
	resources         []string
	out               string
}

const firstVersion = "0.1.0"

func (p *program) initCommand() *cobra.Command {
	var in initInput
	cmd := &cobra.Command{
		Use:   "init PACKAGE | NEW_FOLDER",
		Short: "Write a manifest for a package, or a small extension to start from",
		Long: `Given a package file, write an unsigned manifest beside it. What the flags leave
out comes from the package's entry file, or else from its name.
Given a folder that is new or empty, write a small working extension there.`,
		Example: `  agora-manifest init hello
  agora-manifest init --publisher acme --resource 'dsh:*:hello' hello-0.1.0.tgz`,
		Args: cli.Exactly(1),
		RunE: func(_ *cobra.Command, args []string) error {
			// A missing package is a mistake, not the name of a new folder.
			if info, err := os.Stat(args[0]); (err == nil && !info.IsDir()) || archiveSuffix.MatchString(args[0]) {
				return p.initManifest(args[0], in)
			}
			return p.initFolder(args[0], in)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&in.publisher.ID, "publisher", "", "the publisher's `ID`; needed for a manifest")
	flags.StringVar(&in.publisher.KeyID, "key-id", "1", "`ID` of the key that will sign; give each new key a new one")
	flags.StringVar(&in.id, "id", "", "the extension's `ID`")
	flags.StringVar(&in.version, "version", "", "its `VERSION`")
	flags.StringVar(&in.kind, "kind", "", "its `KIND`: "+strings.Join(manifest.Kinds, ", "))
	flags.StringArrayVar(&in.capabilities, "capability", nil, "a capability, as `NAME`; repeatable")
	flags.StringArrayVar(&in.resources, "resource", nil, "a `PATTERN` that it may act on, or CAPABILITY=PATTERN for one capability; repeatable\n(default for "+manifest.Execute+": dsh:*:ID, the agent with the extension's name)")
	flags.StringVar(&in.out, "out", "", "write the manifest to `FILE` (default NAME.manifest.json beside NAME.tgz)")
	return cmd
}

var (
	archiveSuffix = regexp.MustCompile(`\.(tgz|tar\.gz|tar|zip)$`)
	versionedName = regexp.MustCompile(`^(.+?)-v?([0-9]+\.[0-9]+\.[0-9]+.*)$`)
	notInAnID     = regexp.MustCompile(`[^a-z0-9._-]+`)
)

func idFrom(name string) string {
	return strings.Trim(notInAnID.ReplaceAllString(strings.ToLower(name), "-"), "._-")
}

// guessEntry stands in for the entry file of a package that has none.
func guessEntry(path string) (e extension.Entry) {
	e.ID, e.Version = archiveSuffix.ReplaceAllString(filepath.Base(path), ""), firstVersion
	if match := versionedName.FindStringSubmatch(e.ID); match != nil {
		e.ID, e.Version = match[1], match[2]
	}
	e.ID, e.Kind = idFrom(e.ID), manifest.KindRuntime
	return e
}

func (p *program) initManifest(packagePath string, in initInput) error {
	if in.publisher.ID == "" {
		return cli.Usagef("a manifest needs --publisher, such as --publisher acme")
	}
	pkg, err := os.Open(packagePath)
	if err != nil {
		return err
	}
	defer pkg.Close()
	digest, err := manifest.Digest(pkg)
	if err == nil {
		_, err = pkg.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	entry, err := extension.PackageEntry(pkg)
	if errors.Is(err, extension.ErrBadEntry) {
		return rejection{err}
	} else if err != nil {
		entry = guessEntry(packagePath) // any file can be a package
	}
	m, err := in.manifest(entry, digest)
	if err != nil {
		return err
	}
	if err := m.Check(); err != nil {
		return cli.Usagef("the manifest would not be valid; set these with flags:\n%v", err)
	}
	text, err := m.Marshal()
	if err != nil {
		return err
	}
	out := cmp.Or(in.out, extension.ManifestPath(packagePath))
	if err := createFile(out, text, 0o644); err != nil {
		return err
	}
	return p.print(map[string]any{"path": out, "manifest": m}, fmt.Sprintf("%s\n\nWrote %s. If that is right, sign it:\n  %s",
		describe(m), out, suggest("sign", "--key", m.Publisher.ID+".key", "--package", packagePath, out)))
}

func (in initInput) manifest(entry extension.Entry, digest string) (*manifest.Manifest, error) {
	m := &manifest.Manifest{
		Protocol: manifest.Protocol, ID: cmp.Or(in.id, entry.ID), Version: cmp.Or(in.version, entry.Version), Kind: cmp.Or(in.kind, entry.Kind),
		IntegritySHA256: digest, Capabilities: entry.Capabilities, Publisher: in.publisher,
	}
	if len(in.capabilities) > 0 {
		m.Capabilities = in.capabilities
	} else if len(m.Capabilities) == 0 && m.Kind == manifest.KindRuntime {
		m.Capabilities = []string{manifest.Execute}
	}
	m.Capabilities = manifest.CapabilitySet(m.Capabilities)
	for _, capability := range m.Capabilities {
		resources := in.resourcesOf(capability, m.Capabilities)
		if len(resources) == 0 && capability == manifest.Execute {
			resources = []string{agora.TargetRef("*", m.ID)}
		} else if len(resources) == 0 {
			return nil, cli.Usagef("say what %[1]s may act on, with --resource '%[1]s=PATTERN'", capability)
		}
		m.Permissions = append(m.Permissions, manifest.Permission{Capability: capability, Resources: resources})
	}
	return m, nil
}

// resourcesOf returns the patterns that name this capability, or name none.
func (in initInput) resourcesOf(capability string, all []string) (patterns []string) {
	for _, resource := range in.resources {
		switch named, pattern, found := strings.Cut(resource, "="); {
		case !found || !slices.Contains(all, named):
			patterns = append(patterns, resource)
		case named == capability:
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
