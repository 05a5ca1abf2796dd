package sso

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/oauth2"

	"github.com/holdpoint/holdpoint/internal/account"
)

type claims map[string]jsontext.Value

func (p *Provider) groupsClaim() string { return cmp.Or(p.config.GroupsClaim, "groups") }

// claims returns the ID token's claims. Some providers keep the address or the groups for the userinfo endpoint.
func (p *Provider) claims(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, idToken *oidc.IDToken) (claims, error) {
	var signed claims
	if err := idToken.Claims(&signed); err != nil {
		return nil, err
	}
	needsGroups := len(p.config.Groups) > 0 || p.config.AdminGroup != ""
	if provider.UserInfoEndpoint() == "" || signed["email_verified"] != nil && (signed[p.groupsClaim()] != nil || !needsGroups) {
		return signed, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, err
	}
	if info.Subject != idToken.Subject {
		return nil, errors.New("the userinfo endpoint describes somebody else")
	}
	var all claims
	if err := info.Claims(&all); err != nil {
		return nil, err
	}
	// An address and its verification count only when they come together.
	if signed["email_verified"] == nil {
		delete(signed, "email")
	} else {
		delete(all, "email")
	}
	maps.Copy(all, signed)
	return all, nil
}

func (c claims) text(name string) (value string) {
	_ = json.Unmarshal(c[name], &value)
	return value
}

func (c claims) person(idToken *oidc.IDToken, groupsClaim string) (*account.External, error) {
	who := &account.External{Issuer: idToken.Issuer, Subject: idToken.Subject, Email: c.text("email"), Name: c.text("name")}
	verified := c["email_verified"].Kind() == 't' || c.text("email_verified") == "true"
	// The Kelvin sign, for one, becomes a plain k in lower case, and so somebody else's address.
	lookalike := strings.ContainsFunc(who.Email, func(r rune) bool { return r > unicode.MaxASCII && unicode.ToLower(r) <= unicode.MaxASCII })
	if !verified || lookalike || who.Email == "" || who.Subject == "" {
		return nil, errUnverified
	}
	if json.Unmarshal(c[groupsClaim], &who.Groups) != nil {
		who.Groups = []string{c.text(groupsClaim)}
	}
	return who, nil
}
