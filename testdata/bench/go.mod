module github.com/agora/agora/testdata/bench

go 1.26.0

require (
	github.com/a2aproject/a2a-go/v2 v2.7.0
	github.com/go-json-experiment/json v1.27.2
	golang.org/x/sync v0.22.0
)

require github.com/google/uuid v1.6.0 // indirect
