package hub

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// budget allows a burst of wrong passwords, and then one each period.
type budget struct {
	key    string
	burst  int
	period time.Duration
}

// strangerBudgets count names that no user has too. One source gets a name's
// guesses more slowly than the name regains them, so it delays only itself.
func strangerBudgets(username, source string) []budget {
	return []budget{
		{"pair " + source + " " + username, 5, time.Minute},
		{"source " + source, 30, 5 * time.Second},
		{"name " + username, 30, 15 * time.Second},
	}
}

func deviceBudgets(device string) []budget { return []budget{{"device " + device, 5, time.Minute}} }

// device returns a mark that shows its bearer once knew u's present password.
func (u user) device(id string) string {
	mac := hmac.New(sha256.New, []byte(u.password))
	mac.Write([]byte(id))
	return id + "." + hex.EncodeToString(mac.Sum(nil))
}

func (u user) knows(device string) bool {
	id, _, _ := strings.Cut(device, ".")
	return hmac.Equal([]byte(device), []byte(u.device(id))) && u.password != ""
}

// guessThrottle keeps one server's budgets. An entry lasts minutes and takes a
// slow hash to make, which bounds their number.
type guessThrottle struct {
	mu     sync.Mutex
	fullAt map[string]agora.Time
}

// spend takes one guess from each budget, or from none. A refusal costs nothing,
// so it never lengthens the wait.
func (t *guessThrottle) spend(budgets []budget, now agora.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var wait time.Duration
	for _, b := range budgets {
		wait = max(wait, max(t.fullAt[b.key], now).Sub(now)-time.Duration(b.burst-1)*b.period)
	}
	if wait > 0 {
		return agora.Errorf(agora.ErrOverloaded, "there were too many wrong passwords; try again in %s", wait.Truncate(time.Second)+time.Second)
	}
	for _, b := range budgets {
		t.fullAt[b.key] = max(t.fullAt[b.key], now).Add(b.period)
	}
	return nil
}

func (t *guessThrottle) refund(budgets []budget) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, b := range budgets {
		t.fullAt[b.key] = t.fullAt[b.key].Add(-b.period)
	}
}

// forget drops the budgets that are full again.
func (t *guessThrottle) forget(now agora.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.fullAt, func(_ string, at agora.Time) bool { return at <= now })
}
