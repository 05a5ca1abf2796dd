package account

import (
	"context"
	"net/netip"
	"time"

	"github.com/holdpoint/holdpoint/internal/fault"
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

// ErrTooManyAttempts is the answer past a limit, whether or not the user exists.
var ErrTooManyAttempts = fault.New(fault.TooMany, "too_many_attempts", "There have been too many attempts. Try again in 10 minutes.")

// countPasswordAttempt counts before the password is checked, so that parallel guesses cannot pass a limit.
// The function that it returns takes the attempt back once the password has proved right.
func (s *Service) countPasswordAttempt(ctx context.Context, email, address string) (func(), error) {
	address = network(address)
	counters := []struct {
		name  []byte
		limit int
	}{
		{s.attemptName("password", email, address), maxPerEmailAndAddress},
		{s.attemptName("password address", "", address), maxPerAddress},
		{s.attemptName("password email", email, ""), maxPerEmail},
	}
	for _, counter := range counters {
		if err := s.count(ctx, counter.name, counter.limit); err != nil {
			return nil, err
		}
	}
	return func() {
		for _, counter := range counters {
			// A failure leaves the attempt counted, which is the safe side.
			_ = s.store.ForgiveAttempt(ctx, counter.name)
		}
	}, nil
}

func (s *Service) count(ctx context.Context, name []byte, limit int) error {
	count, err := s.store.CountAttempt(ctx, name, attemptWindow)
	if err == nil && count > limit {
		return ErrTooManyAttempts
	}
	return err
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
