package main

import (
	"context"
	"fmt"
	"time"
)

const manyClients = 64

// besideSDKs is Agora in one trial, then both SDKs in another.
func (c *contenders) besideSDKs(agora contender, ours, theirs trial) []entrant {
	return []entrant{agora.in(ours, "completed"), c.jsSDK(nodeForSpeed).in(theirs), c.goSDK().in(theirs)}
}

// sending is a trial in which many clients repeat a request.
func (c *contenders) sending(do request) trial {
	return func(ctx context.Context, s *server) (sample, int, error) {
		return timeLoad(ctx, s, do, manyClients, c.runTime)
	}
}

// streaming is a trial in which clients stream tasks of so many chunks.
func (c *contenders) streaming(clients, chunks int) trial {
	return func(ctx context.Context, s *server) (sample, int, error) {
		load := streamLoad{chunks: chunks}
		figures, tasks, err := timeLoad(ctx, s, load.send, clients, c.runTime)
		figures.note = fmt.Sprintf("%.1f frames for %d chunks", float64(load.textFrames.Load())/float64(tasks), chunks)
		return figures, tasks, err
	}
}

func (c *contenders) sendRow() row {
	try := c.sending(blockingSend)
	return row{
		name: "send", work: "A2A blocking send, 64 clients", target: "2 times, with a lower p99",
		entrants: c.besideSDKs(c.shipped("send"), try, try),
		judge: func(ours sample, peers []sample) verdict {
			v := timesTheRate(2)(ours, peers)
			theirs := peers[v.peer]
			v.ours += fmt.Sprintf(", p99 %.1f ms", ms(ours.p99))
			v.theirs += fmt.Sprintf(", p99 %.1f ms", ms(theirs.p99))
			v.met = v.met && ours.p99 < theirs.p99
			return v
		},
	}
}

// streamsAtTimes is [timesTheRate] with a decimal, since a peer may not finish one stream in a second.
func streamsAtTimes(times float64) func(sample, []sample) verdict {
	return func(ours sample, peers []sample) verdict {
		v := timesTheRate(times)(ours, peers)
		v.ours, v.theirs = fmt.Sprintf("%.1f tasks/s", ours.rate), fmt.Sprintf("%.2f tasks/s", peers[v.peer].rate)
		return v
	}
}

func (c *contenders) streamsRow() row {
	try := c.streaming(manyClients, 200)
	return row{
		name: "streams", work: "A2A streams, 64 clients, 200 chunks each", target: "10 times",
		entrants: c.besideSDKs(c.scripted("streams"), try, try), judge: streamsAtTimes(10),
	}
}

func (c *contenders) longStreamRow() row {
	try := c.streaming(1, 2000)
	return row{
		name: "long-stream", work: "A2A stream, one client, 2,000 chunks",
		target:   "50 times; a chunk of 20,000 within 1.3 times the cost of one of 200",
		entrants: c.besideSDKs(c.scripted("long-stream"), c.withChunkCost(try), try),
		judge: func(ours sample, peers []sample) verdict {
			v := streamsAtTimes(50)(ours, peers)
			v.ratio += fmt.Sprintf("; chunk cost %.2f", ours.value)
			v.met = v.met && ours.value <= 1.3
			return v
		},
	}
}

// withChunkCost follows a trial with streams of 200 and of 20,000 chunks. The
// value is how a chunk's cost grows, in time or in CPU time, whichever is worse.
func (c *contenders) withChunkCost(first trial) trial {
	return func(ctx context.Context, s *server) (sample, int, error) {
		figures, tasks, err := first(ctx, s)
		if err != nil {
			return sample{}, 0, err
		}
		var took, cpu [2]time.Duration
		for i, chunks := range []int{200, 20_000} {
			load := streamLoad{chunks: chunks}
			timed, more, err := timeLoad(ctx, s, load.send, 1, c.runTime/2)
			if err != nil {
				return sample{}, 0, fmt.Errorf("%d chunks: %w", chunks, err)
			}
			tasks += more
			took[i], cpu[i] = timed.p50/time.Duration(chunks), timed.cpu/time.Duration(chunks)
			figures.note += fmt.Sprintf("; a chunk of %d takes %s, and %s of CPU", chunks, took[i], cpu[i])
		}
		figures.value = max(took[1].Seconds()/took[0].Seconds(), cpu[1].Seconds()/cpu[0].Seconds())
		return figures, tasks, nil
	}
}

func (c *contenders) mcpRow() row {
	overA2A := c.shipped("mcp-a2a").in(c.sending(blockingSend), "completed")
	overA2A.name = "Agora's A2A send"
	return row{
		name: "mcp", work: "MCP `dispatch` with a wait, 64 clients", target: "0.7 times",
		entrants: []entrant{c.shipped("mcp").in(c.sending(mcpDispatch), "completed"), overA2A},
		judge:    timesTheRate(0.7),
	}
}
