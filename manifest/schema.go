package manifest

import (
	"github.com/invopop/jsonschema"

	"github.com/agora/agora/signing"
)

// Schema returns the JSON Schema of a manifest, for editors. It cannot express
// that permissions match capabilities; [Manifest.Check] does.
func Schema() *jsonschema.Schema {
	root := (&jsonschema.Reflector{DoNotReference: true, Anonymous: true}).Reflect(&Manifest{})
	root.Title = Protocol
	at := func(s *jsonschema.Schema, key string) *jsonschema.Schema { return s.Properties.Value(key) }
	const notBlank = `\S`

	at(root, "protocol").Const = Protocol
	at(root, "id").Pattern = idPattern.String()
	at(root, "version").Pattern = versionPattern.String()
	for _, kind := range Kinds {
		at(root, "kind").Enum = append(at(root, "kind").Enum, kind)
	}
	at(root, "integrity_sha256").Pattern = digestPattern.String()
	at(root, "capabilities").Items.Pattern = notBlank
	resources := at(at(root, "permissions").Items, "resources")
	resources.MinItems, resources.Items.Pattern = new(uint64(1)), notBlank
	at(at(root, "publisher"), "id").Pattern = idPattern.String()
	at(at(root, "publisher"), "key_id").Pattern = notBlank

	signature := at(root, "signature")
	at(signature, "algorithm").Const = signing.Algorithm
	root.Properties.Set("signature", &jsonschema.Schema{OneOf: []*jsonschema.Schema{signature, {Type: "null"}}})
	return root
}
