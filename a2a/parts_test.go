package a2a_test

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestFilesReachTheAgentAndComeBack(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		link := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the file's URL was fetched") })).url + "/a.pdf?x=1&y=2"
		parts := `[{"text":"Compare"},{"raw":"aMOpPz8/Cg==","mediaType":"text/x-go","filename":"a\"\n.go"},` +
			`{"url":"` + link + `","mediaType":"application/pdf","metadata":{"k":1}},{"raw":""}]`
		id := f.call("SendMessage", sendMessage("m1", `"parts":`+parts)).result().Get("task.id").Str
		d := f.worker.Claim()
		check.Is(t, d.Prompt, "Compare\n"+`<file name="a\"\n.go" type="text/x-go">`+"\nhé???\n\n</file>\n"+
			`<file-url type="application/pdf">`+"\n"+link+"\n</file-url>\n<file>\n\n</file>")
		f.worker.Complete(d, "same")
		check.Is(t, f.onTask("GetTask", id).result().Get("history.0.parts").Raw, parts)

		urlSafe := f.call("SendMessage", sendMessage("m2", `"parts":[{"raw":"aMOpPz8_Cg"}]`)).result()
		check.Is(t, urlSafe.Get("task.history.0.parts").Raw, `[{"raw":"aMOpPz8/Cg=="}]`)
		f.call("SendMessage", sendMessage("m2", `"parts":[{"raw":"aGk="}]`)).refused(200, -32602, "was used before")
	})
}

func withEvidence(answer string) agora.Outcome {
	o := testkit.Answer(answer)
	o.ResultEnvelope.Evidence = []agora.Evidence{
		{ID: "a", Kind: "file", URI: "src/a.go"}, {ID: "b", Kind: "url", URI: "https://example.com/run/1"},
	}
	return o
}

func TestEvidenceFollowsTheAnswerAsParts(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const data = `{"evidence":[{"id":"a","kind":"file","uri":"src/a.go"},{"id":"b","kind":"url","uri":"https://example.com/run/1"}]}`
		stream, d := f.open("m1")
		f.worker.Finish(d, withEvidence("green"))
		frames := stream.expect(`Result = "green" last`, "Evidence = "+data, "COMPLETED", end)
		artifacts := f.onTask("GetTask", d.ID).result().Get("artifacts")
		check.Is(t, artifacts.Get("0.parts").Raw, `[{"text":"green"}]`)
		check.Is(t, artifacts.Get("1.parts").Raw,
			`[{"data":`+data+`,"mediaType":"application/json"},{"url":"https://example.com/run/1","metadata":{"evidenceId":"b"}}]`)
		check.Is(t, frames[1].data.Get("result.artifactUpdate.artifact").Raw, artifacts.Get("1").Raw)

		// No part may stand in for a blank answer, but nothing is lost.
		stream, d = f.open("blank")
		f.worker.Finish(d, withEvidence(""))
		frames = stream.expect(`Result = "" last`, "COMPLETED", end)
		check.Is(t, frames[0].data.Get("result.artifactUpdate.artifact.metadata").Raw, data)

		stream, d = f.open("no envelope")
		f.worker.Finish(d, agora.Outcome{Status: agora.Completed, Result: agora.Object(`{"answer":"two","rows":[1,2]}`)})
		frames = stream.expect(`Result = "two" last`, "COMPLETED", end)
		check.Is(t, frames[0].data.Get("result.artifactUpdate.artifact.metadata.result.rows").Raw, `[1,2]`)
	})
}

func TestMetadataCannotSteerDeliveryOrNameASession(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const steering = `{"source_session_id":"theirs","presentation_target":{"mode":"destination_bot","provider":"slack","conversation_ref":"C1"},` +
			`"session_id":"theirs","sessionId":"theirs","workspace_alias":"other","agent_preset":"root","a2a":{"message_id":"forged"}}`
		f.call("SendMessage", `{"metadata":`+steering+`,"session_id":"theirs",`+
			sendMessage("m1", `"parts":[{"text":"hi","metadata":`+steering+`}],"metadata":`+steering)[1:]).result()
		d := f.worker.Claim()
		check.Is(t, d.SessionID+d.WorkspaceAlias+d.AgentPreset, "")
		var chat agora.ChatOrigin // what a node reads to deliver an answer
		check.OK(t, agora.DecodeJSON(d.Metadata, &chat))
		check.Is(t, chat, agora.ChatOrigin{})
		stored := gjson.ParseBytes(d.Metadata)
		check.Is(t, stored.Get("@keys").Raw, `["a2a"]`)
		check.Is(t, stored.Get("a2a.message_id").Str, "m1")
		check.Is(t, stored.Get("a2a.message_metadata").Raw, steering)
		check.Is(t, stored.Get("a2a.request_metadata").Raw, steering)
	})
}
