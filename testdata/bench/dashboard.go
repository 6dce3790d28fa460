package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
)

const (
	dashboardHistory = 100_000
	transcriptEvents = 50_000
	lastWords        = "Nothing more is left to do."
)

func runDashboard(ctx context.Context, s settings, program, scratch string) error {
	d := map[string]*dialect{"sqlite": sqliteDialect, "postgres": postgresDialect}[cmp.Or(s.database, "sqlite")]
	if d == nil {
		return errors.New("-db must be sqlite or postgres")
	}
	var sites [2]*site
	for i, size := range []int{seedSize, dashboardHistory} {
		fmt.Fprintf(os.Stderr, "loading %d dispatches\n", size)
		sites[i] = &site{dialect: d, program: program}
		defer sites[i].close()
		if err := errors.Join(sites[i].open(ctx, scratch, size), sites[i].exec(ctx, d.analyze)); err != nil {
			return err
		}
	}
	short, long := sites[0], sites[1]
	transcript, err := long.writeTranscript(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %s.\n", machine(), d.kind)
	if err := timePages(ctx, long, transcript, s.runs); err != nil {
		return err
	}

	var columns [3][]time.Duration
	for i, site := range []*site{short, long, long} {
		if i == 2 {
			fmt.Fprintf(os.Stderr, "queueing %d more\n", dashboardHistory)
			if err := long.enqueue(ctx, dashboardHistory); err != nil {
				return err
			}
		}
		if columns[i], err = site.timeRequests(ctx); err != nil {
			return err
		}
	}
	fmt.Printf("\n| Request, median ms | %d finished | %d finished | and %[2]d pending |\n|---|--:|--:|--:|\n", seedSize, dashboardHistory)
	for i, r := range dashboardRequests {
		fmt.Printf("| %s | %.1f | %.1f | %.1f |\n", r.name, inMS(columns[0][i]), inMS(columns[1][i]), inMS(columns[2][i]))
	}
	return nil
}

func inMS(d time.Duration) float64 { return d.Seconds() * 1000 }

const listPage = "/api/runtime-dispatches?brief=true&limit=50"

var dashboardRequests = []struct{ name, path string }{
	{"List", listPage},
	{"List of pending", listPage + "&status=pending"},
	{"List of failed", listPage + "&status=failed"},
	{"List of completed", listPage + "&status=completed"},
	{"Search for a common word", listPage + "&q=nightly"},
	{"Search for what is not there, one request", listPage + "&q=" + url.QueryEscape("没有")},
	{"Overview", "/api/overview"},
	{"Stats", "/api/stats"},
}

func (s *site) timeRequests(ctx context.Context) (medians []time.Duration, err error) {
	for _, r := range dashboardRequests {
		took := make([]time.Duration, 21)
		for i := range took {
			if took[i], err = s.get(ctx, "admin", r.path, new(agora.Object)); err != nil {
				return nil, err
			}
		}
		slices.Sort(took)
		medians = append(medians, percentile(took, 50))
	}
	return medians, nil
}

// writeTranscript runs a dispatch whose agent thinks, calls tools and streams
// Markdown, and returns its id.
func (s *site) writeTranscript(ctx context.Context) (string, error) {
	if _, err := s.create(ctx, "a", timedNode); err != nil {
		return "", err
	}
	d, _, err := s.claim(ctx, timedNode)
	const batch = 100
	for offset := 0; offset < transcriptEvents && err == nil; offset += batch {
		report := agora.Report{Offset: int64(offset)}
		for i := range batch {
			report.Events = append(report.Events, transcriptEvent(offset+i))
		}
		_, err = s.post(ctx, "admin", nodePath(d.NodeID, "dispatches", d.ID, "events"), agora.DispatchReportParams{Fence: d.Fence(), Report: report}, new(agora.Object))
	}
	if err != nil {
		return "", err
	}
	outcome := agora.Outcome{Status: agora.Completed, ResultEnvelope: &agora.Envelope{Schema: agora.EnvelopeSchema, Answer: "Done."}}
	_, err = s.post(ctx, "admin", nodePath(d.NodeID, "dispatches", d.ID, "complete"), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: outcome}, &d)
	return d.ID, err
}

func transcriptEvent(n int) agora.Event {
	const eventsPerStep = 20
	e := agora.Event{Type: agora.EventText, Turn: 1, Step: 1 + n/eventsPerStep}
	switch i := n % eventsPerStep; {
	case n == transcriptEvents-1:
		e.Text = "\n\n" + lastWords
	case i == 0:
		e.Type, e.Text = agora.EventThinking, prose(200)
	case i == 1:
		e.Type, e.Tool, e.CallID, e.Text = agora.EventToolCall, "bash", fmt.Sprint(e.Step), `{"command":"go test ./..."}`
	case i == 2:
		e.Type, e.Tool, e.CallID, e.Text = agora.EventToolResult, "bash", fmt.Sprint(e.Step), prose(500)
	case i%6 == 0:
		e.Text = "\n\n- the `build` step is **slow**\n\n"
	default:
		e.Text = "and then some more words "
	}
	return e
}
