package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/signing"
)

// inspection is the JSON of inspect.
type inspection struct {
	Manifest *manifest.Manifest `json:"manifest"`
	// Signature is "none", "unchecked" or "good".
	Signature   string `json:"signature"`
	Fingerprint string `json:"fingerprint,omitzero"`
}

func (p *program) inspectCommand() *cobra.Command {
	var source keySource
	cmd := &cobra.Command{
		Use:   "inspect MANIFEST",
		Short: "Say who signed a manifest and what its extension may do",
		Long: `Say who signed a manifest and what its extension may do. Anyone can write any
name into a manifest, so the signer is known only with --key or --trust.`,
		Example: "  agora-manifest inspect --key acme.pub hello-0.1.0.manifest.json",
		Args:    cli.Exactly(1),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := manifest.Read(args[0])
			if err == nil {
				err = m.Check()
			}
			if err != nil {
				return p.reject(args[0], m, err)
			}
			found, signer := inspection{Manifest: m, Signature: "none"}, "It is not signed."
			if source != (keySource{}) {
				if found.Fingerprint, err = checkSigner(m, source); err != nil {
					return p.reject(args[0], m, err)
				}
				found.Signature, signer = "good", "It was signed by the key "+found.Fingerprint+". The package was not checked; verify does that."
			} else if m.Signature != nil {
				found.Signature, signer = "unchecked", "It has a signature, which was NOT checked; add --key or --trust."
			}
			return p.print(found, describe(m)+"\n\n"+signer+"\nA signature is no sandbox: the package's code can do all that its user can.")
		},
	}
	source.bind(cmd)
	return cmd
}

func checkSigner(m *manifest.Manifest, source keySource) (fingerprint string, err error) {
	keys, err := source.keys()
	if err == nil {
		err = m.VerifySignature(keys)
	}
	if err != nil {
		return "", err
	}
	key, err := keys.Key(m.Publisher.KeyName())
	return signing.Fingerprint(key), err
}

// shown quotes a publisher's text if it could pass for more than one value.
func shown(s string) string {
	if quoted := strconv.Quote(s); len(quoted) != len(s)+2 || strings.Contains(s, " ") {
		return quoted
	}
	return s
}

// describe says in plain words what a valid manifest declares.
func describe(m *manifest.Manifest) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s is an extension of the kind %s, from publisher %s with key id %s.\n", m.ID, m.Version, m.Kind, m.Publisher.ID, shown(m.Publisher.KeyID))
	fmt.Fprintf(&b, "Its package has the SHA-256 %s.\n", m.IntegritySHA256)
	if len(m.Capabilities) == 0 {
		b.WriteString("It declares no capabilities.\n")
	}
	for _, permission := range m.Permissions {
		capability := strings.TrimSpace(permission.Capability)
		if capability == manifest.Execute {
			b.WriteString("It may run work that is sent to:\n")
		} else {
			fmt.Fprintf(&b, "It declares %s, which Agora lists but does not enforce, for:\n", shown(capability))
		}
		for _, pattern := range permission.Resources {
			pattern = strings.TrimSpace(pattern)
			fmt.Fprintf(&b, "  %s%s\n", shown(pattern), gloss(capability, pattern))
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func gloss(capability, pattern string) string {
	switch parts := strings.Split(pattern, ":"); {
	case pattern == "*":
		return "  (anything)"
	case capability != manifest.Execute || len(parts) != 3 || parts[0] != "dsh" || shown(pattern) != pattern:
		return ""
	default:
		return fmt.Sprintf("  (%s on %s)", which("agent", parts[2]), which("node", parts[1]))
	}
}

func which(noun, pattern string) string {
	switch {
	case pattern == "*":
		return "any " + noun
	case strings.Contains(pattern, "*"):
		return "any " + noun + " named like " + pattern
	}
	return noun + " " + pattern
}
