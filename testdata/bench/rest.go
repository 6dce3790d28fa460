package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

var restClient = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: loadClients}}

// rest calls Agora's REST API. It returns the time from sending the request to
// the last byte of the answer, so that decoding does not water down a ratio.
func (s *server) rest(ctx context.Context, token, method, path, body string, reply any) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	sent := time.Now()
	response, err := restClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	took := time.Since(sent)
	if response.StatusCode/100 != 2 {
		return 0, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, data)
	}
	return took, agora.DecodeJSON(data, reply)
}
