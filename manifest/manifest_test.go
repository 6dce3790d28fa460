package manifest_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/saved"
	"github.com/agora/agora/signing"
)

// vectors are manifests that Node.js signed.
type vectors struct {
	PublicKey string `json:"public_key"`
	Package   string
	Cases     []struct {
		Name, File  string
		Valid       bool
		SignedBytes string `json:"signed_bytes"`
	}
}

func readVectors() (v vectors) {
	check.Must(0, json.Unmarshal(check.Must(os.ReadFile("../testdata/manifest-vectors.json")), &v))
	return v
}

func verify(text []byte, key ed25519.PublicKey, pkg []byte) error {
	m, err := manifest.Parse(text)
	if err != nil {
		return err
	}
	return m.Verify(manifest.OneKey(key), bytes.NewReader(pkg))
}

func paths(err error) (all []string) {
	problems, _ := errors.AsType[manifest.Problems](err)
	for _, p := range problems {
		all = append(all, p.Path)
	}
	return all
}

func TestVectors(t *testing.T) {
	v := readVectors()
	key := check.Must(signing.ParsePublicKey([]byte(v.PublicKey)))
	faults := map[string][]string{
		"permission widened after signing": {"$.signature.value"},
		"signed by another key":            {"$.signature.value"},
		"unsigned":                         {"$.signature"},
		"capability with no permission":    {"$.capabilities[1]"},
	}
	for _, c := range v.Cases {
		err := verify([]byte(c.File), key, []byte(v.Package))
		if (err == nil) != c.Valid || !slices.Equal(paths(err), faults[c.Name]) {
			t.Errorf("%s: %v", c.Name, err)
		}
		if signed := check.Must(check.Must(manifest.Parse([]byte(c.File))).SignedBytes()); c.Valid && string(signed) != c.SignedBytes {
			t.Errorf("%s: the signed bytes are\n%s\nwant\n%s", c.Name, signed, c.SignedBytes)
		}
	}
}

// Each case edits the first vector. The schema must agree, where it can.
func TestEveryProblemIsListedWithItsPath(t *testing.T) {
	v := readVectors()
	compiler := jsonschema.NewCompiler()
	check.Must(0, compiler.AddResource("manifest.json", check.Must(jsonschema.UnmarshalJSON(bytes.NewReader(check.Must(json.Marshal(manifest.Schema())))))))
	schema := check.Must(compiler.Compile("manifest.json"))
	for _, c := range []struct {
		edits        []string
		want         string
		beyondSchema bool
	}{
		{nil, "", false},
		{[]string{`"id": "acme",`, `"id": "acme", "id": "acme",`}, "$.publisher.id", true},
		{[]string{`"kind"`, `"Kind"`, `"capability"`, `"a b": 1, "capability"`}, `$.kind $.permissions[0]["a b"] $.Kind`, false},
		{[]string{`"1.2.0"`, `null`, `"dsh:node-a:*"`, `7`}, "$.version $.permissions[0].resources[0]", false},
		{[]string{`"1.2.0"`, `"1.2.0-rc+b"`, `"acme.runner"`, `"Acme"`, `"runtime",`, `"root",`, `/v1`, `/v2`}, "$.protocol $.id $.version $.kind", false},
		{[]string{`"e51c`, `"E51C`, `"2027-01"`, `" "`, `"Ed25519"`, `"none"`}, "$.integrity_sha256 $.publisher.key_id $.signature.algorithm", false},
		{[]string{`"dsh:node-a:*"`, ``}, "$.permissions[0].resources", false},
		{[]string{`"dsh:node-a:*"`, `" "`}, "$.permissions[0].resources[0]", false},
		{[]string{`"capability": "runtime.execute"`, `"capability": "other"`}, "$.permissions[0].capability $.capabilities[0]", true},
		{[]string{`"permissions": [`, `"permissions": [{"capability": " runtime.execute", "resources": ["*"]},`}, "$.permissions[1].capability", true},
	} {
		text := strings.NewReplacer(c.edits...).Replace(v.Cases[0].File)
		m, err := manifest.Parse([]byte(text))
		if err == nil {
			err = m.Check()
		}
		if got := strings.Join(paths(err), " "); got != c.want {
			t.Errorf("after %q: problems at %s, want %s:\n%v", c.edits, got, c.want, err)
		}
		if bySchema := schema.Validate(check.Must(jsonschema.UnmarshalJSON(strings.NewReader(text)))); !c.beyondSchema && (bySchema == nil) != (err == nil) {
			t.Errorf("after %q the schema says %v", c.edits, bySchema)
		}
	}
	for _, text := range []string{v.Cases[0].File + " {}", "", "[]", "null", strings.Repeat("[", 20_000), strings.Repeat(" ", manifest.MaxBytes) + v.Cases[0].File} {
		if _, err := manifest.Parse([]byte(text)); !slices.Equal(paths(err), []string{"$"}) {
			t.Errorf("%.40q: %.200v", text, err)
		}
	}
}

func TestResourcePatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, target string
		want            bool
	}{
		{"dsh:a:x", "dsh:a:x", true}, {"dsh:a:x", "dsh:a:xy", false}, {"*", "dsh:a:x", true}, {" dsh:a:* ", "dsh:a:claw/x", true},
		{"dsh:a:*", "dsh:ab:x", false}, {"dsh:*:x", "dsh:a:yx", false}, {"dsh:*:x*x", "dsh:a:x", false}, {"dsh:*:x*x", "dsh:a:xx", true},
		{"dsh:a:[x]", "dsh:a:x", false}, {"dsh:a:?", "dsh:a:x", false},
	} {
		m := manifest.Manifest{Permissions: []manifest.Permission{{Capability: manifest.Execute, Resources: []string{c.pattern}}, {Capability: "other", Resources: []string{"*"}}}}
		if m.Allows(manifest.Execute, c.target) != c.want {
			t.Errorf("%q on %s: want %t", c.pattern, c.target, c.want)
		}
	}
}

func TestAFailedSignChangesNothing(t *testing.T) {
	m := check.Must(manifest.Parse([]byte(readVectors().Cases[0].File)))
	m.Version = "one"
	before := check.Must(m.Marshal())
	_, key, _ := ed25519.GenerateKey(nil)
	if err := m.Sign(key, strings.NewReader("x")); !slices.Equal(paths(err), []string{"$.version"}) || !bytes.Equal(check.Must(m.Marshal()), before) {
		t.Errorf("Sign = %v", err)
	}
}

// meaning is what another reader takes a manifest to say: its JSON, less the signature.
func meaning(text []byte) map[string]any {
	var document map[string]any
	if json.Unmarshal(text, &document) != nil {
		return nil
	}
	delete(document, "signature")
	return document
}

func TestNoChangeOfMeaningOrPackageVerifies(t *testing.T) {
	seed := rand.NewChaCha8([32]byte{1})
	r := rand.New(seed)
	public, private, _ := ed25519.GenerateKey(seed)
	pieces := []string{"*", "a", "A", " ", "\n", ",", `"`, "\\", `\u0061`, "字", "\u2028", "<", "null", "[]", "{}", "0", `"id":"x",`, `"*",`, `"extra":1,`, "\xff", "\x00"}
	var changed, harmless int
	for range 100 {
		m := &manifest.Manifest{Protocol: manifest.Protocol, ID: "e", Version: "1.0.0", Kind: manifest.Kinds[r.IntN(7)], Publisher: manifest.Publisher{ID: "p", KeyID: "k"}}
		for i := range 1 + r.IntN(3) {
			capability := fmt.Sprint("c", i)
			m.Capabilities = append(m.Capabilities, capability)
			m.Permissions = append(m.Permissions, manifest.Permission{Capability: capability, Resources: []string{"dsh:a:a", "r" + pieces[r.IntN(12)]}})
		}
		pkg := make([]byte, 1+r.IntN(100))
		check.Must(seed.Read(pkg))
		check.Must(0, m.Sign(private, bytes.NewReader(pkg)))
		text := check.Must(m.Marshal())
		if err := verify(text, public, pkg); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		mutate := func(original []byte) []byte {
			at := r.IntN(len(original))
			switch end := min(at+1+r.IntN(30), len(original)); r.IntN(4) {
			case 0:
				return slices.Concat(original[:at], []byte(pieces[r.IntN(len(pieces))]), original[at:])
			case 1:
				return slices.Concat(original[:at], []byte{original[at] ^ 1<<r.IntN(8)}, original[at+1:])
			case 2:
				return slices.Concat(original[:at], original[end:])
			default:
				return slices.Concat(original[:end], original[at:])
			}
		}
		for range 100 {
			edited := mutate(text)
			same, err := reflect.DeepEqual(meaning(edited), meaning(text)), verify(edited, public, pkg)
			switch {
			case err == nil && !same:
				t.Fatalf("this verifies:\n%s\nthough what was signed is\n%s", edited, text)
			case err == nil:
				harmless++
			case slices.Equal(paths(err), []string{"$.signature.value"}) && !same:
				changed++
			}
			if verify(text, public, mutate(pkg)) == nil {
				t.Fatal("a changed package verifies")
			}
		}
	}
	if changed < 100 || harmless < 100 {
		t.Errorf("only the signature caught %d edits, and %d were harmless; the test needs plenty of both", changed, harmless)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range readVectors().Cases {
		f.Add([]byte(c.File))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := manifest.Parse(text)
		if err != nil {
			if len(paths(err)) == 0 {
				t.Fatalf("%v is no list of problems", err)
			}
			return
		}
		if m.Check() != nil {
			return
		}
		if signed := check.Must(m.SignedBytes()); !reflect.DeepEqual(meaning(signed), meaning(text)) {
			t.Fatalf("the text says\n%s\nbut a signature would cover\n%s", text, signed)
		}
	})
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	want := check.Must(manifest.Parse([]byte(readVectors().Cases[0].File)))
	want.Publisher.KeyID = "密钥 1"
	text := check.Must(json.MarshalIndent(want, "", "  "))
	saved.Each(t, "p.manifest.json", string(text), func(t *testing.T, _, path string) {
		if got := check.Must(json.MarshalIndent(check.Must(manifest.Read(path)), "", "  ")); !bytes.Equal(got, text) {
			t.Errorf("read %s, want %s", got, text)
		}
	})
}

func TestAMistakeHasItsLineAndASuggestion(t *testing.T) {
	err := check.Err(manifest.Parse([]byte("\n{\n\"vresion\": \"1\",\n\"capabilities\": [\"a\",\n1],\n\"publisher\": {\n\"keyId\": \"1\"}}")))
	check.Contains(t, fmt.Sprint(err), "line 2: $.version: is missing", `line 3: $.vresion: is not a known key; did you mean "version"?`,
		"line 5: $.capabilities[1]: must be a string", `line 7: $.publisher.keyId: is not a known key; did you mean "key_id"?`)
	check.Contains(t, fmt.Sprint(check.Err(manifest.Parse([]byte("{\n// note\n}")))), "line 2", "JSON has no comments")
}

func TestABadValueHasItsLine(t *testing.T) {
	m := check.Must(manifest.Parse([]byte(`
		{"protocol": "dsh-agora.extension-manifest/v1", "id": "a",
		"version": "one", "kind": "runtime", "capabilities": ["c",
		"d"], "permissions": [{"capability": "c", "resources": ["*",
		" "]}], "publisher": {"id": "p", "key_id": "1"}, "signature": {"algorithm": "Ed25519",
		"value": "not base64"}}`)))
	check.Fails(t, m.Verify(manifest.OneKey{}, strings.NewReader("")), signing.ErrMalformed, "line 3: $.version: must look like",
		"\n$.integrity_sha256: must be", "line 4: $.capabilities[1]: ", "line 5: $.permissions[0].resources[1]: ", "line 6: $.signature.value: is not")
	check.Contains(t, fmt.Sprint(m.Describes("b", "1.0.0", "runtime", nil)), "line 2: $.id: ", "line 3: $.version: ", "line 3: $.capabilities: ")
}
