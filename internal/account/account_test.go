package account_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	owner    = "owner@example.com"
	admin    = "admin@example.com"
	member   = "member@example.com"
	password = "a long enough password"
)

var dataDir = identity.DataDir(store.DefaultWorkspace)

type fixture struct {
	*account.Service
	t         testing.TB
	ctx       context.Context
	database  string
	store     *store.Store
	snapshots *snapshot.Cache
	manage    *manage.Service
}

// replica starts the service on a database, which other replicas may share.
func replica(tb testing.TB, database string) *fixture {
	tb.Helper()
	s := storetest.Open(tb, database)
	snapshots, writer := snapshot.New(s, nil), journal.NewWriter(s, tb.TempDir())
	require.NoError(tb, snapshots.Refresh(tb.Context()))
	var running sync.WaitGroup
	running.Go(func() { writer.Run(tb.Context()) })
	tb.Cleanup(running.Wait)
	return &fixture{account.New(s, snapshots, writer), tb, tb.Context(), database, s, snapshots, manage.New(s, snapshots, config.Senders{})}
}

func start(tb testing.TB) *fixture {
	tb.Helper()
	f := replica(tb, storetest.URL(tb))
	f.save(
		&config.User{Email: owner, Role: policy.RoleOwner}, &config.User{Email: admin, Role: policy.RoleAdmin}, &config.User{Email: member},
		&config.Agent{Name: "careful"}, &config.Agent{Name: "bold", Level: policy.LevelFull},
		&config.Server{Name: "main", Agent: "careful"}, &config.Server{Name: "fast", Agent: "bold"},
		&config.Server{Name: "bare"}, &config.Server{Name: "finance", Agent: "careful", Groups: []string{"finance"}},
	)
	return f
}

func (f *fixture) save(docs ...config.Doc) {
	f.t.Helper()
	for _, doc := range docs {
		_, err := f.manage.Save(f.ctx, dataDir, doc, manage.AnyRevision)
		require.NoError(f.t, err)
	}
}

func (f *fixture) user(email string) *snapshot.User {
	return f.snapshots.Workspace(store.DefaultWorkspace).Users[email]
}

func (f *fixture) browser(email string) *identity.Person {
	return f.user(email).Person(policy.ChannelPortal, identity.Read, identity.Manage, identity.Decide)
}

func (f *fixture) script(email string, scopes ...identity.Scope) *identity.Person {
	return f.user(email).Person(policy.ChannelAPI, scopes...)
}

func (f *fixture) signIn(email, password string) (*account.Session, error) {
	return f.SignIn(f.ctx, "", email, account.Proof{Password: password, Address: "192.0.2.1"})
}

// age moves a time column of every row of a table into the past.
func (f *fixture) age(table, column string) {
	storetest.Exec(f.t, f.database, "UPDATE "+table+" SET "+column+" = now() - interval '1 hour' WHERE "+column+" IS NOT NULL")
}

// changes returns the journalled changes to a kind of thing as "author action", oldest first.
func (f *fixture) changes(resource string) (lines []string) {
	records, err := f.store.Records(f.ctx, store.DefaultWorkspace, store.JournalFilter{Kind: journal.KindChange}, "", 1000)
	require.NoError(f.t, err)
	for _, record := range records {
		if e := record.GetEvent(); e.GetManagement().GetResource() == resource {
			lines = append([]string{e.GetUser() + " " + e.GetOutcome()}, lines...)
		}
	}
	return lines
}

func secretOf(link *account.Link) string {
	_, secret, _ := strings.Cut(link.Path, "?token=")
	return secret
}

func codeOf(err error) string {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f.Code
	} else if err != nil {
		return err.Error()
	}
	return ""
}

// race runs try n times at once and counts the outcomes by code.
func race(n int, try func() error) map[string]int {
	var (
		mu       sync.Mutex
		all      sync.WaitGroup
		outcomes = map[string]int{}
	)
	for range n {
		all.Go(func() {
			code := codeOf(try())
			mu.Lock()
			defer mu.Unlock()
			outcomes[code]++
		})
	}
	all.Wait()
	return outcomes
}

func TestRemovingAUserEndsEverythingOfTheirs(t *testing.T) {
	t.Parallel()
	f := start(t)
	require.NoError(t, f.SetPassword(f.ctx, dataDir, member, password))
	session, err := f.signIn(member, password)
	require.NoError(t, err)
	key, err := f.CreateKey(f.ctx, session.Person, account.NewKey{Reach: account.Reach{Servers: []string{"main"}}})
	require.NoError(t, err)
	token, err := f.CreateToken(f.ctx, session.Person, account.NewToken{Scopes: []identity.Scope{identity.Decide}}, account.Proof{})
	require.NoError(t, err)
	link, err := f.CreateLink(f.ctx, dataDir, member)
	require.NoError(t, err)

	stored := strings.Join(storetest.Strings(t, f.database, `SELECT t::text FROM passwords t UNION ALL SELECT t::text FROM sessions t
		UNION ALL SELECT t::text FROM keys t UNION ALL SELECT t::text FROM personal_tokens t UNION ALL SELECT t::text FROM links t
		UNION ALL SELECT encode(record, 'escape') FROM journal`), "\n")
	require.Contains(t, stored, "$argon2id$")
	for _, secret := range []string{password, session.Secret, key.Secret, token.Secret, secretOf(link)} {
		require.NotContains(t, stored, secret)
	}

	_, err = f.manage.Delete(f.ctx, dataDir, config.KindUser.Ref(member), manage.AnyRevision)
	require.NoError(t, err)
	f.save(&config.User{Email: member})

	_, err = f.BySession(f.ctx, session.Secret)
	require.ErrorIs(t, err, account.ErrUnauthenticated)
	_, err = f.ByToken(f.ctx, token.Secret)
	require.ErrorIs(t, err, account.ErrUnauthenticated)
	_, err = f.ByKey(f.ctx, key.Secret)
	require.ErrorIs(t, err, snapshot.ErrBadKey)
	_, err = f.Link(f.ctx, secretOf(link))
	require.ErrorIs(t, err, account.ErrLinkEnded)
	_, err = f.signIn(member, password)
	require.ErrorIs(t, err, account.ErrWrongPassword)
}
