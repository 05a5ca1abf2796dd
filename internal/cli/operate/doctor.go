package operate

import (
	"context"
	"errors"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/doctor"
)

// Doctor is holdpoint doctor.
type Doctor struct{ cli.Connection }

// Run prints every check, and fails if one did.
func (c *Doctor) Run(ctx context.Context, t *cli.Terminal) error {
	checks, err := cli.List[doctor.Check](ctx, &c.Connection, "/v1/doctor")
	if err != nil {
		return err
	}
	var rows [][]string
	for _, check := range checks {
		rows = append(rows, []string{string(check.Status), check.Name, check.Detail})
	}
	if err := t.Table(rows); err != nil {
		return err
	}
	if slices.ContainsFunc(checks, func(check doctor.Check) bool { return check.Status == doctor.Failed }) {
		return errors.New("a check failed")
	}
	return nil
}
