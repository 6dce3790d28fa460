// Package dsh runs a real DeepSeek Harness for tests, against a scripted model.
//
// AGORA_TEST_DSH names a folder where testdata/dsh was installed with npm ci,
// and AGORA_TEST_NODE a Node.js program of version 22.19 or later. Without them
// [New] skips the test. The host works on Unix only.
//
//	host := dsh.New(t)
//	host.AddPlugin("web", folder)
//	session := host.Web().NewSession(t)
//	turn := session.Prompt(t, dsh.Script(dsh.Call("bash", args), dsh.Say("done")))
//
// A boot takes seconds, so subtests share a host. Methods that a subtest may call
// take its t; the others fail the test that made the host.
package dsh
