package gate

import (
	"context"
	"errors"
	"time"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
)

// send is the only place where a call leaves Holdpoint.
func (a *admission) send(ctx context.Context, s *Service) (source.Result, error) {
	conn := a.tool.Source.Conn
	if conn == nil {
		return source.Result{}, errors.Join(source.ErrNotSent, a.tool.Source.OpenError)
	}
	req := &source.Request{
		Tool: a.tool.Def, Arguments: a.decision.Arguments, Door: &innerDoor{s, a}, RunID: a.row.RunID,
		Caller: source.Caller{Workspace: a.row.Workspace, UserID: a.row.UserID, KeyID: a.row.KeyID, Agent: a.row.Agent},
	}
	if a.decision.Shape == nil {
		// Progress and log lines are free text, from which a rule could not remove a field.
		req.Notify = a.notify
	}
	if a.credential != nil {
		req.Credential = a.credential.Secret
	}
	ctx, end := s.span(ctx, "upstream", a)
	started := time.Now()
	result, err := conn.Call(ctx, req)
	status := statusOf(result, err)
	end(status)
	s.metrics.sends.WithLabelValues(string(status)).Observe(time.Since(started).Seconds())
	return result, err
}

func statusOf(result source.Result, err error) store.CallStatus {
	if err == nil {
		if result.IsError {
			return store.CallFailed
		}
		return store.CallSucceeded
	}
	if _, asks := errors.AsType[*source.InputNeeded](err); asks {
		return store.CallPending
	}
	if errors.Is(err, source.ErrNotSent) || errors.Is(err, source.ErrCredentialRefused) {
		return store.CallNotRun
	}
	return store.CallUnknown
}
