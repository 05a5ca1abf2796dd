package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/netguard"
)

const (
	maxDocument = 32 << 20
	maxRefChain = 32
)

// document is a parsed description of an API, of either generation.
type document struct {
	root    *node
	swagger bool
}

func readDocument(text string) (*document, error) {
	if len(text) > maxDocument {
		return nil, fmt.Errorf("is over %d MiB", maxDocument>>20)
	}
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	doc := &document{root: root, swagger: strings.HasPrefix(root.get("swagger").str(), "2")}
	if !doc.swagger && !strings.HasPrefix(root.get("openapi").str(), "3") {
		return nil, errors.New("is not Swagger 2.0 or OpenAPI 3: it has no swagger or openapi field with such a version")
	}
	if !root.get("paths").is('{') {
		return nil, errors.New("has no paths")
	}
	return doc, nil
}

// lookup finds what a reference points at, within the document.
func (d *document) lookup(ref string) (*node, error) {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil, fmt.Errorf("the reference %q leaves the document; bundle the document into one file", ref)
	}
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	n := d.root
	for key := range jsontext.Pointer("/" + pointer).Tokens() {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.list()) {
			n = n.items[i]
		} else if n = n.get(key); n == nil {
			return nil, fmt.Errorf("the reference %q points at nothing", ref)
		}
	}
	return n, nil
}

// deref follows references until it reaches a value.
func (d *document) deref(n *node) (*node, error) {
	for range maxRefChain {
		ref := n.get("$ref")
		if !ref.is('"') {
			return n, nil
		}
		var err error
		if n, err = d.lookup(ref.text); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("a reference points at itself")
}

// serverURL returns the first absolute address that the document gives, or nothing.
func (d *document) serverURL() string {
	if host := d.root.get("host").str(); d.swagger && host != "" {
		scheme := "https://"
		if schemes := d.root.get("schemes").strs(); slices.Contains(schemes, "http") && !slices.Contains(schemes, "https") {
			scheme = "http://"
		}
		return scheme + host + d.root.get("basePath").str()
	}
	for _, server := range d.root.get("servers").list() {
		address := server.get("url").str()
		for name, variable := range server.get("variables").members() {
			address = strings.Replace(address, "{"+name+"}", variable.get("default").str(), 1)
		}
		if netguard.CheckURL(address) == nil {
			return address
		}
	}
	return ""
}

// apiKey returns the place of the first API key that the document declares.
func (d *document) apiKey() (in, name string) {
	for _, schemes := range []*node{d.root.get("components").get("securitySchemes"), d.root.get("securityDefinitions")} {
		for _, scheme := range schemes.members() {
			if scheme.get("type").str() == "apiKey" {
				return scheme.get("in").str(), scheme.get("name").str()
			}
		}
	}
	return "", ""
}
