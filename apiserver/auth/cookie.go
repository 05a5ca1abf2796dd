package auth

import (
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/internal/account"
)

const sessionCookie = "holdpoint_session"

func (g *Guard) secure() bool { return strings.HasPrefix(g.publicURL, "https:") }

// cookieName adds, behind https, the prefix that keeps a sibling subdomain from planting the cookie.
func (g *Guard) cookieName(name string) string {
	if g.secure() {
		return "__Host-" + name
	}
	return name
}

// SetCookie sets a cookie that scripts cannot read and that other sites' forms do not send. An empty value deletes it.
func (g *Guard) SetCookie(c *gin.Context, name, value string, lifetime time.Duration) {
	cookie := &http.Cookie{ //nolint:gosec // A browser would drop a Secure cookie from a plain http deployment.
		Name: g.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: g.secure(),
	}
	if value == "" {
		cookie.MaxAge = -1
	}
	c.Header("Cache-Control", "no-store")
	http.SetCookie(c.Writer, cookie)
}

// Cookie returns the value of a cookie from SetCookie, or nothing.
func (g *Guard) Cookie(c *gin.Context, name string) string {
	if cookie, err := c.Request.Cookie(g.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

func (g *Guard) sessionSecret(c *gin.Context) string { return g.Cookie(c, sessionCookie) }

// StartSession gives the browser the session's cookie.
func (g *Guard) StartSession(c *gin.Context, session *account.Session) {
	g.SetCookie(c, sessionCookie, session.Secret, time.Until(session.ExpiresAt))
}

// EndSession ends the browser's session, if it has one, and takes its cookie away.
func (g *Guard) EndSession(c *gin.Context) error {
	if err := g.accounts.SignOut(c.Request.Context(), g.sessionSecret(c)); err != nil {
		return err
	}
	g.SetCookie(c, sessionCookie, "", 0)
	return nil
}

// Proof pairs a password with the network address that the request came from.
func Proof(c *gin.Context, password string) account.Proof {
	return account.Proof{Password: password, Address: c.ClientIP()}
}

// sendToSignIn leads back afterwards to the page that was asked for, or that a form or a fragment belongs to.
func sendToSignIn(c *gin.Context) {
	back, fragment := c.Request.URL, c.GetHeader("HX-Request") != ""
	if fragment || c.Request.Method != http.MethodGet {
		var err error
		if back, err = url.Parse(c.Request.Referer()); err != nil {
			back = &url.URL{}
		}
	}
	to := SignInPath
	if next := LocalPath(back.RequestURI()); next != "/" {
		to += "?" + url.Values{"next": {next}}.Encode()
	}
	if fragment {
		c.Header("HX-Redirect", to)
		c.Status(http.StatusUnauthorized)
		return
	}
	c.Redirect(http.StatusSeeOther, to)
}

// LocalPath returns next when it is a path on this site, and otherwise the home page.
// Browsers read a backslash as a slash and skip tabs and line breaks, so those are refused too.
func LocalPath(next string) string {
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") ||
		strings.ContainsFunc(next, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return "/"
	}
	return next
}
