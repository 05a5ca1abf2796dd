package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/store"
)

// maxFindings keeps the report of a journal that was rewritten wholesale short.
const maxFindings = 100

// Checkpoint commits to everything in a journal up to one seal. Kept outside the database, it shows what the
// chain alone cannot: that the end was cut off, or that someone who has the encryption key rebuilt it.
type Checkpoint struct {
	Workspace string    `json:"workspace"`
	Seal      int64     `json:"seal"`
	Hash      string    `json:"hash"`
	At        time.Time `json:"at"`
}

// Report is the result of a verification. The journal is intact if it has no findings.
type Report struct {
	Events   int      `json:"events"`
	Seals    int      `json:"seals"`
	Trimmed  bool     `json:"trimmed" doc:"Retention has removed the start."`
	Findings []string `json:"findings"`
}

func (r *Report) find(format string, args ...any) {
	if len(r.Findings) < maxFindings {
		r.Findings = append(r.Findings, fmt.Sprintf(format, args...))
	}
}

// Checkpoint seals everything so far and returns a checkpoint of it.
func (c *Chain) Checkpoint(ctx context.Context, workspace string) (*Checkpoint, error) {
	last, err := c.seal(ctx, workspace)
	if err != nil {
		return nil, err
	}
	return &Checkpoint{Workspace: workspace, Seal: last.N, Hash: hex.EncodeToString(last.Hash), At: time.Now().UTC()}, nil
}

// Verify checks every event of a workspace against its seal, and the chain against a checkpoint, which may be nil.
func (c *Chain) Verify(ctx context.Context, workspace string, checkpoint *Checkpoint) (*Report, error) {
	if _, err := c.seal(ctx, workspace); err != nil {
		return nil, err
	}
	report := new(Report)
	return report, c.store.Read(ctx, func(q *store.Queries) error {
		var first, marked *store.Seal
		previous := &store.Seal{Workspace: workspace, LastSeq: math.MinInt64}
		for {
			seals, err := q.Seals(ctx, workspace, previous.N, sealsRead)
			if len(seals) == 0 {
				report.compare(workspace, checkpoint, first, marked)
				return err
			}
			for _, seal := range seals {
				leaves, err := q.Leaves(ctx, workspace, previous.LastSeq, seal.LastSeq, 2*sealEvents)
				if err != nil {
					return err
				}
				c.check(report, previous, seal, leaves)
				first, previous = cmp.Or(first, seal), seal
				if checkpoint != nil && seal.N == checkpoint.Seal {
					marked = seal
				}
			}
		}
	})
}

func (c *Chain) genuine(seal *store.Seal) bool { return hmac.Equal(seal.MAC, c.mac(seal)) }

func (c *Chain) check(r *Report, previous, seal *store.Seal, leaves []*store.Leaf) {
	r.Seals, r.Events = r.Seals+1, r.Events+len(leaves)
	switch {
	case !c.genuine(seal):
		r.find("seal %d was changed, or was not made by Holdpoint", seal.N)
	case seal.Trimmed && previous.N == 0:
		r.Trimmed = true
		r.explain(seal, leaves)
	case seal.N != previous.N+1:
		r.find("seals %d to %d were removed", previous.N+1, seal.N-1)
	case !bytes.Equal(c.link(previous, leaves).Hash, seal.Hash) && !r.explain(seal, leaves):
		r.find("seal %d does not follow from the seal before it", seal.N)
	}
}

// explain says how the events differ from those that were sealed, and reports whether they do.
func (r *Report) explain(seal *store.Seal, leaves []*store.Leaf) bool {
	sealed := map[string]bool{}
	for hint := range slices.Chunk(seal.Hints, hintSize) {
		sealed[string(hint)] = true
	}
	var hints []byte
	altered := 0
	for _, leaf := range leaves {
		hints = append(hints, leaf.Hash[:hintSize]...)
		if !sealed[string(leaf.Hash[:hintSize])] {
			r.find("event %s was changed or added", leaf.ID)
			altered++
		}
	}
	upTo := id.Time(seal.NewestID).Format(time.RFC3339)
	differ := !bytes.Equal(hints, seal.Hints)
	if missing := len(sealed) - len(leaves); missing > 0 {
		r.find("%d of the events under seal %d, which reaches to %s, were removed", missing, seal.N, upTo)
	} else if differ && altered == 0 {
		r.find("the events under seal %d, which reaches to %s, were reordered", seal.N, upTo)
	}
	return differ
}

const afterRestore = " (restoring a backup that is older than the checkpoint also does this)"

// compare checks a checkpoint, given the chain's first seal and the one that the checkpoint names. Any may be nil.
func (r *Report) compare(workspace string, checkpoint *Checkpoint, first, marked *store.Seal) {
	switch {
	case checkpoint == nil:
	case checkpoint.Workspace != workspace:
		r.find("the checkpoint is of another workspace")
	case checkpoint.Seal == 0:
	case marked == nil && first != nil && first.Trimmed && checkpoint.Seal < first.N:
		r.find("the checkpoint is older than the journal's retention, so it cannot be checked; use a later one")
	case marked == nil:
		r.find("the journal lacks the checkpoint's seal %d: its end was removed"+afterRestore, checkpoint.Seal)
	case hex.EncodeToString(marked.Hash) != checkpoint.Hash:
		r.find("the journal up to seal %d is not the one that the checkpoint was taken of"+afterRestore, checkpoint.Seal)
	}
}
