package extension

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/signing"
)

// Policy is an operator's word on what may be loaded.
type Policy struct {
	// Keys is asked at loading and again before each dispatch, so that revoking
	// a key stops a running extension.
	Keys manifest.Keys
	// AllowUnsigned admits a manifest with no signature. All else is still checked.
	AllowUnsigned bool
}

// Verify returns nil if the policy admits a package with this manifest.
func (p Policy) Verify(m *manifest.Manifest, pkg io.Reader) error {
	if p.AllowUnsigned {
		return m.VerifyIfSigned(p.Keys, pkg)
	}
	return m.Verify(p.Keys, pkg)
}

// Permit returns nil if the extension that m describes may be handed work for a target now.
func (p Policy) Permit(m *manifest.Manifest, targetRef string) error {
	if !m.Allows(manifest.Execute, targetRef) {
		return fmt.Errorf("extension %s may not run %s: its manifest permits only %s",
			m.ID, targetRef, cmp.Or(strings.Join(m.Resources(manifest.Execute), ", "), "nothing"))
	}
	if m.Signature == nil && p.AllowUnsigned {
		return nil
	}
	if err := m.VerifySignature(p.Keys); err != nil {
		return fmt.Errorf("extension %s is no longer trusted: %w", m.ID, err)
	}
	return nil
}

// Permitted splits the agents that an extension offers into those that permit
// lets it run on a node, and the reasons for leaving out the rest.
func Permitted(offered []conformance.Agent, nodeID string, permit func(targetRef string) error) (agents []conformance.Agent, refusals []error) {
	for _, a := range offered {
		if err := permit(agora.TargetRef(nodeID, a.AgentRef)); err != nil {
			refusals = append(refusals, err)
		} else {
			agents = append(agents, a)
		}
	}
	return agents, refusals
}

// TrustFile is the [manifest.Keys] in a file, as it is at each use. A file that
// does not exist trusts nobody.
type TrustFile struct {
	Path string
	// Also holds keys from elsewhere. Either side can revoke the other's.
	Also signing.Trust
}

// Key implements [manifest.Keys].
func (f TrustFile) Key(name string) (ed25519.PublicKey, error) {
	inFile, err := signing.ReadTrust(f.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	key, err := signing.Trusts{inFile, f.Also}.Key(name)
	if errors.Is(err, signing.ErrUntrusted) {
		err = fmt.Errorf("%w in %s; get the publisher's public key, and add it with `agora-manifest trust add`", err, f.Path)
	}
	return key, err
}

// Extension is a package that has been verified and admitted.
type Extension struct {
	*Package
	Manifest *manifest.Manifest
	// Agents are all that it offers, whether or not a node may run them.
	Agents []conformance.Agent
	policy Policy
}

// Load verifies a package against its manifest and the policy, unpacks it under
// parent as [Unpack] does, and runs [conformance.Admit] on it. No code of the
// package runs before it is verified. The caller must Close the extension.
func Load(ctx context.Context, packagePath, manifestPath, parent string, policy Policy) (*Extension, error) {
	source, err := OpenPackage(packagePath)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	m, err := ReadManifest(manifestPath)
	if err != nil {
		return nil, err
	}
	p, err := unpackVerified(source, parent, func(pkg io.Reader) error {
		if err := policy.Verify(m, pkg); err != nil {
			return fmt.Errorf("%s is refused:\n%w", manifestPath, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// An extension that is not what was signed for is not even asked for its agents.
	var report *conformance.Report
	if err = p.Matches(m); err == nil {
		report = conformance.Admit(ctx, p.Extension(), &conformance.Options{Manifest: m})
		err = report.Err()
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("it does not conform:\n%w", err)
	}
	e := &Extension{Package: p, Manifest: m, policy: policy}
	if p.Executes() {
		e.Agents = report.Description.Agents
	}
	return e, nil
}

// OpenPackage is [os.Open] with errors for what is often given in place of a package.
func OpenPackage(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not a package; `agora-manifest pack` makes one", path)
	} else if strings.HasSuffix(path, manifestSuffix) {
		return nil, fmt.Errorf("%s is a manifest; name the package beside it", path)
	}
	return os.Open(path)
}

// ReadManifest is [manifest.Read] with errors for an operator.
func ReadManifest(path string) (*manifest.Manifest, error) {
	m, err := manifest.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: there is no manifest %s; its publisher makes one with `agora-manifest init` and `sign`", ErrNoManifest, path)
	} else if err != nil {
		return nil, fmt.Errorf("%s is refused:\n%w", path, err)
	}
	return m, nil
}

// ErrNoManifest is the refusal of an extension that comes without one.
var ErrNoManifest = errors.New("it is not signed")

// unpackVerified reads source once, into a private copy. So the bytes that are
// unpacked are those that verify saw, whatever happens to the source meanwhile.
func unpackVerified(source io.Reader, parent string, verify func(io.Reader) error) (*Package, error) {
	holder, err := reserve(parent)
	if err != nil {
		return nil, err
	}
	defer holder.Close()
	private, err := os.CreateTemp(holder.home, "")
	if err != nil {
		return nil, err
	}
	defer private.Close()
	limited := &io.LimitedReader{R: source, N: maxArchiveBytes}
	err = verify(io.TeeReader(limited, private))
	if limited.N == 0 {
		err = errTooLarge
	}
	if err == nil {
		_, err = private.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, err
	}
	return Unpack(private, parent)
}

// Permit returns nil if the extension may be handed work for a target now.
func (e *Extension) Permit(targetRef string) error { return e.policy.Permit(e.Manifest, targetRef) }

// Run implements [runtime.Runtime].
func (e *Extension) Run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	if err := e.Permit(agora.TargetRef(job.NodeID, job.AgentRef)); err != nil {
		return runtime.Result{}, err
	}
	result, err := e.agent(job.AgentRef).Run(ctx, job, sink)
	result.Provider = e.ID
	return result, err
}
