package activities

import (
	"context"
	"errors"
)

// Retention is the activity that deletes old records.
type Retention struct {
	// Trims each delete one kind of record.
	Trims []func(context.Context) error
}

// Trim deletes the records that are past their retention. One kind's failure does not keep the others.
func (a *Retention) Trim(ctx context.Context) (err error) {
	defer Heartbeat(ctx)()
	for _, trim := range a.Trims {
		err = errors.Join(err, trim(ctx))
	}
	return ForHistory(ctx, err)
}
