package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Me is the person behind a credential.
type Me struct {
	Workspace string           `json:"workspace"`
	Email     string           `json:"email"`
	Role      policy.Role      `json:"role"`
	Groups    []string         `json:"groups"`
	Scopes    []identity.Scope `json:"scopes"`
}

// SignIn asks for a browser session.
type SignIn struct {
	Email     string `json:"email"`
	Password  string `json:"password"`
	Workspace string `json:"workspace,omitempty" doc:"Needed only for somebody who belongs to more than one."`
}

// PasswordChange replaces the person's own password.
type PasswordChange struct {
	Current  string `json:"current"`
	Password string `json:"password"`
}

// NewPassword gives a user a password.
type NewPassword struct {
	Password string `json:"password"`
}

// Invitation adds a user who then chooses a password.
type Invitation struct {
	Email  string      `json:"email"`
	Role   policy.Role `json:"role,omitempty"`
	Groups []string    `json:"groups,omitempty"`
}

// OneTimeLink lets whoever opens it choose the user's password.
type OneTimeLink struct {
	Purpose   store.LinkPurpose `json:"purpose" enum:"invitation,reset"`
	Email     string            `json:"email"`
	URL       string            `json:"url"`
	ExpiresAt time.Time         `json:"expires_at"`

	Mailed      bool   `json:"mailed" doc:"The link went to the user by email."`
	MailProblem string `json:"mail_problem,omitempty" doc:"Why it did not, where there is a mail server."`
}

// UserPath is the path of one user.
type UserPath struct {
	Email string `path:"email"`
}

func me(p *identity.Person) (*Reply[Me], error) {
	return reply(Me{p.Workspace, p.Email, p.Role, p.Groups, p.Scopes}, nil)
}

// RegisterSessions adds the routes for signing in, passwords and one-time links.
func RegisterSessions(api *auth.API) {
	const tag = "accounts"
	guard, accounts := api.Guard, api.Guard.Accounts()
	auth.Register(api, auth.Public, operation("signIn", http.MethodPost, "/v1/sessions", tag, "Sign in, which sets the session cookie"),
		func(ctx context.Context, in *struct{ Body SignIn }) (*Reply[Me], error) {
			c := auth.RequestOf(ctx)
			session, err := accounts.SignIn(ctx, in.Body.Workspace, in.Body.Email, auth.Proof(c, in.Body.Password))
			if err != nil {
				return nil, err
			}
			guard.StartSession(c, session)
			return me(session.Person)
		})
	auth.Register(api, auth.Public, operation("signOut", http.MethodDelete, "/v1/sessions/current", tag, "End the session in the cookie, if any"),
		func(ctx context.Context, _ *struct{}) (*struct{}, error) {
			return nil, guard.EndSession(auth.RequestOf(ctx))
		})
	auth.Register(api, auth.Person(identity.Read), operation("getMe", http.MethodGet, "/v1/me", tag, "Say whose credential this is"),
		func(ctx context.Context, _ *struct{}) (*Reply[Me], error) { return me(auth.PersonOf(ctx)) })

	auth.Register(api, auth.Person(identity.Read), operation("changePassword", http.MethodPut, "/v1/me/password", tag, "Change your password, which ends your other sessions"),
		func(ctx context.Context, in *struct{ Body PasswordChange }) (*struct{}, error) {
			c, by := auth.RequestOf(ctx), auth.PersonOf(ctx)
			session, err := accounts.ChangePassword(ctx, by, auth.Proof(c, in.Body.Current), in.Body.Password)
			if err == nil && by.Channel == policy.ChannelPortal {
				guard.StartSession(c, session)
			}
			return nil, err
		})
	admin := auth.Admin(identity.Manage)
	auth.Register(api, admin, operation("setPassword", http.MethodPut, "/v1/users/{email}/password", tag, "Set a user's password, as the data directory"),
		func(ctx context.Context, in *struct {
			UserPath
			Body NewPassword
		}) (*struct{}, error) {
			return nil, accounts.SetPassword(ctx, auth.PersonOf(ctx), in.Email, in.Body.Password)
		})

	shown := func(link *account.Link, err error) (*Reply[OneTimeLink], error) {
		if err != nil {
			return nil, err
		}
		return reply(OneTimeLink{link.Purpose, link.Email, guard.URL(link.Path), link.ExpiresAt, link.Mailed, link.MailProblem}, nil)
	}
	auth.Register(api, admin, operation("invite", http.MethodPost, "/v1/invitations", tag, "Add a user and make their link; not with a personal token"),
		func(ctx context.Context, in *struct{ Body Invitation }) (*Reply[OneTimeLink], error) {
			return shown(accounts.Invite(ctx, auth.PersonOf(ctx), &config.User{Email: in.Body.Email, Role: in.Body.Role, Groups: in.Body.Groups}))
		})
	auth.Register(api, admin, operation("createLink", http.MethodPost, "/v1/users/{email}/link", tag, "Make an invitation or reset link; not with a personal token"),
		func(ctx context.Context, in *UserPath) (*Reply[OneTimeLink], error) {
			return shown(accounts.CreateLink(ctx, auth.PersonOf(ctx), in.Email))
		})
	auth.Register(api, admin, operation("withdrawLink", http.MethodDelete, "/v1/users/{email}/link", tag, "Withdraw a user's open link"),
		func(ctx context.Context, in *UserPath) (*struct{}, error) {
			return nil, accounts.WithdrawLink(ctx, auth.PersonOf(ctx), in.Email)
		})
}
