package bridge

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

func TestACharacterThatIsCutBetweenDeltasStaysWhole(t *testing.T) {
	var got []string
	reply := replyStream{emit: func(e SessionEvent) { got = append(got, e.Text) }}
	reply.begin()
	for _, kind := range []string{"reasoning-delta", "text-delta"} {
		for _, piece := range []string{`\ud83d`, `\ude00!`} {
			reply.chunk("log", gjson.Parse(`{"type":"`+kind+`","text":"`+piece+`"}`))
		}
	}
	reply.end("😀! The rest.", nil)
	if want := []string{"😀!", "😀!", " The rest."}; !slices.Equal(got, want) {
		t.Errorf("events = %q, want %q", got, want)
	}
}
