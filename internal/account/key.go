package account

import (
	"context"
	"time"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// maxKeysPerMember bounds what a member can add to the keys that every replica keeps in memory.
const maxKeysPerMember = 200

var errNoKey = fault.New(fault.NotFound, "key_not_found", "There is no such key.")

// Key is a key as its owner or an admin sees it.
type Key struct {
	ID     string        `json:"id"`
	Kind   store.KeyKind `json:"kind" enum:"secret,oauth" doc:"An oauth key stands behind the tokens of one MCP client."`
	Name   string        `json:"name,omitempty"`
	User   string        `json:"user"`
	Agent  string        `json:"agent"`
	Secret string        `json:"secret,omitempty" doc:"Given once, when the key is made or rotated."`
	Reach
	Lifetime
}

// NewKey asks for a key.
type NewKey struct {
	Name  string `json:"name,omitempty"`
	User  string `json:"user,omitempty" doc:"An email address. The default is whoever asks."`
	Agent string `json:"agent,omitempty" doc:"The default is the agent that the key's servers name. Only an admin picks another."`
	Reach
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
}

// CreateKey makes a key. A member makes one only for themselves, for servers that admit them, with the agent that those name.
func (s *Service) CreateKey(ctx context.Context, by *identity.Person, req NewKey) (*Key, error) {
	plain, hash := newKeySecret()
	key, err := s.createKey(ctx, by, req, store.KeySecret, hash)
	if err == nil {
		key.Secret = plain
	}
	return key, err
}

func (s *Service) createKey(ctx context.Context, by *identity.Person, req NewKey, kind store.KeyKind, hash []byte) (*Key, error) {
	if err := by.Need(identity.Manage); err != nil {
		return nil, err
	}
	w, user, err := s.subject(by, req.User)
	if err != nil {
		return nil, err
	}
	for _, err := range []error{CheckName("name", req.Name), checkExpiry(req.ExpiresAt), req.check()} {
		if err != nil {
			return nil, err
		}
	}
	agent, err := agentFor(w, by, user, req.Servers, req.Agent)
	if err != nil {
		return nil, err
	}
	if err := checkTools(w, req.Tools); err != nil {
		return nil, err
	}
	row := &store.Key{
		ID: id.New("key"), Workspace: w.Name, UserID: user.ID, AgentID: agent.ID, Kind: kind, Name: req.Name, SecretHash: hash,
		Servers: req.Servers, Tools: req.Tools, Ceiling: req.Ceiling, Surface: string(req.Surface), ExpiresAt: req.ExpiresAt,
	}
	if err := s.snapshots.Change(ctx, w.Name, func(q *store.Queries) error {
		count, err := q.CountLiveKeys(ctx, w.Name, user.ID)
		if err != nil {
			return err
		}
		if count >= maxKeysPerMember && !by.Role.IsAdmin() {
			return fault.New(fault.TooMany, "too_many_keys", "A member may have %d live keys. Revoke one first.", maxKeysPerMember)
		}
		if err := q.InsertKey(ctx, row); err != nil {
			return err
		}
		return journalKey(ctx, q, by, "create", keyOf(w, row))
	}); err != nil {
		return nil, err
	}
	return keyOf(w, row), nil
}

// Keys lists keys, newest first.
func (s *Service) Keys(ctx context.Context, by *identity.Person, page Page) ([]*Key, error) {
	w, userID, err := s.listed(by, page.User)
	if err != nil {
		return nil, err
	}
	s.flushUsage(ctx)
	rows, err := s.store.Keys(ctx, w.Name, userID, page.Before, page.Limit)
	keys := make([]*Key, len(rows))
	for i, row := range rows {
		keys[i] = keyOf(w, row)
	}
	return keys, err
}

// RotateKey gives a key a new secret. The old one stops working; the key's id, calls and standing answers stay.
func (s *Service) RotateKey(ctx context.Context, by *identity.Person, keyID string) (*Key, error) {
	plain, hash := newKeySecret()
	key, err := s.changeKey(ctx, by, keyID, "rotate", func(row *store.Key) error {
		if row.Kind != store.KeySecret {
			return fault.New(fault.Conflict, "key_has_no_secret", "This key stands behind OAuth tokens, which its client renews.")
		}
		row.SecretHash = hash
		return nil
	})
	if err == nil {
		key.Secret = plain
	}
	return key, err
}

// NarrowKey tightens what a key may call. Fields left empty stay as they are, and none can be widened.
func (s *Service) NarrowKey(ctx context.Context, by *identity.Person, keyID string, to Reach) (*Key, error) {
	if err := to.check(); err != nil {
		return nil, err
	}
	return s.changeKey(ctx, by, keyID, "narrow", to.narrow)
}

// RevokeKey ends a key. Its waiting calls will not run.
func (s *Service) RevokeKey(ctx context.Context, by *identity.Person, keyID string) error {
	_, err := s.changeKey(ctx, by, keyID, "revoke", func(row *store.Key) error {
		row.RevokedAt = new(time.Now())
		return nil
	})
	return err
}

// changeKey edits a live key that is the person's own, or anybody's for an admin.
func (s *Service) changeKey(ctx context.Context, by *identity.Person, keyID, action string, edit func(*store.Key) error) (key *Key, err error) {
	if err := by.Need(identity.Manage); err != nil {
		return nil, err
	}
	w, err := s.Workspace(by.Workspace)
	if err != nil {
		return nil, err
	}
	err = s.snapshots.Change(ctx, w.Name, func(q *store.Queries) error {
		row, err := q.Key(ctx, w.Name, keyID)
		if err != nil {
			return orMissing(err, errNoKey)
		}
		if row.Kind == store.KeyInternal || row.UserID != by.UserID && !by.Role.IsAdmin() {
			return errNoKey
		}
		if status := keyOf(w, row).Status; status != Active {
			return fault.New(fault.Conflict, "key_ended", "The key is already %s.", status)
		}
		if err := edit(row); err != nil {
			return err
		}
		if err := q.UpdateKey(ctx, row); err != nil {
			return err
		}
		key = keyOf(w, row)
		return journalKey(ctx, q, by, action, key)
	})
	return key, err
}

// ByKey returns the caller whose key this is, from memory.
func (s *Service) ByKey(ctx context.Context, keySecret string) (*snapshot.Caller, error) {
	caller, err := s.snapshots.Caller(ctx, keySecret)
	if err == nil {
		s.usage.note(caller.Key.ID)
	}
	return caller, err
}

func newKeySecret() (string, []byte) {
	plain := secret.NewToken(KeyPrefix)
	hash := secret.HashOf(plain)
	return plain, hash[:]
}

func keyOf(w *snapshot.Workspace, row *store.Key) *Key {
	key := &Key{
		ID: row.ID, Kind: row.Kind, Name: row.Name, User: emailOf(w, row.UserID), Reach: reachOf(row),
		Lifetime: lifetime(row.CreatedAt, row.ExpiresAt, row.LastUsedAt, row.RevokedAt),
	}
	for name, agent := range w.Agents {
		if agent.ID == row.AgentID {
			key.Agent = name
		}
	}
	return key
}

func journalKey(ctx context.Context, q *store.Queries, by *identity.Person, action string, key *Key) error {
	event := journal.Change(by, action, "key", key.ID)
	event.KeyId, event.Agent, event.Message = key.ID, key.Agent, "A key of "+key.User+"."
	return q.Journal(ctx, event)
}
