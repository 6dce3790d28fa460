//go:build unix

package main

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/proc"
)

func TestScripts(t *testing.T) { proc.RunScripts(t, "testdata/script") }
