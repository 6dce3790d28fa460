package client

import "testing"

// Whatever a feed holds, the events taken from it have no gap, and the cursor is the last of them.
func FuzzFrame(f *testing.F) {
	for _, seed := range []string{"id: 1\ndata: {\"seq\":1}\r\ndata:{\"seq\":2}", "data: {\"seq\":2}", "data: {\"seq\":1", ": keep-alive"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		var read feed
		_ = read.take(frame)
		for i, e := range read.batch {
			if e.Seq != int64(i+1) {
				t.Fatalf("event %d has the number %d", i+1, e.Seq)
			}
		}
		if read.params.After != int64(len(read.batch)) {
			t.Fatalf("the cursor is %d after %d events", read.params.After, len(read.batch))
		}
	})
}
