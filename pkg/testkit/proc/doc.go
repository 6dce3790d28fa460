// Package proc runs Agora's real programs for tests. They are built once per
// test binary, each test gets machines with homes of their own, and servers
// listen on port 0. It works on Unix only.
//
// A test package that uses it has:
//
//	func TestMain(m *testing.M) { os.Exit(proc.Main(m)) }
package proc
