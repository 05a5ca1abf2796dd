package auth_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/service"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

const (
	owner     = "owner@example.com"
	member    = "member@example.com"
	workspace = `{users: [{email: owner@example.com, role: owner}, {email: member@example.com}], agents: [{name: support}]}`
	signIn    = `{"email": "owner@example.com", "password": "` + servicetest.Password + `"}`
)

func TestRefusalsAreJournalledOnce(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, workspace)
	key, browser := h.Key(owner, "support"), h.Session(member)
	key.Get("/v1/gates/pending").Want(http.StatusForbidden)
	browser.Post("/v1/keys", `{"agent": "support"}`).Want(http.StatusForbidden)
	browser.Get("/settings/users").Want(http.StatusForbidden)
	browser.Submit("/settings/workspaces", "name", "mine").Want(http.StatusForbidden)
	h.Anonymous().Get("/v1/keys").Want(http.StatusUnauthorized)

	var refusals []string
	for _, event := range h.DataDir().Journal("kind=refusal") {
		refusals = append(refusals, event.User+" "+event.Agent+" "+event.Reason+" "+event.Management.Resource)
	}
	require.ElementsMatch(t, []string{
		owner + " support person_required /v1/gates/pending", member + "  admin_required /v1/keys",
		member + "  admin_required /settings/users", member + "  owner_required /settings/workspaces",
	}, refusals)
}

func TestSessionCookie(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, workspace)
	h.SetPassword(owner)
	plain := h.Anonymous().Post("/v1/sessions", signIn).Want(http.StatusOK)
	require.Regexp(t, `^holdpoint_session=hps_\w+; Path=/; Max-Age=\d+; HttpOnly; SameSite=Lax$`, plain.Header.Get("Set-Cookie"))
	browser := h.Anonymous().Keeping(plain)
	browser.Get("/v1/me").Want(http.StatusOK)
	browser.Do(http.MethodDelete, "/v1/sessions/current", "").Want(http.StatusNoContent)
	browser.Get("/v1/me").Want(http.StatusUnauthorized)

	proxied := h.Replica(func(o *service.Options) { o.PublicURL = "https://holdpoint.example.com" })
	secure := proxied.Anonymous().With("Origin", "https://holdpoint.example.com").Post("/v1/sessions", signIn).Want(http.StatusOK)
	require.Regexp(t, `^__Host-holdpoint_session=.*; HttpOnly; Secure; SameSite=Lax$`, secure.Header.Get("Set-Cookie"))
}

func TestSigningInLeadsBackButNeverAway(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, workspace)
	h.SetPassword(owner)
	const page = "/settings/keys?user=owner%40example.com"
	require.Equal(t, page, h.Anonymous().Get(page).Want(http.StatusSeeOther).Location().Query().Get("next"))
	require.Equal(t, page, h.Anonymous().With("Referer", h.URL+page).Submit("/settings/keys").Location().Query().Get("next"))

	for next, want := range map[string]string{
		page: page, "": "/", "https://elsewhere.example.com": "/", "//elsewhere.example.com": "/", `/\elsewhere.example.com`: "/",
		"/\t/elsewhere.example.com": "/", "javascript:alert(1)": "/", `/./\elsewhere.example.com`: "/", "/.//elsewhere.example.com": "/elsewhere.example.com",
	} {
		response := h.Anonymous().Submit("/sign-in", "email", owner, "password", servicetest.Password, "next", next)
		require.Equal(t, want, response.Want(http.StatusSeeOther).Header.Get("Location"), url.QueryEscape(next))
	}
}

func TestAnOperationMustDeclareItsAccess(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, "")
	require.Panics(t, func() {
		huma.Get(h.API, "/v1/forgotten", func(context.Context, *struct{}) (*struct{}, error) { return nil, nil })
	})
}

func BenchmarkKey(b *testing.B) {
	h := servicetest.Start(b, workspace)
	router := gin.New()
	router.POST("/", h.Guard.Require(auth.Key), func(*gin.Context) {})
	request, recorder := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/", nil), httptest.NewRecorder()
	request.Header = h.Key(owner, "support").Header
	b.ReportAllocs()
	for b.Loop() {
		router.ServeHTTP(recorder, request)
	}
	require.Equal(b, http.StatusOK, recorder.Code)
}
