package agora

import (
	"fmt"
	"strings"
	"unicode"
)

// TeamMember is who has a role in a task.
type TeamMember struct {
	Role            string `json:"role"`
	AgentID         string `json:"agentId"`
	MemberKind      string `json:"member_kind,omitzero"` // controller, citizen or craftsman
	ModelPreference string `json:"model_preference,omitzero"`
	// ParticipantID is set by the store, for every member but a craftsman.
	ParticipantID string `json:"participant_binding_id,omitzero"`
}

// Team is the members of a task. It never changes.
type Team struct {
	Members []TeamMember `json:"members"`
}

func (c *checker) team(t Team) {
	c.that(len(t.Members) >= 1 && len(t.Members) <= MaxTeamMembers, "team_override.members", "must list from 1 to %d members", MaxTeamMembers)
	for i, m := range t.Members[:min(len(t.Members), MaxTeamMembers)] {
		field := fmt.Sprintf("team_override.members.%d.", i)
		c.id(field+"role", m.Role)
		c.id(field+"agentId", m.AgentID)
		emptyOrOneOf(c, field+"member_kind", m.MemberKind, "controller", "citizen", "craftsman")
		c.optionalID(field+"model_preference", m.ModelPreference)
	}
}

// Participant is a member of a task's team who can have an agent session.
type Participant struct {
	ID              string   `json:"id"`
	TaskID          string   `json:"task_id"`
	AgentRef        string   `json:"agent_ref"`
	RuntimeProvider Optional `json:"runtime_provider"`
	TaskRole        string   `json:"task_role"`
	Source          string   `json:"source"`
	// JoinStatus is pending until it has a session, then joined, and left once that is closed.
	JoinStatus string `json:"join_status"`
	CreatedAt  Time   `json:"created_at"`
	JoinedAt   Time   `json:"joined_at"`
	LeftAt     Time   `json:"left_at"`
}

// BoundSession is an agent session, as the caller who binds it describes it.
type BoundSession struct {
	RuntimeProvider   string `json:"runtime_provider"`
	RuntimeSessionRef string `json:"runtime_session_ref"`
	// RuntimeActorRef is the target that has the session.
	RuntimeActorRef        Optional `json:"runtime_actor_ref"`
	ContinuityRef          Optional `json:"continuity_ref"`
	PresenceState          string   `json:"presence_state,omitzero"` // active (the default), idle or closed
	BindingReason          string   `json:"binding_reason"`
	DesiredRuntimePresence Optional `json:"desired_runtime_presence"` // attached or detached
	LastSeenAt             Time     `json:"last_seen_at"`
}

// SessionBinding is the one session of a participant.
type SessionBinding struct {
	ID            string `json:"id"`
	ParticipantID string `json:"participant_binding_id"`
	BoundSession
	CreatedAt Time `json:"created_at"`
	UpdatedAt Time `json:"updated_at"`
	ClosedAt  Time `json:"closed_at"`
}

// SessionBindParams sets a participant's session. A client may bind only a session
// that its own dispatches started, and a node only that of a dispatch which it ran
// for the participant.
type SessionBindParams struct {
	TaskID        string `json:"-" path:"id"`
	ParticipantID string `json:"-" path:"participant"`
	BoundSession
}

// Validate reports the first bad field.
func (p SessionBindParams) Validate() error {
	var c checker
	c.id("id", p.TaskID)
	c.id("participant", p.ParticipantID)
	oneOf(&c, "runtime_provider", p.RuntimeProvider, "dsh", "openclaw", "cc-connect", "acpx", "tmux")
	c.id("runtime_session_ref", p.RuntimeSessionRef)
	// Each of these is a prefix and an id or two.
	c.length("runtime_actor_ref", string(p.RuntimeActorRef), 2*MaxKeyChars)
	c.that(!strings.ContainsFunc(string(p.RuntimeActorRef), unicode.IsControl), "runtime_actor_ref", "must be printable text")
	c.length("continuity_ref", string(p.ContinuityRef), 2*MaxKeyChars)
	emptyOrOneOf(&c, "presence_state", p.PresenceState, "active", "idle", "closed")
	c.optionalID("binding_reason", p.BindingReason)
	emptyOrOneOf(&c, "desired_runtime_presence", p.DesiredRuntimePresence, "attached", "detached")
	return c.err
}
