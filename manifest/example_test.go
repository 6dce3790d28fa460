package manifest_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/signing"
)

func Example() {
	public, private, _ := ed25519.GenerateKey(nil)
	m := &manifest.Manifest{
		Protocol: manifest.Protocol, ID: "hello", Version: "1.0.0", Kind: manifest.KindRuntime,
		Capabilities: []string{manifest.Execute},
		Permissions:  []manifest.Permission{{Capability: manifest.Execute, Resources: []string{"dsh:*:hello"}}},
		Publisher:    manifest.Publisher{ID: "acme", KeyID: "1"},
	}
	if err := m.Sign(private, strings.NewReader("the package")); err != nil {
		panic(err)
	}

	trust := signing.Trust{}
	_ = trust.Add("acme:1", public, time.Time{})
	fmt.Println(m.Verify(trust, strings.NewReader("the package")), m.Allows(manifest.Execute, "dsh:laptop:hello"))
	problems, _ := errors.AsType[manifest.Problems](m.Verify(trust, strings.NewReader("another package")))
	fmt.Println(problems[0].Path)
	// Output:
	// <nil> true
	// $.integrity_sha256
}
