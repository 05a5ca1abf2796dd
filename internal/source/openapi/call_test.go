package openapi_test

import (
	"flag"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/openapi"
	"github.com/holdpoint/holdpoint/internal/source/sourcetest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestRequests(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	src := open(t, openapi.Spec{Document: shop, URL: api.URL + "/v1/"})
	for _, c := range []struct{ tool, arguments, line, body string }{
		{"getItem", `{"id":"../admin"}`, "GET /v1/items/..%2Fadmin", ""},
		{"getItem", `{"id":"a?b=1#c"}`, "GET /v1/items/a%3Fb%3D1%23c", ""},
		{"getItem", `{"id":"a","query_id":9007199254740993,"tenant":null}`, "GET /v1/items/a?id=9007199254740993", ""},
		{"getItem", `{"id":"a","tags":["x&y","z"],"csv":["a,b",10.10],"pipes":[1,2]}`, "GET /v1/items/a?tags=x%26y&tags=z&csv=a%2Cb,10.10&pipes=1%7C2", ""},
		{"getItem", `{"id":"a","deep":{"k":{"l":[1]}},"free":{"n":1},"where":{"a":1}}`, "GET /v1/items/a?deep%5Bk%5D%5Bl%5D%5B0%5D=1&n=1&where=%7B%22a%22%3A1%7D", ""},
		{"styled", `{"label":["a/b","c"],"matrix":{"x":1,"y":2}}`, "GET /v1/caf%C3%A9/.a%2Fb.c/;x=1;y=2", ""},
		{"putItem", `{"id":"a","body":{"id":2}}`, "PUT /v1/items/a", `{"id":2}`},
		{"createOrder", `{"id":9007199254740993,"price":10.10,"more":null}`, "POST /v1/orders", `{"id":9007199254740993,"price":10.10,"more":null}`},
		{"optionalOrder", `{}`, "PATCH /v1/orders", ""},
		{"putOrders", `{"body":[1,2]}`, "PUT /v1/orders", `[1,2]`},
		{"charge", `{"amount":10.10,"metadata":{"a b":"c"},"expand":["x","y"]}`, "POST /v1/charges", "amount=10.10&metadata%5Ba%20b%5D=c&expand=x&expand=y"},
		{"uploadRaw", `{"body":{"base64":"AP8="}}`, "PUT /v1/uploads", "\x00\xff"},
	} {
		result := sourcetest.MustCall(t, src, c.tool, c.arguments)
		require.JSONEq(t, `{"content":[{"type":"text","text":"HTTP 204 No Content"}]}`, string(result.JSON))
		got := api.Last(t)
		require.Equal(t, c.line, got.Method+" "+got.RequestURI)
		require.Equal(t, c.body, got.Content)
	}

	sourcetest.MustCall(t, src, "getItem", `{"id":"a","X-Trace":[1,"b"],"theme":"a; admin=1"}`)
	require.Equal(t, "1,b", api.Last(t).Header.Get("X-Trace"))
	require.Equal(t, "theme=a%3B%20admin%3D1", api.Last(t).Header.Get("Cookie"))
}

func TestArgumentsThatWouldChangeTheRequestAreRefused(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	src := open(t, openapi.Spec{Document: shop, URL: api.URL, Credential: &httpcall.Credential{APIKey: &httpcall.APIKey{Value: "k"}}})
	for _, c := range [][2]string{
		{"getItem", `{"id":".."}`}, {"getItem", `{"id":"."}`}, {"getItem", `{"id":""}`}, {"getItem", `{}`},
		{"styled", `{"label":".","matrix":1}`},
		{"getItem", `{"id":"a","X-Trace":["a\r\nX-Admin: 1"]}`},
		{"getItem", `{"id":"a","free":{"tenant":"other"}}`},
		{"getItem", `{"id":"a","free":{"key":"mine"}}`},
		{"getItem", `{"id":"a","unknown":1}`},
		{"charge", `{"metadata[a]":"unseen by a rule on metadata.a"}`},
		{"uploadRaw", `{"body":{"base64":"!"}}`},
	} {
		_, err := sourcetest.Call(t, src, c[0], c[1])
		require.ErrorIs(t, err, source.ErrNotSent, c[1])
	}
	require.Empty(t, api.Requests())
}

func TestAnyPathArgumentStaysOneSegment(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	src := open(t, openapi.Spec{Document: shop, URL: api.URL})
	rapid.Check(t, func(r *rapid.T) {
		id := rapid.StringOfN(rapid.RuneFrom([]rune("./\\?#%2eF;{} +é\n")), 3, 12, -1).Draw(r, "id")
		arguments, _ := json.Marshal(map[string]string{"id": id})
		sourcetest.MustCall(t, src, "getItem", string(arguments))
		segments := strings.Split(api.Last(t).RequestURI, "/")
		require.Len(r, segments, 3)
		got, err := url.PathUnescape(segments[2])
		require.NoError(r, err)
		require.Equal(r, id, got)
	})
}

func TestMultipart(t *testing.T) {
	t.Parallel()
	const swagger = `{"swagger":"2.0","paths":{"/uploads":{"post":{"operationId":"upload","parameters":[
		{"name":"note","in":"formData","type":"string"},{"name":"meta","in":"formData","type":"string"},
		{"name":"files","in":"formData","type":"array","items":{"type":"file"}}]}}}}`
	for _, document := range []string{shop, swagger} {
		api := sourcetest.NewAPI(t, nil)
		sourcetest.MustCall(t, open(t, openapi.Spec{Document: document, URL: api.URL}), "upload",
			`{"note":"hi","meta":{"n":10.10},"files":["text",{"filename":"a\"\r\n.png","content_type":"image/png","base64":"AP8="}]}`)
		got := api.Last(t)
		require.NoError(t, got.ParseMultipartForm(1<<20))
		require.Equal(t, map[string][]string{"note": {"hi"}, "meta": {`{"n":10.10}`}}, got.MultipartForm.Value)
		files := got.MultipartForm.File["files"]
		require.Len(t, files, 2)
		require.Equal(t, "a%22%0D%0A.png", files[1].Filename)
		require.Equal(t, "image/png", files[1].Header.Get("Content-Type"))
		file, err := files[1].Open()
		require.NoError(t, err)
		content, err := io.ReadAll(file)
		require.NoError(t, err)
		require.Equal(t, []byte{0, 255}, content)
	}
}

func TestAPIKeyGoesWhereTheDocumentSays(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	src := open(t, openapi.Spec{Document: shop, URL: api.URL, Credential: &httpcall.Credential{APIKey: &httpcall.APIKey{Value: "s 1"}}})
	sourcetest.MustCall(t, src, "getItem", `{"id":"a"}`)
	require.Equal(t, "/items/a?key=s%201", api.Last(t).RequestURI)
	require.NotContains(t, string(sourcetest.Tool(t, src, "getItem").InputSchema), `"key"`)
}

func TestOperationThatDiffersFromTheJudgedToolIsBadArguments(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	src := open(t, openapi.Spec{Document: shop, URL: api.URL})
	pinned := sourcetest.Tool(t, src, "putOrders")
	pinned.Method = http.MethodGet
	_, err := src.Call(t.Context(), &source.Request{Tool: pinned, Arguments: []byte(`{}`)})
	require.ErrorIs(t, err, source.ErrNotSent)
	require.Empty(t, api.Requests())
}
