package mcp

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent []string
		began := time.Now()
		p := newPacer(func(message string) { sent = append(sent, fmt.Sprint(time.Since(began), " ", message)) })
		for _, message := range []string{"first", "overtaken", "latest"} {
			p.tell(message)
		}
		time.Sleep(time.Second)
		p.tell("latest")
		time.Sleep(10 * time.Second)
		p.tell("new")
		p.tell("too late")
		p.stop()
		time.Sleep(time.Minute)
		if want := []string{"0s first", "250ms latest", "10.25s latest", "11s new"}; !slices.Equal(sent, want) {
			t.Errorf("sent %q, want %q", sent, want)
		}
	})
}
