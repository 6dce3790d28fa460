package a2a_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func (p peer) resume(method, params, lastEventID string) reply {
	p.t.Helper()
	return p.do(http.MethodPost, rpc(method, params), "Last-Event-ID", lastEventID)
}

// anotherServer returns f's caller at a new A2A server.
func (f *fixture) anotherServer(store *testkit.Store) peer {
	return serve(f.t, handlerOn(f.t, store)).as(f.token)
}

// rest returns the ids and the data of the frames up to the stream's end.
func (r reply) rest() (ids, data []string) {
	r.t.Helper()
	ids, data = []string{}, []string{}
	for f, ok := r.next(); ok; f, ok = r.next() {
		ids, data = append(ids, f.id), append(data, f.data.Raw)
	}
	return ids, data
}

func TestEveryFrameIsAPlaceToResume(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		streams := []reply{f.call("SendStreamingMessage", send("m1"))}
		d := f.worker.Claim()
		byID := fmt.Sprintf(`{"id":%q}`, d.ID)
		join := func() { streams = append(streams, f.call("SubscribeToTask", byID)) }
		thought := agora.Event{Type: agora.EventThinking, Text: "hm"}
		join()
		f.worker.Report(d, thought, text("a"), text("b"), thought)
		join()
		f.worker.Restart()
		join()
		d = f.worker.Claim()
		f.worker.Report(d, text("c"), agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "half"}}, text("d"))
		join()
		f.worker.Report(d, thought, text("e"))
		f.worker.Finish(d, withEvidence("cde"))

		var ids, data [][]string
		for _, stream := range streams {
			i, d := stream.rest()
			ids, data = append(ids, i), append(data, d)
		}
		check.Is(t, fmt.Sprint(ids[2]), "[0@5-1 3@5-1 4@5-1 6 6.1 7 8 10 11 12 12.1 12.2 13]")

		// Neither the store nor the A2A server is the one that gave the ids.
		f.store.Stop()
		f.store.Start()
		other := f.anotherServer(f.store)
		for s := range streams {
			for i, id := range ids[s] {
				for method, params := range map[string]string{"SubscribeToTask": byID, "SendStreamingMessage": send("m1")} {
					gotIDs, gotData := other.resume(method, params, id).rest()
					check.Is(t, gotIDs, ids[s][i+1:])
					check.Is(t, gotData, data[s][i+1:])
				}
			}
		}
		check.Is(t, len(f.dispatches()), 1)
	})
}

func TestResumeGoesOnLiveAtAnotherReplica(t *testing.T) {
	t.Parallel()
	f := setup(t, testkit.StartStore(t, testkit.OnPostgres(t)))
	other := f.anotherServer(f.store.Replica())
	stream, d := f.open("m1")
	f.worker.Report(d, text("a"))
	last := stream.expect(`StreamText = "a"`)[0].id
	stream.hangUp()

	stream = other.resume("SubscribeToTask", fmt.Sprintf(`{"id":%q}`, d.ID), last)
	f.worker.Report(d, text("b"))
	stream.expect(`StreamText += "b"`)
	f.worker.Complete(d, "ab")
	stream.expect(`Result = "ab" last`, "COMPLETED", end)
}

func TestBadLastEventIDIsRefused(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		_, d := f.open("m1")
		f.worker.Report(d, text("a"))
		f.worker.Complete(d, "a")
		byID := fmt.Sprintf(`{"id":%q}`, d.ID)
		for _, id := range []string{"abc", "-1", "01", "1.0", "2@1-1", "1.1@2-1", "99999999999999999999"} {
			f.resume("SubscribeToTask", byID, id).refused(200, -32602, "is not the id of a frame")
			f.resume("SendStreamingMessage", send("new"), id).refused(200, -32602, "Last-Event-ID")
		}
		check.Is(t, len(f.dispatches()), 1)
		for _, id := range []string{"4", "1.1", "2.2", "3.1", "0@4-1", "0@2-2"} {
			f.resume("SubscribeToTask", byID, id).refused(200, -32602, "is not in the stream of task "+d.ID)
			f.resume("SendStreamingMessage", send("m1"), id).refused(200, -32602, "is not in the stream")
		}
		f.as(f.store.ClientToken("beta")).resume("SubscribeToTask", byID, "1").refused(200, -32001, "no task")
	})
}
