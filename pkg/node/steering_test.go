package node_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func TestSteersArriveOnceInOrderOrAreReportedUnheard(t *testing.T) {
	eachTransport(t, func(r *rig) {
		var lost atomic.Bool
		r.link.renew = func(ctx context.Context, p agora.DispatchRenewParams) (agora.Dispatch, error) {
			d, err := r.link.Store.DispatchRenew(ctx, p)
			if len(d.Steers) > 0 && !lost.Swap(true) {
				return agora.Dispatch{}, errConnectionLost
			}
			return d, err
		}
		r.agent.Features = []agora.Feature{agora.FeatureSteer}
		agent := newPuppet()
		r.start(agent)
		for _, unheard := range []int{0, 2} {
			id := r.send("x")
			a := receive(r, agent)
			for _, burst := range [][]string{{"one", "two", "three"}, {"four"}} {
				for _, text := range burst {
					r.reply(id, text)
				}
				for _, want := range burst {
					if got := receive(r, a.Steers()); got != want {
						r.Fatalf("steer = %q, want %q", got, want)
					}
				}
			}
			for range unheard {
				r.reply(id, "too late")
			}
			a.finish("done")
			if d := r.completed(id, 1, "done"); d.UnheardSteers != unheard {
				r.Errorf("%d steers are reported unheard, want %d", d.UnheardSteers, unheard)
			}
		}
	})
}
