package account

import (
	"cmp"
	"context"
	"log/slog"
	"net/netip"
	"time"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// attemptWindow is how long attempts are counted for.
const attemptWindow = 10 * time.Minute

// How many wrong passwords a window takes. The narrow limit is tried first and an attempt that it refuses
// counts toward no other, so one address cannot lock a person out everywhere.
const (
	maxPerEmailAndAddress = 10
	maxPerAddress         = 200
	maxPerEmail           = 100
)

// The rate at which a replica reports the failures that no limit above bounds.
const (
	reportEvery = time.Minute
	reportBurst = 30
)

// ErrTooManyAttempts is the answer past a limit, whether or not the user exists.
var ErrTooManyAttempts = fault.New(fault.TooMany, "too_many_attempts", "There have been too many attempts. Try again in 10 minutes.").Lasting(attemptWindow)

// countPasswordAttempt counts before the password is checked, so that parallel guesses cannot pass a limit.
// The function that it returns takes the attempt back once the password has proved right.
func (s *Service) countPasswordAttempt(ctx context.Context, email string, candidates []*snapshot.User, from string) (func(), error) {
	address := network(from)
	counters := []struct {
		name  []byte
		limit int
	}{
		{s.attemptName("password", email, address), maxPerEmailAndAddress},
		{s.attemptName("password address", "", address), maxPerAddress},
		{s.attemptName("password email", email, ""), maxPerEmail},
	}
	for _, counter := range counters {
		count, err := s.store.CountAttempt(ctx, counter.name, attemptWindow)
		if err != nil {
			return nil, err
		}
		if count == counter.limit+1 {
			s.reportFailure(ErrTooManyAttempts, cmp.Or(candidates...), from)
		}
		if count > counter.limit {
			return nil, ErrTooManyAttempts
		}
	}
	return func() {
		for _, counter := range counters {
			// A failure leaves the attempt counted, which is the safe side.
			_ = s.store.ForgiveAttempt(ctx, counter.name)
		}
	}, nil
}

// reportFailure journals and logs a wrong password or the start of a lockout. user is nil for an address that is
// nobody's, which is not recorded, because it may be a password. It does not wait: that would tell who exists.
//
// The limit for one email address bounds a user's wrong passwords. All else shares a rate, so that a flood neither
// fills the journal nor hides an attack on somebody.
func (s *Service) reportFailure(cause *fault.Error, user *snapshot.User, address string) {
	if (user == nil || cause == ErrTooManyAttempts) && !s.failures.Allow() {
		return
	}
	who := &identity.Person{Workspace: store.DefaultWorkspace, Channel: policy.ChannelPortal}
	if user != nil {
		who = browser(user)
	}
	event := journal.Refusal(who, cause.Code, "sign_in", "session", "password")
	event.Message = "From " + journal.Name(address) + "."
	s.journal.AddEvent(event)
	slog.Warn("a sign-in was refused", "reason", cause.Code, "user", who.Email, "address", address)
}

// attemptName is a digest because what is typed as an email address is sometimes a password.
func (s *Service) attemptName(what, email, address string) []byte {
	return s.store.Digest([]byte("attempt"), []byte(what), []byte(email), []byte(address))
}

// network widens an IPv6 address to its /64, all of which one client usually holds.
func network(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return address
}
