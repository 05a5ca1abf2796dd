// Package openapi serves each operation of a Swagger 2.0 or OpenAPI 3 document as a tool.
//
// It reads nothing but the document's own text: a reference to another file or URL is never followed.
// An operation that cannot be served is flagged, and the others work.
package openapi

import (
	"errors"
	"fmt"

	"github.com/holdpoint/holdpoint/internal/source/httpcall"
)

// Spec is an API and the document that describes it.
type Spec struct {
	// File names the document in a configuration file. The command line reads it into Document; the server never opens it.
	File string `json:"file,omitempty"`

	// Document is the text of the document, JSON or YAML.
	Document string `json:"document,omitempty"`

	// URL is where the API is served, base path included. It replaces the document's servers.
	URL string `json:"url,omitempty"`

	// Headers go with every request. A parameter of the same name is no longer an argument.
	Headers    map[string]string    `json:"headers,omitempty" secret:"true"`
	Credential *httpcall.Credential `json:"credential,omitempty"`

	// Timeout is how long a call may take, such as "30s". The default is one minute.
	Timeout string `json:"timeout,omitempty"`
}

// Validate reports the first thing wrong with the spec.
func (s *Spec) Validate() error {
	if s.Document == "" {
		return errors.New("document: is missing; holdpoint apply fills it in from file")
	}
	if err := httpcall.CheckAddress(s.URL); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	return httpcall.Settings{Headers: s.Headers, Credential: s.Credential, Timeout: s.Timeout}.Validate()
}

// URLs returns every address that the source calls.
func (s *Spec) URLs() []string {
	return append([]string{s.URL}, s.Credential.URLs()...)
}
