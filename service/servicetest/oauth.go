package servicetest

import (
	"net/http"
	"net/url"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// OAuthClient registers a public MCP client, and returns its settings for a stock OAuth library.
func (h *Holdpoint) OAuthClient() *oauth2.Config {
	h.tb.Helper()
	const redirect = "http://127.0.0.1/callback"
	registered := Decode[struct {
		ID string `json:"client_id"`
	}](h.Anonymous().Post("/oauth/register",
		`{"client_name": "Test client", "token_endpoint_auth_method": "none", "redirect_uris": ["`+redirect+`"]}`).Want(http.StatusCreated))
	return &oauth2.Config{ClientID: registered.ID, RedirectURL: redirect, Endpoint: oauth2.Endpoint{
		AuthURL: h.URL + "/oauth/authorize", TokenURL: h.URL + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams,
	}}
}

// OAuthToken takes a client through the user's consent for a server.
func (h *Holdpoint) OAuthToken(client *oauth2.Config, user, server string) *oauth2.Token {
	h.tb.Helper()
	verifier := oauth2.GenerateVerifier()
	back := h.Session(user).Consent(client.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier),
		oauth2.SetAuthURLParam("resource", h.URL+"/mcp/"+server)), "allow")
	token, err := client.Exchange(h.tb.Context(), back.Query().Get("code"), oauth2.VerifierOption(verifier))
	require.NoError(h.tb, err)
	return token
}

// Consent follows an authorization address in a signed-in browser, gives the answer, and returns where that leads.
func (c *Client) Consent(address, answer string) *url.URL {
	c.tb.Helper()
	page := c.Get(address[len(c.URL):]).Want(http.StatusFound).Location()
	c.Get(page.RequestURI()).Want(http.StatusOK)
	return c.Submit(page.Path, "request", page.Query().Get("request"), "answer", answer).Want(http.StatusSeeOther).Location()
}

// Submit posts a form, given as pairs of name and value.
func (c *Client) Submit(path string, pairs ...string) *Response {
	c.tb.Helper()
	form := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return c.With("Content-Type", "application/x-www-form-urlencoded").Post(path, form.Encode())
}

// Keeping returns the client with the cookies that a response set, beside those that it had.
func (c *Client) Keeping(r *Response) *Client {
	request := http.Request{Header: http.Header{}}
	for _, cookie := range (&http.Response{Header: r.Header}).Cookies() {
		if cookie.Value != "" {
			request.AddCookie(cookie)
		}
	}
	for _, cookie := range (&http.Request{Header: c.Header}).Cookies() {
		request.AddCookie(cookie)
	}
	return c.With("Cookie", request.Header.Get("Cookie"))
}

// Location returns where a response redirects to.
func (r *Response) Location() *url.URL {
	r.tb.Helper()
	location, err := url.Parse(r.Header.Get("Location"))
	require.NoError(r.tb, err)
	return location
}
