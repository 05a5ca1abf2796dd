package gate

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

// maxDepth is how deep scripts may call tools that are scripts.
const maxDepth = 3

// innerDoor admits a script's calls as the call that runs the script: same caller, server, thread and door.
type innerDoor struct {
	service *Service
	outer   *admission
}

// Door returns the door for a script that the caller sent itself. Of req it uses the server, the thread,
// the justification, the door and the run.
func (s *Service) Door(caller *snapshot.Caller, req *Request) source.Door {
	return &innerDoor{s, newAdmission(caller, "", req)}
}

func (d *innerDoor) CallTool(ctx context.Context, tool string, arguments jsontext.Value) (jsontext.Value, error) {
	outer := d.outer
	if outer.request.Depth >= maxDepth {
		return nil, fault.New(fault.Invalid, "scripts_too_deep", "Scripts may call scripts at most %d deep.", maxDepth)
	}
	call, err := d.service.Call(ctx, outer.caller, &Request{
		Server: outer.row.Server, Tool: tool, Arguments: arguments, ThreadID: outer.row.ThreadID,
		Justification: outer.request.Justification, Door: policy.Door(outer.row.Door), RunID: outer.row.RunID,
		depth: outer.request.Depth + 1,
	})
	if err != nil {
		return nil, err
	}
	return call.JSON()
}
