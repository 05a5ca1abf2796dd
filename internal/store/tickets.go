package store

import (
	"encoding/base64"
	"time"

	"github.com/go-json-experiment/json"
)

// Ticket is a kind of state that a browser or client carries for Holdpoint in place of a row.
// Its holder can neither read nor change it, nor pass it off as another kind.
type Ticket[T any] struct {
	Name string

	// Lifetime is how long a ticket is good for. Zero is for good.
	Lifetime time.Duration
}

type ticketBody[T any] struct {
	Value   T     `json:"v"`
	Expires int64 `json:"e,omitzero"`
}

// Seal returns the value as text that is safe in a URL or a cookie.
func (t Ticket[T]) Seal(s *Store, value T) (string, error) {
	body := ticketBody[T]{Value: value}
	if t.Lifetime != 0 {
		body.Expires = time.Now().Add(t.Lifetime).Unix()
	}
	data, err := json.Marshal(body)
	return base64.RawURLEncoding.EncodeToString(s.box.Seal("ticket "+t.Name, data)), err
}

// Open returns the value in text from Seal, or nil when it is anything else or has expired.
func (t Ticket[T]) Open(s *Store, text string) *T {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	var body ticketBody[T]
	data, err := s.box.Open("ticket "+t.Name, sealed)
	if err != nil || json.Unmarshal(data, &body) != nil || body.Expires != 0 && time.Now().Unix() > body.Expires {
		return nil
	}
	return &body.Value
}
