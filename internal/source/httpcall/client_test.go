package httpcall_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/sourcetest"
)

func client(t *testing.T, credential *httpcall.Credential) *httpcall.Client {
	c, err := httpcall.New(netguard.New(netguard.Options{AllowPrivate: true}), httpcall.Settings{Credential: credential})
	require.NoError(t, err)
	return c
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	basic := &httpcall.Credential{Basic: &httpcall.Basic{Username: "u", Password: "p"}}
	key := &httpcall.Credential{APIKey: &httpcall.APIKey{Name: "X-Key", Value: "k"}}
	for _, c := range []struct {
		credential        *httpcall.Credential
		own, header, want string
	}{
		{&httpcall.Credential{Bearer: "t"}, "", "Authorization", "Bearer t"},
		{&httpcall.Credential{Bearer: "t"}, "mine", "Authorization", "Bearer mine"},
		{nil, "mine", "Authorization", "Bearer mine"},
		{basic, "", "Authorization", "Basic dTpw"},
		{basic, "a:b", "Authorization", "Basic YTpi"},
		{key, "", "X-Key", "k"},
		{key, "mine", "X-Key", "mine"},
		{&httpcall.Credential{APIKey: &httpcall.APIKey{In: "cookie", Name: "s", Value: "k"}}, "", "Cookie", "s=k"},
	} {
		_, err := client(t, c.credential).Call(t.Context(), &httpcall.Request{Method: "GET", URL: api.URL, UserCredential: c.own})
		require.NoError(t, err)
		require.Equal(t, c.want, api.Last(t).Header.Get(c.header))
	}
}

func TestOAuthTokenIsKeptUntilItIsRefused(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	issuer := sourcetest.NewAPI(t, func(w http.ResponseWriter, r *http.Request) {
		if _, secret, _ := r.BasicAuth(); secret != "right" {
			http.Error(w, "leaked words", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"t%d","expires_in":3600}`, issued.Add(1))
	})
	api := sourcetest.NewAPI(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	grant := func(secret string) *httpcall.Client {
		return client(t, &httpcall.Credential{OAuth: &httpcall.OAuth{TokenURL: issuer.URL, ClientID: "id", ClientSecret: secret}})
	}

	_, err := grant("wrong").Call(t.Context(), &httpcall.Request{Method: "POST", URL: api.URL})
	require.ErrorIs(t, err, source.ErrNotSent)
	require.NotContains(t, err.Error(), "leaked")

	c := grant("right")
	var seen []string
	for _, path := range []string{"/", "/refuse", "/"} {
		_, err := c.Call(t.Context(), &httpcall.Request{Method: "POST", URL: api.URL + path})
		require.NoError(t, err)
		seen = append(seen, api.Last(t).Header.Get("Authorization"))
	}
	require.Equal(t, []string{"Bearer t1", "Bearer t1", "Bearer t2"}, seen)
	require.Len(t, api.Requests(), 3)

	_, err = c.Call(t.Context(), &httpcall.Request{Method: "POST", URL: api.URL + "/refuse", UserCredential: "mine"})
	require.ErrorIs(t, err, source.ErrCredentialRefused)
}

func TestOnlyAReadFollowsARedirectAndOnlyWithinItsOrigin(t *testing.T) {
	t.Parallel()
	other := sourcetest.NewAPI(t, nil)
	api := sourcetest.NewAPI(t, func(w http.ResponseWriter, r *http.Request) {
		if to := map[string]string{"/away": other.URL + "/", "/near": "/end"}[r.URL.Path]; to != "" {
			w.Header().Set("Location", to+"?"+r.URL.RawQuery)
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
	})
	c := client(t, &httpcall.Credential{APIKey: &httpcall.APIKey{In: "query", Name: "key", Value: "s3cret"}})
	for _, step := range []struct {
		method, path, last string
		failed             bool
	}{{"GET", "/near", "/end", false}, {"POST", "/near", "/near", true}, {"GET", "/away", "/away", true}} {
		result, err := c.Call(t.Context(), &httpcall.Request{Method: step.method, URL: api.URL + step.path, Follow: true})
		require.NoError(t, err)
		require.Equal(t, step.failed, result.IsError)
		require.Equal(t, step.last+"?key=s3cret", api.Last(t).RequestURI)
		require.NotContains(t, string(result.JSON), "s3cret")
	}
	require.Empty(t, other.Requests())
}

func TestReplies(t *testing.T) {
	t.Parallel()
	const numbers = `{"id":9007199254740993,"price":10.10}`
	twin := `{"type":"text","text":"{\"id\":9007199254740993,\"price\":10.10}"}`
	for _, c := range []struct {
		status                int
		mediaType, body, want string
	}{
		{200, "application/octet-stream", numbers, `{"content":[` + twin + `],"structuredContent":` + numbers + `}`},
		{500, "application/json", numbers, `{"content":[` + twin + `,{"type":"text","text":"HTTP 500 Internal Server Error"}],"structuredContent":` + numbers + `,"isError":true}`},
		{200, "application/json", `[1]`, `{"content":[{"type":"text","text":"[1]"}]}`},
		{200, "image/png", "\xff", `{"content":[{"type":"image","data":"/w==","mimeType":"image/png"}]}`},
		{200, "text/plain", strings.Repeat("x", httpcall.MaxReply+1), `{"content":[{"type":"text","text":"HTTP 200 OK\nThe request ran, but its reply is over 8 MiB and is left out."}]}`},
	} {
		api := sourcetest.NewAPI(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.mediaType)
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
		})
		result, err := client(t, nil).Call(t.Context(), &httpcall.Request{Method: "GET", URL: api.URL})
		require.NoError(t, err)
		require.Equal(t, c.want, string(result.JSON))
	}
}
