package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

// peakMemory returns the most that a process has had resident, in bytes.
func peakMemory(t *testing.T, p *proc.Process) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	check.OK(t, err)
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(figure, &kib)
	check.OK(t, err)
	return kib << 10
}

// The store is out of reach for the whole flood, so the node must hold all of it.
func TestAFloodOfUpdatesLosesNoneAndGoesToTheSpool(t *testing.T) {
	t.Parallel()
	const updates = 100_000
	c := startCluster(t, puppetAgent("flood"))
	awaitFile := func(name string) {
		check.Eventually(t, "the agent is "+name, func() bool {
			_, err := os.Stat(filepath.Join(c.far.Dir, name))
			return err == nil
		})
	}
	id := detach(c.central, fmt.Sprintf("run touch ready\nuntil cut\nflood %d\nrun touch through\nuntil mended", updates))
	awaitFile("ready")
	before := peakMemory(t, c.node)
	c.relay.Cut()
	c.far.WriteFile("cut", "")
	awaitFile("through")
	// Buffers and the collector's slack take 20 to 30 MiB; keeping the text takes 70.
	// The race detector's own memory would blur the figure.
	if grown := peakMemory(t, c.node) - before; !proc.Race() && grown > 48<<20 {
		t.Errorf("the node's peak memory grew by %d MiB", grown>>20)
	}

	var want strings.Builder
	for i := range updates {
		want.WriteString(acp.FloodLine(i))
	}
	pages, err := filepath.Glob(filepath.Join(c.far.Home, "nodes", "far", "spool", "*"))
	check.OK(t, err)
	var spooled int
	for _, page := range pages {
		if info, err := os.Stat(page); err == nil { // a temporary file may be gone
			spooled += int(info.Size())
		}
	}
	t.Logf("of %d KiB, %d are in the spool; the node's peak memory went from %d to %d KiB", want.Len()>>10, spooled>>10, before>>10, peakMemory(t, c.node)>>10)
	if spooled < want.Len()*3/4 {
		t.Errorf("only %d of %d bytes are in the spool", spooled, want.Len())
	}

	c.relay.Point(c.server.URL)
	c.far.WriteFile("mended", "")
	log := events(t, c.central.Run("agora", "follow", "--json", id))
	if got := streamedText(log); got != want.String() {
		t.Errorf("the log has %d bytes of text, which are not the %d that were sent", len(got), want.Len())
	}
	check.Equal(t, "attempts", count(log, agora.EventStarted), 1)
	check.Equal(t, "status", log[len(log)-1].Outcome.Status, agora.Completed)
	t.Logf("with all of it sent, the peak is %d KiB", peakMemory(t, c.node)>>10)
}
