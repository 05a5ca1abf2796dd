package service

import (
	"github.com/holdpoint/holdpoint/apiserver"
	"github.com/holdpoint/holdpoint/gate"
	own "github.com/holdpoint/holdpoint/gate/credentials"
	"github.com/holdpoint/holdpoint/internal/sso"
)

// SignIn are the settings of single sign-on.
type SignIn struct {
	OIDC sso.Config `embed:"" prefix:"oidc-" group:"Single sign-on"`
}

func credentials(p *apiserver.Parts) gate.Credentials {
	return own.New(p.Store, p.Policy, p.Guard.URL(""))
}

func (s *Service) addSignIn(o *Options) error {
	provider, err := sso.New(o.SignIn.OIDC, s.Guard.URL(""), s.Accounts, s.Store)
	if err == nil {
		s.MountSignIn(provider)
	}
	return err
}
