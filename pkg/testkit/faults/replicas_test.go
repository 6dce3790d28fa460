//go:build unix

package faults

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestWorkSurvivesTheLossOfEitherServer(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]int{"SentTo": 0, "ClaimedThrough": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, layout{servers: 2, nodes: 1, serverFlags: []string{"--db", postgres.Database(t)}, nodeFlags: []string{"--max-concurrent=1"}})
			sentTo, claimedThrough, survivor := c.servers[0].URL, c.servers[1].URL, c.servers[1-lost].URL
			c.proxy.useOnly(claimedThrough)
			c.startNodes()
			send := func(key string, kind jobKind, url string) sent {
				return c.send(c.nodes[0].job(key, kind), url, []string{sentTo, claimedThrough}, []string{claimedThrough, sentTo})
			}
			running := send("running", held, sentTo)
			c.awaitRunning(running)
			send("waiting", plain, sentTo)

			c.killServer(c.servers[lost])
			c.proxy.useOnly(survivor)
			send("afterwards", plain, survivor)
			c.letGo(running.Key)

			c.finish(survivor)
			c.mustKeepPromises()
			c.mustHaveRunOnce()
			if got := c.counts[streamResumed]; got != 1 {
				t.Errorf("%d streams resumed, want the one that was on the lost server", got)
			}
		})
	}
}
