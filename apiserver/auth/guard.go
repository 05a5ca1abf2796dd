// Package auth decides who is behind a request, and whether its route lets them in.
//
// An agent's credential only ever yields a caller, and a person's only a person. Unsafe requests from
// other sites are refused. Every refusal of a known credential on a person's route is journalled.
package auth

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

const (
	// AdminTokenPrefix starts the token that is kept in the data directory.
	AdminTokenPrefix = "hpa_"

	// WorkspaceHeader names the workspace that the data directory's token acts on. Another person's credential must be of it.
	WorkspaceHeader = "Holdpoint-Workspace"

	// SignInPath is the page that a browser without a session is sent to, with its destination in ?next=.
	SignInPath = "/sign-in"

	// ResourceMetadataPath goes before an MCP endpoint's path, for the document that says how to get a token for it.
	ResourceMetadataPath = "/.well-known/oauth-protected-resource"
)

var errCrossSite = fault.New(fault.Forbidden, "cross_site", "A request from another site cannot change anything here.")

// Options is what the guard needs to know of the deployment.
type Options struct {
	// PublicURL is the address that browsers use, without a trailing slash. An https one makes cookies Secure.
	PublicURL string

	// AdminToken is the data directory's token. Empty turns it off.
	AdminToken string
}

// Guard stands before every route.
type Guard struct {
	accounts  *account.Service
	publicURL string
	adminHash *secret.Hash
	origins   *http.CrossOriginProtection
}

// New returns a guard.
func New(accounts *account.Service, opts Options) *Guard {
	g := &Guard{accounts: accounts, publicURL: strings.TrimSuffix(opts.PublicURL, "/"), origins: http.NewCrossOriginProtection()}
	if opts.AdminToken != "" {
		g.adminHash = new(secret.HashOf(opts.AdminToken))
	}
	if u, err := url.Parse(opts.PublicURL); err == nil && u.Host != "" {
		// A proxy may rewrite Host. A scheme and a host are always a valid origin.
		_ = g.origins.AddTrustedOrigin(u.Scheme + "://" + u.Host)
	}
	return g
}

// Accounts returns the service that the guard checks credentials with.
func (g *Guard) Accounts() *account.Service { return g.accounts }

// URL returns the public address of a path.
func (g *Guard) URL(path string) string { return g.publicURL + path }

// Require returns middleware that answers with a problem unless access lets the request in.
func (g *Guard) Require(access Access) gin.HandlerFunc { return g.middleware(access, problem.Abort) }

// Page is Require for pages, which take only a browser session. Without one the browser is sent to sign in
// and then back. Any other refusal goes to show, which writes the error page.
func (g *Guard) Page(access Access, show func(*gin.Context, error)) gin.HandlerFunc {
	access.sessionOnly = true
	return g.middleware(access, func(c *gin.Context, err error) {
		c.Abort()
		if fault.KindOf(err) == fault.Unauthenticated {
			sendToSignIn(c)
		} else {
			show(c, err)
		}
	})
}

// middleware also journals a 403 that the handler gives a person, under the code of the fault that it passed to c.Error.
func (g *Guard) middleware(access Access, refuse func(*gin.Context, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := g.enter(c, access); err != nil {
			refuse(c, err)
			return
		}
		c.Next()
		if c.Writer.Status() != http.StatusForbidden {
			return
		}
		var cause error = fault.New(fault.Forbidden, "forbidden", "The request was refused.")
		if last := c.Errors.Last(); last != nil && fault.KindOf(last.Err) == fault.Forbidden {
			cause = last.Err
		}
		g.journalRefusal(c, nil, PersonOf(c), cause)
	}
}

// enter puts whoever is behind the request into its context, or says why they may not come in.
func (g *Guard) enter(c *gin.Context, access Access) error {
	if g.origins.Check(c.Request) != nil {
		return errCrossSite
	}
	if access.public {
		return nil
	}
	caller, person, err := g.admit(c, access)
	switch {
	case fault.KindOf(err) == fault.Unauthenticated:
		c.Header("WWW-Authenticate", g.challenge(c, access))
	case err != nil:
		g.journalRefusal(c, caller, person, err)
	case caller != nil:
		attach(c, callerKey{}, caller)
	default:
		c.Header("Cache-Control", "no-store")
		attach(c, personKey{}, person)
	}
	return err
}

// Recheck looks at a request's credential again, for a stream that could outlive a session, a key or a role.
// It returns the person as they are now, or nil for an agent.
func (g *Guard) Recheck(c *gin.Context, access Access) (*identity.Person, error) {
	_, person, err := g.admit(c, access)
	return person, err
}

func (g *Guard) admit(c *gin.Context, access Access) (*snapshot.Caller, *identity.Person, error) {
	caller, person, err := g.resolve(c, access)
	switch {
	case err != nil:
	case person != nil && c.GetHeader(WorkspaceHeader) != "" && c.GetHeader(WorkspaceHeader) != person.Workspace:
		err = fault.New(fault.Forbidden, "wrong_workspace", "The credential belongs to the workspace %s, and the request names another.", person.Workspace)
	case person != nil:
		err = access.admitPerson(person)
	case !access.key || access.sessionOnly:
		err = errPersonRequired
	}
	return caller, person, err
}

func (g *Guard) challenge(c *gin.Context, access Access) string {
	if !access.oauth {
		return "Bearer"
	}
	return `Bearer resource_metadata="` + g.URL(ResourceMetadataPath+"/mcp/"+url.PathEscape(c.Param("server"))) + `"`
}

// journalRefusal writes the event for a Forbidden fault, when it is known who was refused.
func (g *Guard) journalRefusal(c *gin.Context, caller *snapshot.Caller, person *identity.Person, err error) {
	cause, ok := errors.AsType[*fault.Error](err)
	if !ok || cause.Kind != fault.Forbidden || caller == nil && person == nil {
		return
	}
	if caller != nil {
		person = caller.User.Person("key")
	}
	event := journal.Refusal(person, cause.Code, c.Request.Method, cmp.Or(c.FullPath(), "unknown"), c.Request.URL.Path)
	event.Message = journal.Name(cause.Message)
	if caller != nil {
		event.KeyId, event.Agent = caller.Key.ID, caller.Agent.Doc.Name
	}
	g.accounts.Refused(event)
}
