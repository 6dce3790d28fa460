package tasks_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func BenchmarkCancel(b *testing.B) {
	b.Run("SQLite", func(b *testing.B) { benchmarkCancel(b, false) })
	b.Run("PostgreSQL", func(b *testing.B) { benchmarkCancel(b, true) })
}

func benchmarkCancel(b *testing.B, onPostgres bool) {
	const senders = 20
	for _, subtasks := range []int{400, 4000} {
		b.Run(fmt.Sprint(subtasks), func(b *testing.B) {
			var options []func(*config.Server)
			if onPostgres {
				options = append(options, testkit.OnPostgres(b))
			}
			ctx, s := b.Context(), testkit.StartStore(b, options...)
			s.Worker("n")
			admin := s.Admin()
			for b.Loop() {
				b.StopTimer()
				task := check.Must(admin.TaskCreate(ctx, agora.TaskCreateParams{Title: "t"}))
				var sending sync.WaitGroup
				for range senders {
					sending.Go(func() {
						for range subtasks / senders {
							check.Must(admin.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", TaskID: agora.Optional(task.ID)}}))
						}
					})
				}
				sending.Wait()
				b.StartTimer()
				check.Must(admin.TaskCancel(ctx, agora.TaskChangeParams{ID: task.ID}))
			}
		})
	}
}
