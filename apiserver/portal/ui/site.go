// Package ui is the portal's frame and its parts: layout, stylesheet and components.
//
// A page sent through a Site runs no inline script or style, loads nothing from another host, cannot be
// framed, and is not cached. Every component writes the strings that it is given as text.
package ui

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
)

const (
	flashCookie = "holdpoint_flash"

	// MaxForm is the size limit of a posted form, in bytes.
	MaxForm = 8 << 20

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'"
)

var errBadForm = fault.New(fault.Malformed, "malformed", "The form could not be read. It may be past the size limit of 8 MiB.")

// Site guards and sends pages. It keeps no state, so each package may make its own.
type Site struct{ guard *auth.Guard }

// New returns a site.
func New(guard *auth.Guard) *Site { return &Site{guard: guard} }

// Page is what the frame needs to know of a page.
type Page struct {
	Title string

	// Section is the entry of the navigation to mark.
	Section Section

	// Status is 200 when zero.
	Status int

	// Assets are the page's own stylesheets and scripts.
	Assets []*Asset

	// Bare leaves out the navigation and centres the page in a card. So does having nobody signed in.
	Bare bool

	// LeavesSite lets the page's forms be redirected to another site, as signing in with a provider is.
	LeavesSite bool
}

// SignedIn is middleware that lets in any signed-in browser.
func (s *Site) SignedIn() gin.HandlerFunc { return s.guard.Page(auth.Person(identity.Read), s.Error) }

// Admins is middleware that lets in signed-in owners and admins.
func (s *Site) Admins() gin.HandlerFunc { return s.guard.Page(auth.Admin(identity.Manage), s.Error) }

// Public is middleware that lets in anyone, but no form from another site.
func (s *Site) Public() gin.HandlerFunc { return s.guard.Page(auth.Public, s.Error) }

// Render sends a page.
func (s *Site) Render(c *gin.Context, page Page, body templ.Component) {
	f := frame{Page: page, person: auth.PersonOf(c)}
	if f.person != nil {
		if w, err := s.guard.Accounts().Workspace(f.person.Workspace); err == nil {
			f.frozen = w.Policy.Frozen
		}
	}
	// A live page reads itself again in the background, and must not use up a message meant for another tab.
	if flash := s.guard.Cookie(c, flashCookie); flash != "" && c.GetHeader(RefreshHeader) == "" {
		f.flash, _ = url.QueryUnescape(flash)
		s.guard.SetCookie(c, flashCookie, "", 0)
	}
	var html bytes.Buffer
	if err := document(f, body).Render(c.Request.Context(), &html); err != nil {
		problem.Abort(c, err)
		return
	}
	policy := contentPolicy
	if !page.LeavesSite {
		policy += "; form-action 'self'"
	}
	c.Header("Content-Security-Policy", policy)
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("X-Frame-Options", "DENY")
	c.Header("Referrer-Policy", "same-origin")
	c.Header("Cross-Origin-Opener-Policy", "same-origin")
	c.Header("Cache-Control", "no-store")
	c.Data(cmp.Or(page.Status, http.StatusOK), "text/html; charset=utf-8", html.Bytes())
}

// Redirect answers a form by sending the browser to a path on this site, where the flash, if any, is shown once.
func (s *Site) Redirect(c *gin.Context, path, flash string) {
	if flash != "" {
		s.guard.SetCookie(c, flashCookie, url.QueryEscape(flash), time.Minute)
	}
	c.Redirect(http.StatusSeeOther, auth.LocalPath(path))
}

// Error sends the error page. Only a fault's words are shown.
func (s *Site) Error(c *gin.Context, err error) {
	p := Refusal(c, err)
	s.Render(c, Page{Title: headline(p.Status), Status: p.Status}, errorPage(p))
	c.Abort()
}

// Refusal returns what a page may say of err, for a form that is shown again with Problem under the problem's status.
// It also tells the guard, which journals a 403 under the fault's code.
func Refusal(c *gin.Context, err error) *problem.Problem {
	_ = c.Error(err)
	p := problem.Of(err)
	p.SetHeaders(c.Header)
	return p
}

// Refuse is Refusal for a page that is shown with or without an error: it gives the page the problem's status.
// It returns nil for nil.
func (page *Page) Refuse(c *gin.Context, err error) *problem.Problem {
	if err == nil {
		return nil
	}
	p := Refusal(c, err)
	page.Status = p.Status
	return p
}

// Form reads a posted form of up to MaxForm bytes. Browsers send every line break as CRLF; here they are LF again.
func Form(c *gin.Context) (url.Values, error) {
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, MaxForm)
	if c.Request.ParseForm() != nil {
		return nil, errBadForm
	}
	for _, values := range c.Request.PostForm {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, "\r\n", "\n")
		}
	}
	return c.Request.PostForm, nil
}

func headline(status int) string {
	switch status {
	case http.StatusForbidden:
		return "You don’t have access to this"
	case http.StatusNotFound:
		return "There is nothing here"
	case http.StatusInternalServerError, http.StatusServiceUnavailable:
		return "Something went wrong"
	}
	return "That didn’t work"
}
