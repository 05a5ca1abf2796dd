package approvals

import (
	"context"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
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
	var calls []unheard
	nowhere := map[config.Ref]bool{}
	for _, view := range views {
		source, server := config.KindSource.Ref(view.Source), config.KindServer.Ref(view.Server)
		for _, ref := range []config.Ref{source, server} {
			if _, known := nowhere[ref]; !known {
				nowhere[ref] = p.Manage.NowhereToSend(person.Workspace, ref)
			}
		}
		if nowhere[source] || nowhere[server] {
			calls = append(calls, unheard{shown{View: view}, "has nowhere to send its notice"})
		}
	}
	return calls, err
}
