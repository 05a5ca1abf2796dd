package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/chaos/check"
)

// The claim of an approved call, and what is left of it: the call is journaled and sent, but its row is not changed.
const (
	claimFile    = "gate/readmit.go"
	claim        = "s.claim(ctx, c, a)"
	withoutClaim = "func() error { a.row.Status = store.CallRunning; return c.Append(ctx, s.decisionRecord(a)) }()"
)

// unclaimedCmd shows that the checker can fail. It builds a Holdpoint that sends approved calls without claiming them.
type unclaimedCmd struct {
	Trial runCmd `embed:""`
}

func (u *unclaimedCmd) Run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "holdpoint-unclaimed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &u.Trial
	if r.Cluster.Holdpoint, err = buildUnclaimed(ctx, dir); err != nil {
		return err
	}
	// Only a sender that dies in mid-call needs the claim.
	err = onCluster(ctx, r.Cluster, func(c *cluster) error {
		return r.trial(ctx, c, []weighted[[]fault]{{1, each(c.replicas, killed("replica killed"))}}, []weighted[trouble]{{1, dawdles}})
	})
	findings, judged := errors.AsType[brokenPromises](err)
	if err != nil && !judged {
		return err
	}
	if !slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Breach == check.RunTwice }) {
		return errors.New("without the claim, the checker found no call that ran twice")
	}
	fmt.Println("\nWithout the claim the checker fails, as it must.")
	kept, _ := errors.AsType[*failure](err)
	return os.RemoveAll(kept.dir)
}

// buildUnclaimed builds the tree with one line overlaid, so the product needs no switch for this.
func buildUnclaimed(ctx context.Context, dir string) (string, error) {
	source, err := os.ReadFile(claimFile)
	if err != nil {
		return "", err
	}
	if strings.Count(string(source), claim) != 1 {
		return "", fmt.Errorf("%s no longer has %s exactly once", claimFile, claim)
	}
	changed, overlay := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	if err := errors.Join(
		os.WriteFile(changed, []byte(strings.Replace(string(source), claim, withoutClaim, 1)), 0o600),
		os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace":{%q:%q}}`, claimFile, changed), 0o600),
	); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "holdpoint")
	return binary, build(ctx, ".", binary, "-overlay", overlay)
}

// build builds the holdpoint command of a source tree.
func build(ctx context.Context, tree, binary string, flags ...string) error {
	return execute(ctx, tree, "go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", binary}, flags, []string{"./cmd/holdpoint"})...)
}

func execute(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return nil
}
