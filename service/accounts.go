package service

import (
	"github.com/holdpoint/holdpoint/apiserver"
	"github.com/holdpoint/holdpoint/gate"
)

// SignIn are the settings of single sign-on.
type SignIn struct{}

func credentials(*apiserver.Parts) gate.Credentials { return nil }

func (*Service) addSignIn(*Options) error { return nil }
