package auth

import (
	"cmp"
	"crypto/subtle"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

var (
	errAudience = fault.New(fault.Unauthenticated, "wrong_audience", "An OAuth token works only at the MCP address that it was issued for.")
	errNoKey    = fault.New(fault.Unauthenticated, "unauthenticated", "Send an agent's key in the header Authorization: Bearer.")
	errNoPerson = fault.New(fault.Unauthenticated, "unauthenticated", "Sign in, or send a personal token in the header Authorization: Bearer.")
)

// resolve returns a caller, a person or an error. A bearer token of Holdpoint's is never passed over for
// the cookie, so an agent inside a signed-in browser stays an agent. Any other bearer token is a proxy's.
func (g *Guard) resolve(c *gin.Context, access Access) (caller *snapshot.Caller, person *identity.Person, err error) {
	ctx := c.Request.Context()
	switch token := bearer(c); {
	case strings.HasPrefix(token, account.KeyPrefix):
		caller, err = g.accounts.ByKey(ctx, token)
	case strings.HasPrefix(token, account.OAuthPrefix):
		caller, err = g.accounts.ByOAuth(ctx, token)
		if err == nil && access.key && (!access.oauth || !slices.Contains(caller.Key.Servers, c.Param("server"))) {
			return nil, nil, errAudience
		}
	case strings.HasPrefix(token, account.TokenPrefix):
		person, err = g.accounts.ByToken(ctx, token)
	case token != "" && g.isAdminToken(token):
		person, err = g.dataDir(c)
	case access.scope != "" && g.sessionSecret(c) != "":
		person, err = g.accounts.BySession(ctx, g.sessionSecret(c))
	case token != "":
		err = account.ErrUnauthenticated
	case access.key:
		err = errNoKey
	default:
		err = errNoPerson
	}
	return caller, person, err
}

func bearer(c *gin.Context) string {
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (g *Guard) isAdminToken(token string) bool {
	hash := secret.HashOf(token)
	return g.adminHash != nil && subtle.ConstantTimeCompare(hash[:], g.adminHash[:]) == 1
}

func (g *Guard) dataDir(c *gin.Context) (*identity.Person, error) {
	w, err := g.accounts.Workspace(cmp.Or(c.GetHeader(WorkspaceHeader), store.DefaultWorkspace))
	if err != nil {
		return nil, err
	}
	return identity.DataDir(w.Name), nil
}
