//go:build unix

package agoraplugin_test

import "testing"

func (n *network) testWhoCreatedATaskOrARun(t *testing.T) {
	session := n.a.web.NewSession(t)
	useTool(t, session, object{"action": "create", "title": "by the tool", "priority": "high", "project_id": "credits"})
	n.a.post(t, "create", object{"title": "named", "creator": "member", "projectId": "credits"})
	n.a.post(t, "create", object{"title": "unnamed", "projectId": "credits"})
	chat := object{"actorId": "chatter", "provider": "discord", "conversationRef": "ops"}
	n.a.post(t, "command", object{"input": "create --project credits from a chat", "context": chat})
	picks(t, n.a.post(t, "tasks", object{"projectId": "credits"}), "#.[creator,priority]",
		`[["chatter","normal"],["dsh","normal"],["member","normal"],["`+session.ID+`","high"]]`)
	picks(t, n.a.post(t, "tasks", object{"projectId": "credits"}), "0.im_target.[provider,conversation_ref]", `["discord","ops"]`)

	started := n.a.post(t, "command", object{"input": "run --mode single --agents " + remote + " hi", "context": chat})
	picks(t, n.runIn(t, started.Get("text").Str), "metadata", `{"requested_by":"chatter"}`)
}
