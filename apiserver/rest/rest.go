// Package rest is the JSON API. Its OpenAPI document is made from the operations and types that serve the requests.
package rest

import (
	stdjson "encoding/json"
	"io"
	"net/http"
	"path"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/version"
)

// DocumentPath is where the OpenAPI document is served.
const DocumentPath = "/openapi.json"

// format reads strictly, and writes a tool's bytes as they came.
var format = huma.Format{
	Marshal: func(w io.Writer, v any) error {
		return json.MarshalWrite(w, v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
			jsontext.PreserveRawStrings(true), json.Deterministic(true))
	},
	Unmarshal: func(data []byte, v any) error { return json.Unmarshal(data, v) },
}

// NewAPI returns an API without operations, and serves its document.
func NewAPI(router *gin.Engine, guard *auth.Guard) *auth.API {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName())
	schemas.RegisterTypeAlias(reflect.TypeFor[jsontext.Value](), reflect.TypeFor[stdjson.RawMessage]())
	api := guard.API(humagin.New(router, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0", Info: &huma.Info{Title: "Holdpoint", Version: version.Name}, Components: &huma.Components{Schemas: schemas},
		},
		Formats: map[string]huma.Format{"application/json": format, "json": format}, DefaultFormat: "application/json",
		Transformers: []huma.Transformer{problem.Transform},
	}))
	document := sync.OnceValues(func() ([]byte, error) { return stdjson.Marshal(api.OpenAPI()) })
	router.GET(DocumentPath, guard.Require(auth.Public), func(c *gin.Context) {
		data, err := document()
		if err != nil {
			problem.Abort(c, err)
			return
		}
		c.Data(http.StatusOK, "application/json", data)
	})
	return api
}

// schemaName names a schema after its type, and after its package too when another type has that name.
func schemaName() func(reflect.Type, string) string {
	owners := map[string]reflect.Type{}
	var mu sync.Mutex
	return func(t reflect.Type, hint string) string {
		mu.Lock()
		defer mu.Unlock()
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		name := huma.DefaultSchemaNamer(t, hint)
		if owner, taken := owners[name]; taken && owner != t {
			return path.Base(t.PkgPath()) + "." + name
		}
		owners[name] = t
		return name
	}
}

// Paging is the query of a list that is in order of time. Its cursor is an id.
type Paging struct {
	Cursor string `query:"cursor" pattern:"^[a-z]+_[0-9a-f]+$" doc:"The next of the page before."`
	PageSize
}

// PagingByName is the query of a list that is in order of name.
type PagingByName struct {
	Cursor string `query:"cursor" doc:"The next of the page before."`
	PageSize
}

// PageSize is how many items a page may have.
type PageSize struct {
	Limit int `query:"limit" minimum:"1" maximum:"500" default:"100"`
}

// List is one page of a list.
type List[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" doc:"The cursor of the next page, or null on the last."`
}

// Reply is a response with a JSON body.
type Reply[T any] struct {
	Body T
}

// reply returns a handler's two results from a service's.
func reply[T any](body T, err error) (*Reply[T], error) {
	if err != nil {
		return nil, err
	}
	return &Reply[T]{body}, nil
}

// list returns a page whose cursor is next, which is empty on the last.
func list[T any](items []T, next string, err error) (*Reply[List[T]], error) {
	page := List[T]{Items: items}
	if next != "" {
		page.Next = &next
	}
	return reply(page, err)
}

// listUpTo returns the first limit items as a page. Pass one more than limit, if there is one, to get a cursor.
func listUpTo[T any](items []T, limit int, cursor func(T) string, err error) (*Reply[List[T]], error) {
	if len(items) <= limit {
		return list(items, "", err)
	}
	return list(items[:limit], cursor(items[limit-1]), err)
}
