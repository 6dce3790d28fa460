package node

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"weak"
)

func TestAnIdleCrewHoldsNoFinishedWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrew()
		defer c.dismiss()
		var tasks sync.WaitGroup
		for _, member := range []string{"new", "reused"} {
			prompt := new([1 << 10]byte)
			held := weak.Make(prompt)
			c.run(&tasks, func() { prompt[0]++ })
			synctest.Wait()
			runtime.GC()
			if held.Value() != nil {
				t.Errorf("a %s member still holds its last task", member)
			}
		}
	})
}
