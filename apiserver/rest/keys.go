package rest

import (
	"context"
	"net/http"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/identity"
)

type credentialQuery struct {
	User string `query:"user" doc:"An email address. By default an admin sees everybody's, and a member their own."`
	Paging
}

func (q *credentialQuery) page() account.Page {
	return account.Page{User: q.User, Before: q.Cursor, Limit: q.Limit + 1}
}

// TokenRequest asks for a personal token.
type TokenRequest struct {
	account.NewToken
	Password string `json:"password,omitempty" doc:"The user's. Their own browser does not need it, and the data directory needs it only for decide."`
}

// RegisterKeys adds the routes for agents' keys and people's personal tokens.
func RegisterKeys(api *auth.API) {
	accounts, read, manage := api.Guard.Accounts(), auth.Person(identity.Read), auth.Person(identity.Manage)

	auth.Register(api, read, operation("listKeys", http.MethodGet, "/v1/keys", "keys", "List keys"),
		func(ctx context.Context, in *credentialQuery) (*Reply[List[*account.Key]], error) {
			keys, err := accounts.Keys(ctx, auth.PersonOf(ctx), in.page())
			return listUpTo(keys, in.Limit, func(key *account.Key) string { return key.ID }, err)
		})
	auth.Register(api, manage, operation("createKey", http.MethodPost, "/v1/keys", "keys", "Make a key"),
		func(ctx context.Context, in *struct{ Body account.NewKey }) (*Reply[*account.Key], error) {
			return reply(accounts.CreateKey(ctx, auth.PersonOf(ctx), in.Body))
		})
	auth.Register(api, manage, operation("narrowKey", http.MethodPatch, "/v1/keys/{id}", "keys", "Narrow what a key may call"),
		func(ctx context.Context, in *struct {
			ByID
			Body account.Reach
		}) (*Reply[*account.Key], error) {
			return reply(accounts.NarrowKey(ctx, auth.PersonOf(ctx), in.ID, in.Body))
		})
	auth.Register(api, manage, operation("rotateKey", http.MethodPost, "/v1/keys/{id}/rotate", "keys", "Give a key a new secret"),
		func(ctx context.Context, in *ByID) (*Reply[*account.Key], error) {
			return reply(accounts.RotateKey(ctx, auth.PersonOf(ctx), in.ID))
		})
	auth.Register(api, manage, operation("revokeKey", http.MethodDelete, "/v1/keys/{id}", "keys", "Revoke a key"),
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, accounts.RevokeKey(ctx, auth.PersonOf(ctx), in.ID)
		})

	auth.Register(api, read, operation("listTokens", http.MethodGet, "/v1/tokens", "tokens", "List personal tokens"),
		func(ctx context.Context, in *credentialQuery) (*Reply[List[*account.Token]], error) {
			tokens, err := accounts.Tokens(ctx, auth.PersonOf(ctx), in.page())
			return listUpTo(tokens, in.Limit, func(token *account.Token) string { return token.ID }, err)
		})
	auth.Register(api, read, operation("createToken", http.MethodPost, "/v1/tokens", "tokens", "Make a personal token"),
		func(ctx context.Context, in *struct{ Body TokenRequest }) (*Reply[*account.Token], error) {
			return reply(accounts.CreateToken(ctx, auth.PersonOf(ctx), in.Body.NewToken, auth.Proof(auth.RequestOf(ctx), in.Body.Password)))
		})
	auth.Register(api, manage, operation("revokeToken", http.MethodDelete, "/v1/tokens/{id}", "tokens", "Revoke a personal token"),
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, accounts.RevokeToken(ctx, auth.PersonOf(ctx), in.ID)
		})
}
