// Package id makes identifiers that sort by the time they were made, so that an id is also a list cursor.
package id

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// timeDigits is how many hex digits at the start of a version 7 UUID hold its milliseconds.
const timeDigits = 12

// New returns an identifier such as call_0194f2…. It is not a secret.
func New(prefix string) string {
	u := uuid.Must(uuid.NewV7())
	return prefix + "_" + hex.EncodeToString(u[:])
}

// Floor returns a string that sorts after every id made before t and before every other.
func Floor(prefix string, t time.Time) string {
	return fmt.Sprintf("%s_%0*x", prefix, timeDigits, max(t.UnixMilli(), 0))
}

// Time returns when an id from New was made, to the millisecond.
func Time(id string) time.Time {
	_, digits, _ := strings.Cut(id, "_")
	milliseconds, _ := strconv.ParseInt(digits[:min(timeDigits, len(digits))], 16, 64)
	return time.UnixMilli(milliseconds).UTC()
}
