package service

import (
	sdk "go.temporal.io/sdk/worker"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/apiserver"
	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/apiserver/slack"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
)

// Notifications are the settings of the mail server and the Slack app.
type Notifications struct {
	SMTP  notify.MailConfig `embed:"" prefix:"smtp-" group:"Email"`
	Slack slackapp.Config   `embed:"" prefix:"slack-" group:"Slack app"`
}

func (o *Options) senders() config.Senders {
	return config.Senders{Mail: o.Notifications.SMTP.Host != "", Slack: o.Notifications.Slack.BotToken != ""}
}

func notifier(p *apiserver.Parts, o *Options) (*notify.Service, error) {
	mailer, err := notify.NewMailer(o.Notifications.SMTP)
	if err != nil {
		return nil, err
	}
	app, err := slackapp.New(o.Notifications.Slack)
	if err != nil {
		return nil, err
	}
	return notify.New(notify.Options{Store: p.Store, Policy: p.Policy, Gates: p.Gate, PublicURL: o.PublicURL, Mail: mailer, Slack: app}), nil
}

func (s *Service) addNotifications(*Options) error {
	s.Worker.Register = append(s.Worker.Register, func(r sdk.Registry) { r.RegisterActivity(&activities.Notices{Service: s.Notify}) })
	s.loops = append(s.loops, s.Notify.Run)
	s.Manage.Failing = s.Notify.Warnings
	rest.RegisterNotifications(s.API, s.Notify)
	if app := s.Notify.Slack(); app != nil {
		clicks := slack.New(app, s.Gate, s.Policy, s.Store)
		if app.SigningSecret != "" {
			s.Router.POST(slack.Path, s.Guard.Require(auth.Public), clicks.Handle)
		}
		s.loops = append(s.loops, clicks.Run)
	}
	return nil
}
