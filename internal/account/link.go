package account

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// LinkPaths are the portal pages that take each kind of link.
var LinkPaths = map[store.LinkPurpose]string{
	store.LinkSetup: "/setup", store.LinkInvitation: "/invitation", store.LinkReset: "/reset",
}

var linkLifetimes = map[store.LinkPurpose]time.Duration{
	store.LinkSetup: 24 * time.Hour, store.LinkInvitation: 7 * 24 * time.Hour, store.LinkReset: 24 * time.Hour,
}

// ErrLinkEnded is the one answer to a link that is unknown, used, withdrawn or expired.
var ErrLinkEnded = fault.New(fault.NotFound, "link_ended", "This link has been used, withdrawn or has expired. Ask an admin for a new one.")

// Link is a one-time link, which lets its holder choose a password.
type Link struct {
	Purpose   store.LinkPurpose
	Workspace string
	Email     string
	ExpiresAt time.Time

	// Path is the link's address below the public URL. It holds the secret, and is set only on a new link.
	Path string

	// Mailed says that a new link went to its user. If that was tried and failed, MailProblem says why.
	Mailed      bool
	MailProblem string
}

// CreateLink makes an invitation for a user who has no password, or a reset link for one who has,
// in place of any earlier link. The old password works until the link is used.
func (s *Service) CreateLink(ctx context.Context, by *identity.Person, email string) (*Link, error) {
	w, user, err := s.subject(by, email)
	if err != nil {
		return nil, err
	}
	if err := mayIssue(by, user.Policy.Role); err != nil {
		return nil, err
	}
	methods, err := s.SignInMethods(ctx, user.ID)
	if err != nil {
		return nil, err
	}
	purpose := store.LinkInvitation
	if methods[user.ID].Password {
		purpose = store.LinkReset
	}
	var link *Link
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		link, err = issue(ctx, q, by, &store.Link{Workspace: w.Name, Purpose: purpose, UserID: user.ID}, user.Policy.Email)
		return err
	})
	if err == nil {
		s.mail(ctx, by, link)
	}
	return link, err
}

// mail leaves the link good when it fails, for its maker to pass on.
func (s *Service) mail(ctx context.Context, by *identity.Person, link *Link) {
	if s.Mail == nil {
		return
	}
	err := s.Mail(ctx, by, link)
	if link.Mailed = err == nil; err != nil {
		link.MailProblem = err.Error()
	}
}

// mayIssue guards links, because whoever holds one can become its user, and so decide.
func mayIssue(by *identity.Person, role policy.Role) error {
	switch {
	case by.Channel != policy.ChannelPortal && by.Channel != policy.ChannelDataDir:
		return fault.New(fault.Forbidden, "session_required", "A link leads to a password, so a personal token cannot make one. Use the portal.")
	case !by.Role.IsAdmin():
		return fault.New(fault.Forbidden, "admin_required", "Only an admin makes invitations and reset links.")
	case role == policy.RoleOwner && by.Role != policy.RoleOwner:
		return fault.New(fault.Forbidden, "owner_required", "Only an owner makes a link for an owner.")
	}
	return nil
}

func issue(ctx context.Context, q *store.Queries, by *identity.Person, row *store.Link, email string) (*Link, error) {
	plain := secret.NewToken(linkPrefix)
	row.ExpiresAt = time.Now().Add(linkLifetimes[row.Purpose])
	row.IssuerID = by.UserID
	if err := q.PutLink(ctx, secret.HashOf(plain), row); err != nil {
		return nil, err
	}
	link := &Link{Purpose: row.Purpose, Workspace: row.Workspace, Email: email, ExpiresAt: row.ExpiresAt, Path: LinkPaths[row.Purpose] + "?token=" + plain}
	event := journal.Change(by, "create", string(row.Purpose)+"_link", email)
	return link, q.Journal(ctx, event)
}

// WithdrawLink ends the user's open link.
func (s *Service) WithdrawLink(ctx context.Context, by *identity.Person, email string) error {
	if err := by.Need(identity.Manage); err != nil {
		return err
	}
	_, user, err := s.subject(by, email)
	if err != nil {
		return err
	}
	return s.store.Tx(ctx, func(q *store.Queries) error {
		if deleted, err := q.DeleteLink(ctx, user.ID); !deleted {
			return err
		}
		return q.Journal(ctx, journal.Change(by, "revoke", "link", user.Policy.Email))
	})
}

// Link says what a link is for, and leaves it usable.
func (s *Service) Link(ctx context.Context, linkSecret string) (*Link, error) {
	row, err := s.store.Link(ctx, secret.HashOf(linkSecret))
	if err != nil {
		return nil, orMissing(err, ErrLinkEnded)
	}
	link := &Link{Purpose: row.Purpose, Workspace: row.Workspace, ExpiresAt: row.ExpiresAt}
	if row.Purpose == store.LinkSetup {
		if !s.NeedsSetup() {
			return nil, ErrLinkEnded
		}
		return link, nil
	}
	user, err := s.linkUser(row)
	if err != nil {
		return nil, err
	}
	link.Email = user.Policy.Email
	return link, nil
}

// linkUser returns whom a link is for, provided that its issuer could still issue it.
func (s *Service) linkUser(row *store.Link) (*snapshot.User, error) {
	user := s.user(row.Workspace, row.UserID)
	if user == nil {
		return nil, ErrLinkEnded
	}
	if row.IssuerID != "" {
		if issuer := s.user(row.Workspace, row.IssuerID); issuer == nil || mayIssue(browser(issuer), user.Policy.Role) != nil {
			return nil, ErrLinkEnded
		}
	}
	return user, nil
}

// UseLink uses up an invitation or reset link, sets the password, ends the user's sessions and opens a new one.
func (s *Service) UseLink(ctx context.Context, linkSecret, password string) (*Session, error) {
	// Looking first keeps strangers from spending the hashing.
	if _, err := s.Link(ctx, linkSecret); err != nil {
		return nil, err
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return nil, err
	}
	var session *Session
	err = s.store.Tx(ctx, func(q *store.Queries) error {
		row, err := q.TakeLink(ctx, secret.HashOf(linkSecret))
		if err != nil {
			return orMissing(err, ErrLinkEnded)
		}
		user, err := s.linkUser(row)
		if err != nil {
			return err
		}
		if err := putPassword(ctx, q, browser(user), "set", user.ID, user.Policy.Email, hash); err != nil {
			return err
		}
		session, err = insertSession(ctx, q, browser(user), string(row.Purpose)+"_link")
		return err
	})
	return session, err
}

// Invite adds a user and returns the link with which they choose a password.
func (s *Service) Invite(ctx context.Context, by *identity.Person, user *config.User) (link *Link, err error) {
	if err := mayIssue(by, user.Role); err != nil {
		return nil, err
	}
	w, err := s.Workspace(by.Workspace)
	if err != nil {
		return nil, err
	}
	if email := user.Ref().Name; w.Users[email] != nil {
		return nil, fault.New(fault.Conflict, "user_exists", "%s is already a user. Make them a new link instead.", email)
	}
	err = s.snapshots.Change(ctx, w.Name, func(q *store.Queries) error {
		item, err := manage.PutUser(ctx, q, by, user)
		if err == nil {
			link, err = issue(ctx, q, by, &store.Link{Workspace: w.Name, Purpose: store.LinkInvitation, UserID: item.ID}, item.Doc.Email)
		}
		return err
	})
	if err == nil {
		s.mail(ctx, by, link)
	}
	return link, err
}
