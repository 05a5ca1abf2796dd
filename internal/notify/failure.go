package notify

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	// failingFrom is how many failures in a row flag a destination.
	failingFrom = 3

	longestRetryAfter = time.Hour
)

// failure is an attempt that did not work. Its cause is in Holdpoint's own words, so it is safe to log and to show.
type failure struct {
	cause      string
	retryAfter time.Duration

	// final says that another attempt would fare no better.
	final bool
}

var errGone = &failure{cause: "it answered 410 Gone, so nothing more is sent there until a test succeeds", final: true}

// count keeps a destination's health. A nil failure is a success.
func count(d *store.Destination, f *failure) {
	if f == nil {
		d.Failures, d.Failure, d.Gone = 0, "", false
		return
	}
	d.Failures, d.Failure, d.Gone = d.Failures+1, f.cause, d.Gone || f == errGone
	if f.final {
		d.Failures = max(d.Failures, failingFrom)
	}
}

func refusedWith(status int, retryAfter time.Duration) *failure {
	if status == http.StatusGone {
		return errGone
	}
	return &failure{cause: fmt.Sprintf("it answered with status %d", status), retryAfter: min(retryAfter, longestRetryAfter)}
}

// unreachable keeps nothing of an error's own text but netguard's, because any other may quote the address.
func unreachable(err error) *failure {
	if errors.Is(err, netguard.ErrPrivate) {
		return &failure{cause: "the address is private, and only an admin can choose such a one"}
	}
	if guarded, ok := errors.AsType[*netguard.Error](netguard.Scrub(err)); ok {
		return &failure{cause: guarded.Cause}
	}
	return &failure{cause: "the request could not be made, or its reply could not be read"}
}

// retryAfter reads the header of that name, which is a number of seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}
