package hub

import (
	"fmt"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
)

func TestGuessesOfAnHourAreBounded(t *testing.T) {
	for name, c := range map[string]struct {
		guess func(i int) []budget
		want  int
		// spared must be let in at any moment.
		spared []budget
	}{
		"one name from one source":   {func(int) []budget { return strangerBudgets("admin", "a") }, 5 + 60, strangerBudgets("admin", "b")},
		"many names from one source": {func(i int) []budget { return strangerBudgets(fmt.Sprint(i), "a") }, 30 + 720, strangerBudgets("admin", "b")},
		"one name from many sources": {func(i int) []budget { return strangerBudgets("admin", fmt.Sprint(i)) }, 30 + 240, deviceBudgets("d")},
	} {
		throttle, start, allowed := guessThrottle{fullAt: map[string]agora.Time{}}, agora.Time(1), 0
		for i := range 3601 {
			now := start.AddSeconds(i)
			if throttle.spend(c.guess(i), now) == nil {
				allowed++
			}
			if err := throttle.spend(c.spared, now); err != nil {
				t.Fatalf("%s: after %d s the real user gets: %v", name, i, err)
			}
			throttle.refund(c.spared)
			throttle.forget(now)
		}
		if throttle.forget(start.Add(time.Hour + 8*time.Minute)); allowed != c.want || len(throttle.fullAt) != 0 {
			t.Errorf("%s: %d guesses, want %d; %d entries are left", name, allowed, c.want, len(throttle.fullAt))
		}
	}
}
