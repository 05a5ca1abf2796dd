// Package reference is the page that describes the JSON API. It is made from the OpenAPI document
// that the API serves, so it cannot drift from it.
package reference

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
)

// Path is where the page is served.
const Path = "/api"

//go:embed reference.css
var files embed.FS

var stylesheet = ui.NewAsset(files, "reference.css")

// Mount adds the page. It reads the document at each request, so operations may still be added.
func Mount(router gin.IRoutes, site *ui.Site, doc *huma.OpenAPI) {
	site.Serve(router, stylesheet)
	router.GET(Path, site.SignedIn(), func(c *gin.Context) {
		site.Render(c, ui.Page{Title: "API reference", Assets: []*ui.Asset{stylesheet}}, page(doc, byTag(doc)))
	})
}

func byTag(doc *huma.OpenAPI) map[string][]*huma.Operation {
	tags := map[string][]*huma.Operation{}
	for _, path := range names(doc.Paths) {
		item := doc.Paths[path]
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil {
				tag := cmp.Or(cmp.Or(op.Tags...), "other")
				tags[tag] = append(tags[tag], op)
			}
		}
	}
	return tags
}

func names[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// credentials says what an operation accepts, such as "personal token (read) or session".
func credentials(op *huma.Operation) string {
	var accepted []string
	for _, choice := range op.Security {
		for _, scheme := range names(choice) {
			text := strings.ReplaceAll(scheme, "_", " ")
			if scopes := choice[scheme]; len(scopes) > 0 {
				text += " (" + strings.Join(scopes, ", ") + ")"
			}
			accepted = append(accepted, text)
		}
	}
	return cmp.Or(strings.Join(accepted, " or "), "none")
}

// field is a row of a table: a parameter, or a property of an object.
type field struct {
	name, in, description string
	required              bool
	schema                *huma.Schema
}

func parameters(op *huma.Operation) []field {
	fields := make([]field, len(op.Parameters))
	for i, p := range op.Parameters {
		fields[i] = field{p.Name, p.In, p.Description, p.Required, p.Schema}
	}
	return fields
}

func properties(s *huma.Schema) []field {
	var fields []field
	for _, name := range names(s.Properties) {
		property := s.Properties[name]
		fields = append(fields, field{name, "", property.Description, slices.Contains(s.Required, name), property})
	}
	return fields
}

// notes returns the field's description, with the limits that its schema sets.
func (f field) notes() string {
	notes := []string{f.description}
	if s := f.schema; s != nil {
		if len(s.Enum) > 0 {
			values := make([]string, len(s.Enum))
			for i, value := range s.Enum {
				values[i] = fmt.Sprint(value)
			}
			notes = append(notes, "One of "+strings.Join(values, ", ")+".")
		}
		if s.Minimum != nil && s.Maximum != nil {
			notes = append(notes, fmt.Sprintf("From %v to %v.", *s.Minimum, *s.Maximum))
		}
		if s.Default != nil {
			notes = append(notes, fmt.Sprintf("Default %v.", s.Default))
		}
	}
	return strings.TrimSpace(strings.Join(notes, " "))
}

// typeOf returns the words for a schema, and then the name of the object that they lead up to, if any.
func typeOf(s *huma.Schema) (words, object string) {
	if s == nil {
		return "any", ""
	}
	values, _ := s.AdditionalProperties.(*huma.Schema)
	switch {
	case s.Ref != "":
		return "", s.Ref[strings.LastIndexByte(s.Ref, '/')+1:]
	case s.Items != nil:
		words, object = typeOf(s.Items)
		return "list of " + words, object
	case values != nil:
		words, object = typeOf(values)
		return "map of " + words, object
	}
	return cmp.Or(s.Format, s.Type, "any"), ""
}
