package oauth

import (
	"context"
	"errors"
	"net/http"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/store"
)

// CodeExchange implements op.Server.
func (s *Server) CodeExchange(ctx context.Context, r *op.ClientRequest[oidc.AccessTokenRequest]) (*op.Response, error) {
	server, err := s.serverOf(r.Form)
	if err != nil {
		return nil, err
	}
	return respond(s.accounts.ExchangeCode(ctx, r.Data.Code, r.Client.(*client).Name, func(consent *store.OAuthCode) error {
		if consent.ClientID != r.Client.GetID() || consent.RedirectURI != r.Data.RedirectURI {
			return account.ErrBadGrant
		}
		if server != "" && server != consent.Server {
			return oidc.ErrInvalidTarget().WithDescription("the consent was for another resource")
		}
		return op.AuthorizeCodeChallenge(r.Data.CodeVerifier, &oidc.CodeChallenge{Challenge: consent.Challenge, Method: oidc.CodeChallengeMethodS256})
	}))
}

// RefreshToken implements op.Server.
func (s *Server) RefreshToken(ctx context.Context, r *op.ClientRequest[oidc.RefreshTokenRequest]) (*op.Response, error) {
	server, err := s.serverOf(r.Form)
	if err != nil {
		return nil, err
	}
	return respond(s.accounts.Refresh(ctx, r.Data.RefreshToken, r.Client.GetID(), server))
}

// Revocation implements op.Server. Revoking any token of a consent ends them all.
func (s *Server) Revocation(ctx context.Context, r *op.ClientRequest[oidc.RevocationRequest]) (*op.Response, error) {
	if err := s.accounts.RevokeOAuth(ctx, r.Data.Token, r.Client.GetID()); err != nil {
		return nil, translate(err)
	}
	return op.NewResponse(struct{}{}), nil
}

func respond(tokens *account.OAuthTokens, err error) (*op.Response, error) {
	if err != nil {
		return nil, translate(err)
	}
	return op.NewResponse(&oidc.AccessTokenResponse{
		AccessToken: tokens.Access, RefreshToken: tokens.Refresh, TokenType: oidc.BearerToken,
		ExpiresIn: uint64(account.AccessTokenLifetime.Seconds()), Scope: []string{scope},
	}), nil
}

// translate gives the library an error that it may show, since it shows the text of any.
func translate(err error) error {
	if _, ok := errors.AsType[*oidc.Error](err); ok {
		return err
	}
	p := problem.Of(err)
	if p.Status < http.StatusInternalServerError {
		return oidc.ErrInvalidGrant().WithDescription("%s", p.Detail)
	}
	return op.NewStatusError(oidc.ErrServerError().WithDescription("%s", p.Detail), p.Status)
}
