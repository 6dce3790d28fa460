package gcfloor

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func TestPercent(t *testing.T) {
	for name, c := range map[string]struct {
		retained uint64
		gap      time.Duration
		want     int
	}{
		"BusyAndSmall": {8 << 20, time.Millisecond, 400},
		"BusyAndEmpty": {0, time.Millisecond, 800},
		"BusyAndLarge": {1 << 30, time.Millisecond, 100},
		"Idle":         {8 << 20, time.Minute, 100},
	} {
		if got := percent(c.retained, c.gap); got != c.want {
			t.Errorf("%s: percent = %d, want %d", name, got, c.want)
		}
	}
}

func TestKeepMakesRoomWhenCollectionsAreFrequent(t *testing.T) {
	t.Setenv("GOGC", "")
	debug.SetGCPercent(defaultPercent)
	Keep()
	setting := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		runtime.GC()
		if metrics.Read(setting); setting[0].Value.Uint64() > defaultPercent {
			return
		}
	}
	t.Error("GOGC was never raised")
}
