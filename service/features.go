package service

import (
	"context"

	sdk "go.temporal.io/sdk/worker"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/apiserver"
	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/apiserver/slack"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/sso"
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/turns"
	"github.com/holdpoint/holdpoint/worker"
)

// Features are the settings of optional parts. They are also the flags of holdpoint serve.
type Features struct {
	Notifications Notifications `embed:""`
	SignIn        SignIn        `embed:""`
}

// SignIn are the settings of single sign-on.
type SignIn struct {
	OIDC sso.Config `embed:"" prefix:"oidc-" group:"Single sign-on"`
}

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

// addNotifications sends notes, and takes clicks from Slack.
func (s *Service) addNotifications() {
	s.Worker.Register = append(s.Worker.Register, func(r sdk.Registry) { r.RegisterActivity(&activities.Notices{Service: s.Notify}) })
	s.loops = append(s.loops, s.Notify.Run)
	s.Manage.Failing = s.Notify.Warnings
	if s.Notify.Senders().Mail {
		s.Accounts.Mail = func(ctx context.Context, by *identity.Person, link *account.Link) error {
			return s.Notify.MailLink(ctx, by, link.Email, link.Purpose, s.Guard.URL(link.Path), link.ExpiresAt)
		}
	}
	rest.RegisterNotifications(s.API, s.Notify)
	if app := s.Notify.Slack(); app != nil {
		clicks := slack.New(app, s.Gate, s.Policy, s.Store)
		if app.SigningSecret != "" {
			s.Router.POST(slack.Path, s.Guard.Require(auth.Public), clicks.Handle)
		}
		s.loops = append(s.loops, clicks.Run)
	}
}

// addRuns runs authored workflows.
func (s *Service) addRuns(publicURL string) {
	service := runs.New(runs.Options{
		Store: s.Store, Policy: s.Policy, Gate: s.Gate, Accounts: s.Accounts, Manage: s.Manage, PublicURL: publicURL, Stopping: s.stopping,
	})
	s.Policy.SetRunner(service)
	s.Catalog.SetDrafter(service)
	working := worker.Runs{Worker: s.Worker, Service: service}
	s.Worker.Register = append(s.Worker.Register, working.Register)
	s.Worker.Trims = append(s.Worker.Trims, service.Trim)
	s.loops = append(s.loops, working.Run)
	s.recoveries = append(s.recoveries, service.AbandonOpen)
	s.MountRuns(service)
}

// addTurns runs agents, and serves them to people and to other programs.
func (s *Service) addTurns() {
	agents := turns.New(turns.Options{Store: s.Store, Policy: s.Policy, Gate: s.Gate, Stopping: s.Stopping})
	work := worker.Turns{Worker: s.Worker, Service: agents}
	s.Worker.Register = append(s.Worker.Register, work.Register)
	s.Worker.Trims = append(s.Worker.Trims, agents.Trim)
	s.loops = append(s.loops, work.Run)
	s.recoveries = append(s.recoveries, agents.AbandonOpen)
	s.MountTurns(agents)
}
