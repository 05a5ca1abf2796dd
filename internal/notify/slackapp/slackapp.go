// Package slackapp is Holdpoint's Slack app as the sender and the handler of clicks share it: its client, who
// counts as a member of its team, and text that Slack shows as it is.
package slackapp

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/slack-go/slack"

	"github.com/holdpoint/holdpoint/internal/netguard"
)

// The action ids of a message's buttons. The value of a review button is the gate's id.
const (
	ActionOpen   = "open"
	ActionReview = "review"
)

// ErrNotMember means that Slack does not vouch for somebody.
var ErrNotMember = errors.New("no active member of the app's Slack workspace has that confirmed email address")

// Config names the app. It is off when BotToken is empty.
type Config struct {
	BotToken      string `placeholder:"xoxb-…" help:"The app's bot token. Prefer the variable: other users can see a command line."`
	SigningSecret string `placeholder:"SECRET" help:"Takes clicks over HTTP, at /slack/interactions."`
	AppToken      string `placeholder:"xapp-…" help:"Takes clicks over Socket Mode, which needs no public address."`
	APIURL        string `name:"api-url" placeholder:"URL" help:"Slack's API, if not https://slack.com/api."`
}

// App is a configured app.
type App struct {
	Config
	API *slack.Client

	team atomic.Pointer[string]
}

// New checks the settings without calling Slack, and returns nil if they name no app.
func New(c Config) (*App, error) {
	api := cmp.Or(c.APIURL, slack.APIURL)
	switch {
	case c.BotToken == "" && c.SigningSecret == "" && c.AppToken == "":
		return nil, nil //nolint:nilnil // Having no app is not an error.
	case c.BotToken == "":
		return nil, errors.New("the Slack app needs --slack-bot-token")
	case c.SigningSecret == "" && c.AppToken == "":
		return nil, errors.New("the Slack app needs --slack-signing-secret or --slack-app-token, to hear of clicks")
	case netguard.CheckURL(api) != nil:
		return nil, errors.New("--slack-api-url must be an http:// or https:// address")
	}
	return &App{Config: c, API: slack.New(c.BotToken,
		slack.OptionAPIURL(strings.TrimRight(api, "/")+"/"), slack.OptionAppLevelToken(c.AppToken),
		slack.OptionHTTPClient(netguard.New(netguard.Options{AllowPrivate: true}).Standard()),
	)}, nil
}

// Email returns the confirmed address of a member of the app's own team, in lower case.
func (a *App) Email(ctx context.Context, userID string) (string, error) {
	user, err := a.API.GetUserInfoContext(ctx, userID)
	if err := a.vouch(ctx, user, err); err != nil {
		return "", err
	}
	return strings.ToLower(user.Profile.Email), nil
}

// UserID is Email the other way round.
func (a *App) UserID(ctx context.Context, email string) (string, error) {
	user, err := a.API.GetUserByEmailContext(ctx, email)
	if err := a.vouch(ctx, user, err); err != nil {
		return "", err
	}
	return user.ID, nil
}

// vouch judges the result of a lookup. Somebody in a shared channel belongs to another team, whose admins can
// give them any address.
func (a *App) vouch(ctx context.Context, user *slack.User, err error) error {
	if code := Code(err); code == "user_not_found" || code == "users_not_found" {
		return ErrNotMember
	} else if err != nil {
		return err
	}
	if a.team.Load() == nil {
		self, err := a.API.AuthTestContext(ctx)
		if err != nil {
			return err
		}
		a.team.Store(&self.TeamID)
	}
	if user.TeamID == "" || user.TeamID != *a.team.Load() || user.IsStranger || user.IsBot || user.Deleted ||
		!user.IsEmailConfirmed || user.Profile.Email == "" {
		return ErrNotMember
	}
	return nil
}

var errorCode = regexp.MustCompile(`^[a-z_]{1,60}$`)

// Code returns the code with which Slack refused a request, such as channel_not_found, or nothing.
func Code(err error) string {
	if refused, ok := errors.AsType[slack.SlackErrorResponse](err); ok && errorCode.MatchString(refused.Err) {
		return refused.Err
	}
	return ""
}
