package approvals

import (
	"context"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

// unheard is a waiting call of the person's own that nobody has been told about.
type unheard struct {
	shown
	why string
}

func (p *Pages) unheard(ctx context.Context, person *identity.Person) ([]unheard, error) {
	views, _, err := p.Gates.Gates(ctx, person, gate.AskedByMe, store.GateFilter{Pending: true, Kind: store.GateApproval}, "", pageSize)
	if len(views) == 0 {
		return nil, err
	}
	ids := make([]string, len(views))
	for i, view := range views {
		ids[i] = view.ID
	}
	why, err := p.Notify.Unheard(ctx, ids...)
	var calls []unheard
	for _, view := range views {
		if why[view.ID] != "" {
			calls = append(calls, unheard{shown{View: view}, why[view.ID]})
		}
	}
	return calls, err
}
