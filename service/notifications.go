package service

import "github.com/holdpoint/holdpoint/internal/config"

// Notifications are the settings of the mail server and the Slack app.
type Notifications struct{}

func (*Options) senders() config.Senders { return config.Senders{} }

func (*Service) addNotifications(*Options) error { return nil }
