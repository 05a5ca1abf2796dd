package notify

import (
	"context"
	"errors"
	"time"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

// linksPerMinute keeps one admin from using invitations to flood other people's addresses.
const linksPerMinute = 30

// MailLink mails a one-time link to its user, once: the link is a secret, so it is never queued.
// Call it only when there is a mail server. Its error may be shown to whoever made the link.
func (s *Service) MailLink(ctx context.Context, by *identity.Person, to string, purpose store.LinkPurpose, url string, expires time.Time) error {
	if taken, _ := s.store.TakeRate(ctx, "links "+by.Workspace+" "+by.Email, linksPerMinute, time.Minute); !taken {
		return errors.New("too many links were mailed in the last minute")
	}
	w := &wording{
		Title: "You are invited to Holdpoint", Text: "Whoever opens this link chooses your password, so pass it to nobody. It works once.",
		Facts: []fact{{"Workspace", by.Workspace}, {"Made by", line(by.Email, longestName)}, {"Lapses", expires.UTC().Format("2 Jan 15:04 UTC")}},
		Open:  link{"Choose a password", url},
	}
	if purpose == store.LinkReset {
		w.Title = "Choose a new Holdpoint password"
	}
	if f := s.mail.write(ctx, to, id.New("msg"), w); f != nil {
		return errors.New(f.cause)
	}
	return nil
}
