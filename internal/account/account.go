// Package account is how people and agents prove who they are: passwords, browser sessions,
// one-time links, personal tokens and keys.
//
// Only hashes of secrets are stored. Every change is journalled in its own transaction. A credential that
// can decide comes only from a person's password or browser session, never from a key or another token.
package account

import (
	"context"
	"log/slog"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/time/rate"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// The prefixes of secrets, by which a credential's kind is known without looking it up.
const (
	KeyPrefix   = "hpk_"
	TokenPrefix = "hpt_"
	OAuthPrefix = "hpo_"

	sessionPrefix = "hps_"
	linkPrefix    = "hpl_"
	codePrefix    = "hpc_"
	refreshPrefix = "hpr_"
)

const (
	flushEvery    = 30 * time.Second
	sweepEvery    = 10 * time.Minute
	maxNameLength = 100
)

// ErrUnauthenticated is the one answer to a credential that is unknown, expired or revoked.
var ErrUnauthenticated = fault.New(fault.Unauthenticated, "unauthenticated", "The credential is unknown, expired or revoked.")

// Service manages credentials. It is safe for concurrent use.
type Service struct {
	// Mail sends a new link to its user. It is nil without a mail server, and its error may be shown.
	Mail func(ctx context.Context, by *identity.Person, link *Link) error

	store     *store.Store
	snapshots *snapshot.Cache
	journal   *journal.Writer
	usage     usage
	access    accessTokens
	failures  *rate.Limiter
}

// New returns the service. Keys' last use is written only while Run runs.
func New(s *store.Store, snapshots *snapshot.Cache, j *journal.Writer) *Service {
	return &Service{store: s, snapshots: snapshots, journal: j, failures: rate.NewLimiter(rate.Every(reportEvery), reportBurst)}
}

// Run writes when keys were last used and clears out what has expired, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	flush, sweep := time.NewTicker(flushEvery), time.NewTicker(sweepEvery)
	defer flush.Stop()
	defer sweep.Stop()
	for {
		select {
		case <-flush.C:
			s.flushUsage(ctx)
		case <-sweep.C:
			s.access.sweep()
			if err := s.store.DeleteExpiredAccess(ctx); err != nil {
				slog.Warn("expired sessions could not be deleted", "error", err)
			}
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			s.flushUsage(last)
			return
		}
	}
}

// Refused journals a refusal before it is answered, or keeps it on disk while the journal is down.
func (s *Service) Refused(event *holdpointv1.Event) {
	if record := s.store.Record(event, nil); s.journal.Commit(record) != nil {
		_ = s.journal.Spool(record)
	}
}

// Workspace returns the current state of a workspace.
func (s *Service) Workspace(name string) (*snapshot.Workspace, error) {
	if w := s.snapshots.Workspace(name); w != nil {
		return w, nil
	}
	return nil, fault.New(fault.NotFound, "workspace_not_found", "There is no workspace named %q.", journal.Name(name))
}

// SeveralWorkspaces reports whether signing in may need a workspace's name.
func (s *Service) SeveralWorkspaces() bool { return len(s.snapshots.Workspaces()) > 1 }

// subject returns the user whom a request is about: the one named, or else its author.
// A member may name only themselves, and is refused before learning who else exists.
func (s *Service) subject(by *identity.Person, email string) (*snapshot.Workspace, *snapshot.User, error) {
	w, err := s.Workspace(by.Workspace)
	if err != nil {
		return nil, nil, err
	}
	switch email = strings.ToLower(email); {
	case email == "" && by.UserID == "":
		return nil, nil, fault.New(fault.Invalid, "user_required", "Name the user by their email address.")
	case email == "":
		email = by.Email
	case email != by.Email && !by.Role.IsAdmin():
		return nil, nil, fault.New(fault.Forbidden, "admin_required", "Only an admin may do this for another user.")
	}
	if user := w.Users[email]; user != nil {
		return w, user, nil
	}
	return nil, nil, fault.New(fault.NotFound, "user_not_found", "The workspace %s has no user %q.", w.Name, journal.Name(email))
}

// Page selects part of a list of keys or tokens. A member sees only their own.
type Page struct {
	User   string
	Before string
	Limit  int
}

// listed returns the id of the user whose credentials a list shows, or nothing for everybody's.
func (s *Service) listed(by *identity.Person, email string) (*snapshot.Workspace, string, error) {
	if email == "" && by.Role.IsAdmin() {
		w, err := s.Workspace(by.Workspace)
		return w, "", err
	}
	w, user, err := s.subject(by, email)
	if err != nil {
		return nil, "", err
	}
	return w, user.ID, nil
}

// user returns the user behind a stored credential, or nil once they have been removed.
func (s *Service) user(workspace, id string) *snapshot.User {
	if w := s.snapshots.Workspace(workspace); w != nil {
		return w.UsersByID[id]
	}
	return nil
}

func emailOf(w *snapshot.Workspace, userID string) string {
	if user := w.UsersByID[userID]; user != nil {
		return user.Policy.Email
	}
	return ""
}

// Status is whether a key or token works.
type Status string

// The statuses.
const (
	Active  Status = "active"
	Expired Status = "expired"
	Revoked Status = "revoked"
)

// Lifetime is the dates of a key or token.
type Lifetime struct {
	Status     Status     `json:"status" enum:"active,expired,revoked"`
	CreatedAt  time.Time  `json:"created_at"`
	ExpiresAt  *time.Time `json:"expires_at,omitempty"`
	LastUsedAt *time.Time `json:"last_used_at,omitempty" doc:"To the minute."`
	RevokedAt  *time.Time `json:"revoked_at,omitempty"`
}

func lifetime(created time.Time, expires, used, revoked *time.Time) Lifetime {
	status := Active
	if revoked != nil {
		status = Revoked
	} else if expires != nil && !expires.After(time.Now()) {
		status = Expired
	}
	return Lifetime{status, created, expires, used, revoked}
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid", format, args...)
}

// CheckName refuses a label that is too long, or that could hide or reorder the text around it.
func CheckName(field, name string) error {
	if !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxNameLength ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return invalid("The %s must be one line of at most %d visible characters.", field, maxNameLength)
	}
	return nil
}

func checkExpiry(at *time.Time) error {
	if at != nil && !at.After(time.Now()) {
		return invalid("The expiry is in the past.")
	}
	return nil
}
