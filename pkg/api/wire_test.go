package api_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

var update = flag.Bool("update", false, "rewrite the answers in the transcript")

var (
	uuids   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	times   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`)
	varying = regexp.MustCompile(`("(?:core_)?version": ?")[^"]*|(and wait )\w+`)
)

// TestWorker06 replays the requests of a dsh-agora 0.6 plugin. Each file of the
// transcript is named for a caller and a request, and holds the request's body
// on one line and then the answer. Ids are numbered in order of appearance.
func TestWorker06(t *testing.T) {
	const path = "testdata/worker-0.6.txtar"
	transcript, err := txtar.ParseFile(path)
	check.OK(t, err)
	s := testkit.StartStore(t)
	tokens := map[string]string{"anyone": "", "manager": s.AdminToken, "worker": s.NodeToken("node-a")}
	names := map[string]string{}
	var toReal []string
	for i, step := range transcript.Files {
		caller, request, _ := strings.Cut(step.Name, " ")
		body, want, _ := strings.Cut(string(step.Data), "\n")
		actual := strings.NewReplacer(toReal...)
		r := do(t, s, tokens[caller], actual.Replace(request), actual.Replace(body), "Content-Type", "application/json", "Accept", "application/json")

		var pretty bytes.Buffer
		if err := json.Indent(&pretty, r.body, "", "  "); err != nil {
			t.Fatalf("%s: %v in %s", step.Name, err, r.body)
		}
		got := uuids.ReplaceAllStringFunc(pretty.String(), func(id string) string {
			if names[id] == "" {
				names[id] = fmt.Sprintf("ID%02d", len(names)+1)
				toReal = append(toReal, names[id], id)
			}
			return names[id]
		})
		got = fmt.Sprintf("%d %s\n", r.status, varying.ReplaceAllString(times.ReplaceAllString(got, "TIME"), "$1$2*"))
		if diff := cmp.Diff(want, got); diff != "" && !*update {
			t.Fatalf("%s (-want +got):\n%s", step.Name, diff)
		}
		transcript.Files[i].Data = []byte(body + "\n" + got)
	}
	if *update {
		check.OK(t, os.WriteFile(path, txtar.Format(transcript), 0o644))
	}
}
