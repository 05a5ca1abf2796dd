// Package openapi serves each operation of a Swagger 2.0 or OpenAPI 3 document as a tool.
//
// It reads nothing but the document's own text: a reference to another file or URL is never followed.
// An operation that cannot be served is flagged, and the others work.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/holdpoint/holdpoint/internal/source/httpcall"
)

// Spec is an API and the document that describes it.
type Spec struct {
	File string `json:"file,omitempty" doc:"The document's path, relative to the configuration file. The command line reads it; the server never opens it."`

	Document string `json:"document,omitempty" doc:"The text of the document, JSON or YAML, instead of file."`

	URL string `json:"url,omitempty" doc:"Where the API is served, base path included. It replaces the document's servers."`

	Headers    map[string]string    `json:"headers,omitempty" secret:"true" doc:"Sent with every request. A parameter of the same name is no longer an argument. The values are credentials."`
	Credential *httpcall.Credential `json:"credential,omitempty" doc:"How Holdpoint signs in to the API."`

	Timeout string `json:"timeout,omitempty" doc:"How long a call may take, such as 30s. The default is 1m."`
}

// Validate reports the first thing wrong with the spec. A fault in one operation is not one: it flags that tool.
func (s *Spec) Validate() error {
	_, _, err := s.resolve()
	return err
}

// URLs returns every address that the source calls.
func (s *Spec) URLs() []string {
	if s.URL != "" {
		return append([]string{s.URL}, s.Credential.URLs()...)
	}
	if _, resolved, err := s.resolve(); err == nil {
		return resolved.URLs()
	}
	return nil
}

func (s *Spec) settings() httpcall.Settings {
	return httpcall.Settings{Headers: s.Headers, Credential: s.Credential, Timeout: s.Timeout}
}

// resolve reads the document, and returns a copy of the spec with the gaps filled from it.
func (s *Spec) resolve() (*document, *Spec, error) {
	if s.Document == "" {
		return nil, nil, errors.New("document: is missing; holdpoint apply fills it in from file")
	}
	doc, err := readDocument(s.Document)
	if err != nil {
		return nil, nil, fmt.Errorf("document: %w", err)
	}

	resolved := *s
	if resolved.URL = cmp.Or(s.URL, doc.serverURL()); resolved.URL == "" {
		return nil, nil, errors.New("url: is needed, because the document names no absolute server address")
	}
	if err := httpcall.CheckAddress(resolved.URL); err != nil {
		return nil, nil, fmt.Errorf("url: %w", err)
	}
	if strings.ContainsAny(resolved.URL, "?#") {
		return nil, nil, errors.New("url: cannot have a query or a fragment")
	}
	if s.Credential != nil && s.Credential.APIKey != nil && s.Credential.APIKey.Name == "" {
		credential, key := *s.Credential, *s.Credential.APIKey
		key.In, key.Name = doc.apiKey()
		credential.APIKey, resolved.Credential = &key, &credential
	}
	return doc, &resolved, resolved.settings().Validate()
}
