//go:build unix

package agoraplugin_test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
	"github.com/agora/agora/signing"
)

// extended is a DSH node with the example extension and testdata/publisher.
type extended struct {
	*lone
	example string // the example's package
	rowKey  ed25519.PrivateKey
}

func (x *extended) publisher(t *testing.T, verb string, argument any) gjson.Result {
	t.Helper()
	text, _ := agora.EncodeJSON(argument)
	return gjson.Parse(x.typed(t, "success", "/publisher "+verb+" "+string(text)))
}

// signed returns a registration with a package of several reads, and a manifest signed with the row's key.
func (x *extended) signed(t *testing.T, id, kind, capability, resource string) object {
	t.Helper()
	content := strings.Repeat(id+"\xff", 100_000)
	m := &manifest.Manifest{
		Protocol: manifest.Protocol, ID: id, Version: "1.0.0", Kind: kind, Capabilities: []string{capability},
		Permissions: []manifest.Permission{{Capability: capability, Resources: []string{resource}}},
		Publisher:   manifest.Publisher{ID: "row", KeyID: "1"},
	}
	check.OK(t, m.Sign(x.rowKey, strings.NewReader(content)))
	return object{"id": id, "kind": kind, "capabilities": m.Capabilities, "manifest": m, "package": x.machine.WriteFile(id+".bin", content)}
}

// runtime returns a signed runtime that may run the resource. more holds keys and values.
func (x *extended) runtime(t *testing.T, id, resource string, more ...any) object {
	spec := x.signed(t, id, manifest.KindRuntime, manifest.Execute, resource)
	spec["agents"] = []string{id}
	for i := 0; i < len(more); i += 2 {
		spec[more[i].(string)] = more[i+1]
	}
	return spec
}

func (x *extended) admit(t *testing.T, spec object) {
	t.Helper()
	if verdict := x.publisher(t, "register", spec).Str; verdict != "admitted" {
		t.Fatal(verdict)
	}
}

func (x *extended) awaitAgent(t *testing.T, agent string, listed bool) {
	t.Helper()
	eventually(t, "the store's list has changed for "+agent, func() (bool, any) {
		agents := x.machine.Run("agora", "agents")
		return strings.Contains(agents, "dsh:solo:"+agent) == listed, agents
	})
}

func (x *extended) ask(t *testing.T, agent, prompt string) gjson.Result {
	t.Helper()
	x.awaitAgent(t, agent, true)
	return x.post(t, "dispatch", object{"runtimeTargetRef": "dsh:solo:" + agent, "prompt": prompt, "contextId": "talk", "waitTimeoutMs": 45000})
}

// publishExample takes the example from its folder to a trusted package, as the docs do.
func publishExample(t *testing.T, m proc.Machine) string {
	m.Run("agora-manifest", "pack", filepath.Join(proc.Root(t), "bridge/agoraplugin/extensions/example"))
	m.Run("agora-manifest", "keygen", "--out", "acme")
	m.Run("agora-manifest", "init", "--publisher", "acme", "shout-1.0.0.tgz")
	m.Run("agora-manifest", "sign", "--key", "acme.key", "--package", "shout-1.0.0.tgz", "shout-1.0.0.manifest.json")
	m.Run("agora-manifest", "trust", "add", "acme:1", "acme.pub")
	m.Run("agora-manifest", "conformance", "shout-1.0.0.tgz")
	return filepath.Join(m.Dir, "shout-1.0.0.tgz")
}

func machineWithNode(t *testing.T) proc.Machine {
	return proc.NewMachine(t).With("PATH=" + strings.Join([]string{proc.Bin(t), filepath.Dir(dsh.Node(t)), os.Getenv("PATH")}, ":"))
}

func TestExampleExtensionAnswersOnAPlainNode(t *testing.T) {
	t.Parallel()
	m := machineWithNode(t)
	m.Serve("agora", "start", "--extension", publishExample(t, m))
	check.Contains(t, m.Run("agora", "run", "--to", "shout", "hello there"), "HELLO THERE")
}

// The steps build on each other, since a boot of DSH takes seconds.
func TestExtensionsInDSH(t *testing.T) {
	t.Parallel()
	m := machineWithNode(t)
	public, private, _ := ed25519.GenerateKey(nil)
	x := &extended{
		lone:    &lone{machine: m, program: filepath.Join(proc.Bin(t), "agora"), pidFile: filepath.Join(t.TempDir(), "pid")},
		example: publishExample(t, m), rowKey: private,
	}
	m.Serve("agora-store")
	x.site = newSite(t, "AGORA_HOME="+m.Home)
	x.AddPlugin("web", x.example)
	x.AddPlugin("web", filepath.Join(proc.Root(t), "bridge/agoraplugin/testdata/publisher"))
	exampleRow := object{"id": "shout", "config": object{"package": x.example}}
	x.reconfigure(object{"extensionSecurity": object{"trustedPublicKeys": object{"row:1": string(signing.MarshalPublicKey(public))}}}, exampleRow)
	x.boot(t)

	t.Log("the example answers")
	picks(t, x.ask(t, "shout", "hello there"), "[status,result.answer,result_envelope.environment.runtime_provider]", `["completed","HELLO THERE","shout"]`)

	t.Log("each kind of bad extension has its own refusal")
	unsigned := x.runtime(t, "unsigned", "*")
	unsigned["manifest"].(*manifest.Manifest).Signature = nil
	edited := x.runtime(t, "edited", "dsh:other:*")
	edited["manifest"].(*manifest.Manifest).Permissions[0].Resources[0] = "*"
	for want, spec := range map[string]object{
		"it is not signed: it was registered with no manifest": {"id": "bare", "agents": []string{"bare"}},
		"$.signature: is missing":                              unsigned,
		"$.signature.value: ":                                  edited,
		"no package, so its digest cannot be checked":          x.runtime(t, "empty", "*", "package", nil),
		"$.integrity_sha256: does not match the package":       x.runtime(t, "tampered", "*", "package", x.example),
		`lacks "secrets.read", which the extension has`:        x.runtime(t, "greedy", "*", "capabilities", []string{manifest.Execute, "secrets.read"}),
		"may not run dsh:solo:impostor":                        x.runtime(t, "impostor", "dsh:other:*"),
		"it gave two different answers":                        x.runtime(t, "fickle", "*", "fickle", true),
		"dsh-runtime is refused: an extension with that id":    x.runtime(t, "dsh-runtime", "*"),
		"shout is refused: an extension with that id":          x.runtime(t, "shout", "*"),
		"capabilities a list of strings":                       {"id": "odd", "capabilities": "all"},
	} {
		check.Contains(t, x.publisher(t, "register", spec).Str, want)
	}
	picks(t, x.post(t, "snapshot", nil), "[refusedExtensions.#,extensions.#.id]", `[11,["dsh-runtime","shout"]]`)
	for _, call := range x.publisher(t, "calls", nil).Array() {
		if call.Str != "impostor describes" && call.Str != "fickle describes" {
			t.Errorf("an unverified extension was called: %s", call)
		}
	}

	t.Log("another kind is listed for other plugins")
	audit := x.signed(t, "audit", "policy", manifest.Execute, "*")
	audit["agents"], audit["claims"] = []string{"audit"}, true // and it is handed nothing all the same
	x.admit(t, audit)
	picks(t, x.publisher(t, "list", nil), "#.[id,kind,metadata.of]", `[["audit","policy","audit"],["shout","runtime"]]`)

	t.Log("a runtime with no supportsTarget runs its own agents")
	x.admit(t, x.runtime(t, "plain", "*", "agents", []string{"plain", "default"}))
	first := x.ask(t, "plain", "one")
	picks(t, first, "result_envelope.[answer,claims.0.statement,usage.input_tokens,environment.model]", `["plain: one in null","It works",7,"m2"]`)
	picks(t, x.post(t, "dispatch-progress", object{"dispatchId": first.Get("id").Str}), "#.phase|#(==thinking)", `"thinking"`)
	picks(t, x.ask(t, "plain", "two"), "result.answer", `"plain: two in session-1"`)
	picks(t, x.ask(t, "plain", "throw"), "error", `"extension plain: out of order"`)
	picks(t, x.ask(t, "plain", "mumble"), "error", `"extension plain: execute must return an object with an answer"`)
	byModel := dsh.Script(dsh.Say("from the model"))
	picks(t, x.ask(t, "default", byModel), "result.answer", `"from the model"`)

	t.Log("a broken supportsTarget stops only its own agent")
	x.admit(t, x.runtime(t, "broken", "*", "broken", true))
	check.Contains(t, x.ask(t, "broken", "hi").Get("error").Str, "supportsTarget of extension broken failed: out of order")
	picks(t, x.ask(t, "default", byModel), "result.answer", `"from the model"`)

	t.Log("a cancel reaches the runtime")
	hanging := object{"dispatchId": x.post(t, "dispatch", object{"runtimeTargetRef": "plain", "prompt": "hang"}).Get("id").Str}
	eventually(t, "it has begun", func() (bool, any) {
		progress := x.post(t, "dispatch-progress", hanging).Raw
		return strings.Contains(progress, "thinking"), progress
	})
	x.post(t, "cancel", hanging)
	eventually(t, "it was told", func() (bool, any) {
		calls := x.publisher(t, "calls", nil).Raw
		return strings.Contains(calls, "plain is aborted") && strings.Contains(calls, "plain cancels session-1"), calls
	})

	t.Log("one that claims every target gets only those in its manifest")
	x.admit(t, x.runtime(t, "taker", "dsh:solo:default", "claims", true, "agents", []string{"default", "extra"}))
	check.Contains(t, x.ask(t, "default", "mine").Get("result.answer").Str, "taker: mine in null")
	check.Contains(t, x.ask(t, "plain", "not mine").Get("result.answer").Str, "plain: not mine")
	picks(t, x.publisher(t, "calls", nil), `#(%"*is asked*")#`, `["taker is asked about dsh:solo:default","taker is asked about dsh:solo:default"]`)
	x.awaitAgent(t, "extra", false)
	eventually(t, "no agent lists what only DSH's sessions can do", func() (bool, any) {
		features := x.post(t, "nodes", nil).Get("0.agents.#.features").Raw
		return strings.Contains(features, "time_limit") && !strings.Contains(features, "steer"), features
	})

	t.Log("extensions outlive the plugin's program, and can be withdrawn")
	x.kill(t, pluginProgram)
	check.Contains(t, m.Run("agora", "run", "--to", "dsh:solo:plain", "again"), "plain: again")
	x.publisher(t, "withdraw", "plain")
	x.awaitAgent(t, "plain", false)

	t.Log("a revoked key stops new work, even if the row trusts it")
	m.Run("agora-manifest", "trust", "revoke", "row:1", m.WriteFile("row.pub", string(signing.MarshalPublicKey(public))))
	m.Run("agora-manifest", "trust", "revoke", "acme:1")
	check.Contains(t, x.ask(t, "shout", "hello").Get("error").Str, "extension shout is no longer trusted", "has been revoked")
	x.awaitAgent(t, "shout", false)
	picks(t, x.ask(t, "default", byModel), "result.answer", `"from the model"`)
	check.Contains(t, x.publisher(t, "register", x.runtime(t, "late", "*")).Str, `"row:1" has been revoked`)

	t.Log("an operator can admit unsigned extensions, but not a bad signature")
	x.reconfigure(object{"extensionSecurity": object{"requireSignedThirdParty": false}}, exampleRow)
	x.awaitSnapshot(t, "value.refusedExtensions.0.reason", `"acme:1" has been revoked`)
	x.admit(t, object{"id": "bare", "agents": []string{"bare"}})
	check.Contains(t, x.ask(t, "bare", "hi").Get("result.answer").Str, "bare: hi")
	check.Contains(t, x.publisher(t, "register", x.runtime(t, "late", "*", "package", nil)).Str, "has been revoked")

	x.reconfigure(object{"extensionSecurity": object{"trustedPublicKeys": object{"row:1": "not a key"}}}, exampleRow)
	x.awaitSnapshot(t, "error.message", `extensionSecurity.trustedPublicKeys: "row:1"`)
}
