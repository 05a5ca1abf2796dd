package settings

import (
	"strings"

	"github.com/a-h/templ"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/policy"
)

func (p *pages) keys(v *visit) (string, templ.Component, error) {
	keys, err := p.accounts.Keys(v.ctx, v.person, v.page())
	return "Keys", keysPage(v, keys), err
}

func (p *pages) createKey(v *visit) error {
	expires, err := v.expiry()
	if err != nil {
		return err
	}
	return v.showKey(p.accounts.CreateKey(v.ctx, v.person, account.NewKey{
		Name: strings.TrimSpace(v.form.Get("name")), User: v.form.Get("user"), Agent: v.form.Get("agent"), ExpiresAt: expires,
		Reach: account.Reach{
			Servers: lines(v.form.Get("server")), Tools: lines(v.form.Get("tools")),
			Ceiling: policy.Behaviour(v.form.Get("ceiling")), Surface: policy.Surface(v.form.Get("surface")),
		},
	}))
}

func (p *pages) rotateKey(v *visit) error {
	return v.showKey(p.accounts.RotateKey(v.ctx, v.person, v.gin.Param("id")))
}

func (v *visit) showKey(key *account.Key, err error) error {
	if err == nil {
		v.secret = &secretNote{"Copy the key now", "Key", key.Secret, "It is not shown again. The agent sends it in the header Authorization: Bearer."}
	}
	return err
}

func (p *pages) revokeKey(v *visit) error {
	v.next, v.flash = KeysPath, "The key is revoked."
	return p.accounts.RevokeKey(v.ctx, v.person, v.gin.Param("id"))
}

// serversOpenToMember returns the servers for which a member can make a key by themselves.
func (v *visit) serversOpenToMember() (names []string) {
	for _, name := range sortedKeys(v.workspace.Servers) {
		if server := v.workspace.Servers[name]; server.Doc.Agent != "" && server.Policy.Admits(v.workspace.UsersByID[v.person.UserID].Policy) {
			names = append(names, name)
		}
	}
	return names
}

func reachWords(reach account.Reach) string {
	words := []string{"Every server"}
	if len(reach.Servers) > 0 {
		words[0] = strings.Join(reach.Servers, ", ")
	}
	if len(reach.Tools) > 0 {
		words = append(words, "only "+strings.Join(reach.Tools, ", "))
	}
	if reach.Ceiling != "" {
		words = append(words, "up to "+string(reach.Ceiling))
	}
	if reach.Surface != "" {
		words = append(words, "on "+string(reach.Surface))
	}
	return strings.Join(words, "; ")
}

func (p *pages) tokens(v *visit) (string, templ.Component, error) {
	tokens, err := p.accounts.Tokens(v.ctx, v.person, v.page())
	return "Personal tokens", tokensPage(v, tokens), err
}

func (p *pages) createToken(v *visit) (err error) {
	asked := account.NewToken{Name: strings.TrimSpace(v.form.Get("name"))}
	if asked.ExpiresAt, err = v.expiry(); err != nil {
		return err
	}
	for _, scope := range v.form["scope"] {
		asked.Scopes = append(asked.Scopes, identity.Scope(scope))
	}
	token, err := p.accounts.CreateToken(v.ctx, v.person, asked, account.Proof{})
	if err == nil {
		v.secret = &secretNote{"Copy the token now", "Personal token", token.Secret, "It is not shown again. It acts as you, so never give it to an agent."}
	}
	return err
}

func (p *pages) revokeToken(v *visit) error {
	v.next, v.flash = TokensPath, "The token is revoked."
	return p.accounts.RevokeToken(v.ctx, v.person, v.gin.Param("id"))
}
