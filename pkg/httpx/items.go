package httpx

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// checkItems refuses JSON past [agora.MaxBodyItems] before anything is built from it.
func checkItems(body []byte) error {
	if hasMoreItems(body, agora.MaxBodyItems) {
		return &agora.Error{Code: agora.ErrTooLarge, Field: "body", Message: "body has more than " + strconv.Itoa(agora.MaxBodyItems) + " items in its arrays"}
	}
	return nil
}

// hasMoreItems counts up to the first mistake in the JSON, which is its decoder's to report.
func hasMoreItems(body []byte, limit int) bool {
	// Each item follows a comma or a bracket, so nearly all bodies need no parsing.
	if len(body) <= limit || bytes.Count(body, []byte(","))+bytes.Count(body, []byte("[")) <= limit {
		return false
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for items := 0; items <= limit; {
		within, _ := tokens.StackIndex(tokens.StackDepth())
		token, err := tokens.ReadToken()
		if err != nil {
			return false
		}
		if within == jsontext.KindBeginArray && token.Kind() != jsontext.KindEndArray {
			items++
		}
	}
	return true
}
