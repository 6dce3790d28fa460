package acp

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestACallKeepsOnlyWhatItCounts(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	cs, before := calls{open: map[string]*call{}, closed: map[string]bool{}}, heap()
	const count = 12
	for i := range 2 * count {
		cs.lookUp(gjson.Parse(fmt.Sprintf(`{"toolCallId":"%02d","name":"n","title":"t","status":"s","rawInput":[1],"other":"%s"}`, i%count, strings.Repeat("x", 1<<18))))
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("calls that count %d bytes hold %d", cs.bytes, grown)
	}
	for _, c := range cs.open {
		cs.close(c)
	}
	if want := count * (closedCallBytes + 2); cs.bytes != want {
		t.Errorf("closed calls count %d bytes, want %d", cs.bytes, want)
	}
}
