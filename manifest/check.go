package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agora/agora/signing"
)

var (
	idPattern      = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,127}$`)
	versionPattern = regexp.MustCompile(`^[0-9]+\.[0-9]+\.[0-9]+(?:[-+][A-Za-z0-9.-]+)?$`)
	digestPattern  = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// IDRule says in words what [ValidID] accepts.
const IDRule = "must be 1 to 128 lower-case letters, digits, dots, dashes or underscores, starting with a letter or digit"

// ValidID reports whether id can name an extension or a publisher.
func ValidID(id string) bool { return idPattern.MatchString(id) }

// VersionRule says in words what [ValidVersion] accepts.
const VersionRule = "must look like 1.2.3, 1.2.3-rc.1 or 1.2.3+build"

// ValidVersion reports whether a manifest can have this version.
func ValidVersion(version string) bool { return versionPattern.MatchString(version) }

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// Check returns the [Problems] with m's own values, or nil. It looks at neither
// the package nor the signature's value.
func (m *Manifest) Check() error { return m.refuse(m.check()) }

func (m *Manifest) check() (ps Problems) {
	if m.Protocol != Protocol {
		ps.addf("$.protocol", "must be %s", Protocol)
	}
	if !ValidID(m.ID) {
		ps.addf("$.id", IDRule)
	}
	if !ValidVersion(m.Version) {
		ps.addf("$.version", VersionRule)
	}
	if !slices.Contains(Kinds, m.Kind) {
		ps.addf("$.kind", "must be one of: %s", strings.Join(Kinds, ", "))
	}
	if !digestPattern.MatchString(m.IntegritySHA256) {
		ps.addf("$.integrity_sha256", "must be 64 lower-case hex digits")
	}
	ps.checkPermissions(m)
	if !ValidID(m.Publisher.ID) {
		ps.addf("$.publisher.id", IDRule)
	}
	if blank(m.Publisher.KeyID) {
		ps.addf("$.publisher.key_id", "must not be blank")
	}
	if m.Signature != nil && m.Signature.Algorithm != signing.Algorithm {
		ps.addf("$.signature.algorithm", "must be %s", signing.Algorithm)
	}
	return ps
}

func (ps *Problems) checkPermissions(m *Manifest) {
	declared, permitted := CapabilitySet(m.Capabilities), map[string]bool{}
	for i, p := range m.Permissions {
		path, capability := element("$.permissions", i), strings.TrimSpace(p.Capability)
		if _, found := slices.BinarySearch(declared, capability); !found {
			ps.addf(path+".capability", "%.80q is not among the capabilities", capability)
		} else if permitted[capability] {
			ps.addf(path+".capability", "%.80q already has a permission", capability)
		}
		permitted[capability] = true
		if len(p.Resources) == 0 {
			ps.addf(path+".resources", "must list at least one resource")
		}
		for j, resource := range p.Resources {
			if blank(resource) {
				ps.addf(element(path+".resources", j), "must not be blank")
			}
		}
	}
	for i, c := range m.Capabilities {
		if path := element("$.capabilities", i); blank(c) {
			ps.addf(path, "must not be blank")
		} else if !permitted[strings.TrimSpace(c)] {
			ps.addf(path, "%.80q has no entry in permissions", c)
		}
	}
}

// Describes returns the [Problems] with taking m for the manifest of an
// extension that says this of itself, or nil. An empty version fits any.
func (m *Manifest) Describes(id, version, kind string, capabilities []string) error {
	var ps Problems
	if m.ID != id {
		ps.addf("$.id", "is %.128q, but the extension is %.128q", m.ID, id)
	}
	if version != "" && m.Version != version {
		ps.addf("$.version", "is %.80q, but the extension's is %.80q", m.Version, version)
	}
	if m.Kind != kind {
		ps.addf("$.kind", "is %.80q, but the extension's is %.80q", m.Kind, kind)
	}
	declared, actual := CapabilitySet(m.Capabilities), CapabilitySet(capabilities)
	for _, c := range actual {
		if _, found := slices.BinarySearch(declared, c); !found {
			ps.addf("$.capabilities", "lacks %.80q, which the extension has: it asks for more than its manifest declares", c)
		}
	}
	for _, c := range declared {
		if _, found := slices.BinarySearch(actual, c); !found {
			ps.addf("$.capabilities", "has %.80q, which the extension lacks: the manifest grants more than it needs", c)
		}
	}
	return m.refuse(ps)
}
