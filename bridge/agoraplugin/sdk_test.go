//go:build unix

package agoraplugin_test

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func TestSDKChecksConformanceWithNoHost(t *testing.T) {
	t.Parallel()
	m := machineWithNode(t)
	m.Run("agora", "bridge", "generate", "--out", "node_modules/dsh-agora-plugin")
	m.Run(dsh.Node(t), m.WriteFile("test.mjs", check.Read(t, "testdata/conformance.mjs")))
}
