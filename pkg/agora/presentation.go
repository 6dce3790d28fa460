package agora

// The presentation modes, which say who shows an answer in the chat that asked for it.
const (
	// PresentAtDestination has the node that did the work post the answer.
	PresentAtDestination = "destination_bot"
	// PresentAtSource leaves that to the agent that sent the work.
	PresentAtSource = "source_bot"
	PresentNowhere  = "silent"
)

// ChatOrigin is the metadata of a dispatch that was sent from a chat.
type ChatOrigin struct {
	SourceSessionID string             `json:"source_session_id,omitzero"`
	Target          PresentationTarget `json:"presentation_target"`
}

// PresentationTarget is where in a chat an answer belongs.
type PresentationTarget struct {
	Mode string `json:"mode"`
	ChatPlace
	SourceBotRef Optional `json:"source_bot_ref"`
}

// ChatPlace is a conversation, and perhaps a thread and a message in it.
type ChatPlace struct {
	Provider          string   `json:"provider"`
	ConversationRef   string   `json:"conversation_ref"`
	ThreadRef         Optional `json:"thread_ref"`
	ReplyToMessageRef Optional `json:"reply_to_message_ref"`
}

// ChatMessage is text for a bot to post.
type ChatMessage struct {
	ChatPlace
	BotRef Optional `json:"bot_ref"`
	Text   string   `json:"text"`
	// IdempotencyKey is the same on every try, so that the chat service can drop repeats.
	IdempotencyKey string `json:"idempotency_key"`
}

// ChatReceipt names the posts that a [ChatMessage] became.
type ChatReceipt struct {
	ProviderMessageRefs []string `json:"provider_message_refs"`
}
