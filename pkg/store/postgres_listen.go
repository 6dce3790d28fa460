package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/agora/agora/pkg/agora"
)

// A notification only says what to read again, so losing one costs time and nothing else.

// maxPayload is under PostgreSQL's limit of 8000 bytes.
const maxPayload = 7900

// payloads lists the topics after the sender's mark: in one payload, unless they do not fit.
func (e *postgresEngine) payloads(news []publication) []string {
	var payloads []string
	payload := []byte(e.sender)
	seen := make(map[string]bool, len(news))
	for _, p := range news {
		if seen[p.topic] {
			continue
		}
		seen[p.topic] = true
		if len(payload)+len(p.topic) >= maxPayload {
			payloads, payload = append(payloads, string(payload)), payload[:len(e.sender)]
		}
		payload = append(append(payload, '\n'), p.topic...)
	}
	return append(payloads, string(payload))
}

func (e *postgresEngine) receive(payload string) {
	sender, topics, _ := strings.Cut(payload, "\n")
	if sender == e.sender {
		return
	}
	var news []publication
	for topic := range strings.SplitSeq(topics, "\n") {
		news = append(news, publication{topic: topic})
	}
	e.watches.publish(news)
}

// rereadEvery bounds the delay from a notification that is lost on a live
// connection, as through a pooler that does not carry them.
var rereadEvery = 10 * time.Second

// listenLoop wakes this server's watches for other servers' commits. While it
// cannot listen it wakes them all on every try.
func (e *postgresEngine) listenLoop(ctx context.Context) {
	var backoff agora.Backoff
	for {
		if conn, err := pgx.ConnectConfig(ctx, e.config); err == nil {
			if e.listen(ctx, conn) {
				backoff = agora.Backoff{}
			}
			hangUp(conn)
		}
		if backoff.Sleep(ctx) != nil {
			return
		}
		e.watches.wakeAll()
	}
}

// listen returns when the connection fails, and reports whether it lasted a while.
func (e *postgresEngine) listen(ctx context.Context, conn *pgx.Conn) (lasted bool) {
	for ; e.checkIn(ctx, conn) == nil; lasted = true {
		e.watches.wakeAll()
		period, cancel := context.WithTimeout(ctx, rereadEvery)
		for {
			notification, err := conn.WaitForNotification(period)
			if err != nil {
				break
			}
			e.receive(notification.Payload)
		}
		cancel()
		if conn.IsClosed() {
			break
		}
	}
	return lasted
}

// checkIn subscribes, which is harmless to repeat, proves the connection and reads the clock.
func (e *postgresEngine) checkIn(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, roundTripLimit)
	defer cancel()
	if _, err := conn.Exec(ctx, `LISTEN `+e.channel); err != nil {
		return err
	}
	return e.readClock(conn.QueryRow(ctx, selectClock))
}
