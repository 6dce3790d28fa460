package signing_test

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
	"github.com/agora/agora/signing"
)

func newKey() (ed25519.PublicKey, ed25519.PrivateKey) {
	public, private, _ := ed25519.GenerateKey(nil)
	return public, private
}

func TestAmbiguousDocumentsHaveNoCanonicalForm(t *testing.T) {
	for _, document := range []string{`{"a":1,"a":2}`, `{"a":1} {}`, `{"a":"\ud800"}`, "{\"a\":\"\xff\"}", ``} {
		if canonical, err := signing.Canonical([]byte(document)); err == nil {
			t.Errorf("Canonical(%q) = %s", document, canonical)
		}
	}
}

func TestKeyFiles(t *testing.T) {
	public, private := newKey()
	encrypted, err := signing.MarshalPrivateKey(private, []byte("口令"))
	check.OK(t, err)
	if back, err := signing.ParsePrivateKey(encrypted, []byte("口令")); err != nil || !back.Equal(private) {
		t.Errorf("the encrypted key did not come back: %v", err)
	}
	block, _ := pem.Decode(encrypted)
	block.Bytes = block.Bytes[:len(block.Bytes)-1]
	for _, c := range []struct {
		text       []byte
		passphrase string
		want       string
	}{
		{encrypted, "", "needs its passphrase"},
		{encrypted, "wrong", "passphrase is wrong"},
		{pem.EncodeToMemory(block), "口令", "damaged"},
		{signing.MarshalPublicKey(public), "", "holds a public key"},
		{append(encrypted, encrypted...), "", "more than one"},
		{encrypted[:100], "", "PEM is damaged"},
		{[]byte("ssh-ed25519 AAAA"), "", "not in PEM form"},
	} {
		_, err := signing.ParsePrivateKey(c.text, []byte(c.passphrase))
		check.Refused(t, err, c.want)
	}
	_, err = signing.ParsePublicKey(encrypted)
	check.Refused(t, err, "not a public key")
}

func TestTrust(t *testing.T) {
	stolen, _ := newKey()
	old, _ := newKey()
	good, _ := newKey()
	trust := signing.Trust{}
	if err := errors.Join(
		trust.Add("acme:1", stolen, time.Time{}), trust.Add("alias:1", stolen, time.Time{}), trust.Revoke("acme:1", "laptop stolen"),
		trust.Add("acme:2", old, time.Now().Add(-time.Second)), trust.Add("acme:3", good, time.Now().Add(time.Hour)),
	); err != nil {
		t.Fatal(err)
	}
	text, err := trust.Marshal()
	if err == nil {
		trust, err = signing.ParseTrust(text)
	}
	check.OK(t, err)
	for name, want := range map[string]error{
		"acme:1": signing.ErrRevoked, "alias:1": signing.ErrRevoked, "acme:2": signing.ErrExpired, "acme:3": nil, "acme:4": signing.ErrUntrusted,
	} {
		if key, err := trust.Key(name); !errors.Is(err, want) || (key != nil) != (want == nil) {
			t.Errorf("Key(%s) = %x, %v; want %v", name, key, err, want)
		}
	}
	check.Refused(t, trust.Add("acme:1", stolen, time.Time{}), "laptop stolen")
	check.Refused(t, trust.Add("new:1", stolen, time.Time{}), "revoked")
	check.Refused(t, trust.Add("acme:3", old, time.Time{}), "another key")
	check.Refused(t, trust.Add("acme", good, time.Time{}), "publisher-id:key-id")
}

func TestTrustFiles(t *testing.T) {
	public, _ := newKey()
	key, _ := json.Marshal(string(signing.MarshalPublicKey(public)))
	parse := func(text string) (signing.Trust, error) {
		return signing.ParseTrust([]byte(strings.ReplaceAll(text, "KEY", string(key))))
	}
	if trust, err := parse(`{"acme:1": KEY}`); err != nil || !trust["acme:1"].Key.Equal(public) {
		t.Errorf("the form of trustedPublicKeys: %v", err)
	}
	for text, want := range map[string]string{
		`{"acme:1": {"public_key": KEY, "revoked": true}}`:      "revoked is not valid",
		`{"acme:1": {"public_key": KEY, "expires_at": "soon"}}`: "expires_at is not valid",
		"{\"acme:1\": KEY,\n\"acme:1\": KEY}":                   "line 2",
		`{"acme:1": null}`:                                      "PEM",
		`[KEY]`:                                                 "JSON object",
	} {
		_, err := parse(text)
		check.Refused(t, err, want)
	}
}

func TestAnyOfSeveralTrustsCanEndAKey(t *testing.T) {
	key, _, _ := ed25519.GenerateKey(nil)
	past := time.Now().Add(-time.Hour)
	open := signing.Trust{"acme:1": {Key: key}}
	for want, ended := range map[error]signing.Trust{
		signing.ErrRevoked: {"alias:1": {Key: key, RevokedAt: past}},
		signing.ErrExpired: {"acme:1": {Key: key, ExpiresAt: past}},
		nil:                {},
	} {
		for _, both := range []signing.Trusts{{open, ended}, {ended, open}} {
			if _, err := both.Key("acme:1"); !errors.Is(err, want) {
				t.Errorf("Key = %v, want %v", err, want)
			}
		}
	}
}

func TestTrustFileAsPeopleSaveIt(t *testing.T) {
	key, _ := newKey()
	trust := signing.Trust{"公司:1": {Key: key, RevokedAt: time.Unix(1e9, 0), Reason: "电脑 丢了"}}
	saved.Each(t, "trust.json", string(check.Must(trust.Marshal())), func(t *testing.T, _, path string) {
		check.Fails(t, check.Err(check.Must(signing.ReadTrust(path)).Key("公司:1")), signing.ErrRevoked, "2001-09-09: 电脑 丢了")
	})
}

func TestAKeyIsParsedAsItWasSaved(t *testing.T) {
	key, _ := newKey()
	saved.Each(t, "acme.pub", string(signing.MarshalPublicKey(key)), func(t *testing.T, _, path string) {
		if !check.Must(signing.ParsePublicKey(check.Must(os.ReadFile(path)))).Equal(key) {
			t.Error("read another key")
		}
	})
}

func TestAMistakeInAKeyHasItsLine(t *testing.T) {
	key, _ := newKey()
	text := string(signing.MarshalPublicKey(key))
	for damaged, want := range map[string]string{
		"note\n " + text:                              "damaged on its line 2",
		strings.Replace(text, "\nM", "\n> M", 1):      "damaged on its line 2",
		strings.TrimSuffix(text, "-\n"):               "damaged on its line 3",
		strings.Join(strings.Split(text, ""), "\x00"): "line 1 is not valid UTF-8",
	} {
		check.Refused(t, check.Err(signing.ParsePublicKey([]byte(damaged))), want)
	}
}

func TestAMistakeInATrustFileHasItsLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trust.json")
	for entry, want := range map[string]string{
		`"acme.com:1": {"revokedAt": ""}`: `"acme.com:1": revokedAt is not valid; did you mean "revoked_at"?`,
		`"acme": ""`:                      `"acme" must have the form`,
		`"acme:1": "",`:                   "not valid JSON: invalid character ',' at start of value; no comma",
	} {
		check.OK(t, os.WriteFile(path, []byte("{\n"+entry+"\n}"), 0o600))
		check.Refused(t, check.Err(signing.ReadTrust(path)), path+": line 2: "+want)
	}
	check.Write(t, path, "{\"acme:1\": {\n\"reason\": \"\",\n\"revoked_at\": \"today\"}}")
	check.Refused(t, check.Err(signing.ReadTrust(path)), path+`: line 3: "acme:1": revoked_at is not valid`)
}
