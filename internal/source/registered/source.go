package registered

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

// Source runs the tools of one spec.
type Source struct {
	spec    Spec
	net     *netguard.Client
	clients map[string]*httpcall.Client
}

// Open returns the source that a spec describes.
func Open(spec Spec, opts source.Options) (*Source, error) {
	s := &Source{spec: spec, net: netguard.New(netguard.Options{AllowPrivate: opts.AllowPrivate}), clients: map[string]*httpcall.Client{}}
	for _, tool := range spec {
		if tool.HTTP == nil {
			continue
		}
		client, err := httpcall.New(s.net, httpcall.Settings{Credential: tool.HTTP.Credential, Timeout: tool.HTTP.Timeout})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", tool.Name, err)
		}
		s.clients[tool.Name] = client
	}
	return s, nil
}

// Tools returns the tools as they are configured.
func (s *Source) Tools(context.Context) ([]source.Tool, error) {
	tools := make([]source.Tool, len(s.spec))
	for i, t := range s.spec {
		tool := source.Tool{Name: t.Name, Description: t.Description, InputSchema: t.schema(), Behaviour: policy.BehaviourWrite}
		if t.HTTP != nil {
			tool.Method = t.HTTP.method()
			tool.Behaviour = httpcall.Behaviour(tool.Method)
		}
		tool.Behaviour = cmp.Or(t.Behaviour, tool.Behaviour)
		tool.Annotations = toolkit.Annotations(tool.Behaviour)
		tools[i] = tool
	}
	return tools, nil
}

// Call sends the tool's request, or runs its script.
func (s *Source) Call(ctx context.Context, call *source.Request) (source.Result, error) {
	i := slices.IndexFunc(s.spec, func(t Tool) bool { return t.Name == call.Tool.Name })
	if i < 0 {
		return source.Result{}, httpcall.NotSent("the tool is no longer registered")
	}
	tool := &s.spec[i]
	if tool.HTTP == nil {
		return runScript(ctx, tool.Script, call)
	}
	// Policy judged the tool as it was listed, which a change to the spec may have overtaken.
	if tool.HTTP.method() != call.Tool.Method {
		return source.Result{}, httpcall.NotSent("the tool's method has changed, and an admin has yet to accept that")
	}
	req, err := tool.HTTP.build(call.Arguments)
	if err != nil {
		return source.Result{}, err
	}
	req.UserCredential = call.Credential
	return s.clients[tool.Name].Call(ctx, req)
}

// Close drops idle connections.
func (s *Source) Close() error {
	s.net.Close()
	return nil
}

// runScript returns what the script returned. The caller is told of each inner call that was held or refused,
// whatever the script made of it, and of every inner call when the script failed.
func runScript(ctx context.Context, body string, call *source.Request) (source.Result, error) {
	outcome, err := script.Run(ctx, script.Job{Source: body, Arguments: call.Arguments, Door: call.Door})
	if err != nil {
		return source.Result{}, fmt.Errorf("%w: %w", source.ErrNotSent, err)
	}
	result := toolkit.Result{IsError: outcome.Error != nil}
	if result.IsError {
		result.AddText(outcome.Error.Message)
	} else {
		result.AddData([]byte(httpcall.Text(outcome.Result)))
	}
	for _, inner := range outcome.Calls {
		switch {
		case inner.Status == "pending":
			result.AddText(fmt.Sprintf("The call to %s waits for approval at %s and will run by itself once approved. "+
				"Check approval_status with approval_id %s; do not call again.", inner.Tool, inner.ApprovalURL, inner.ApprovalID))
		case inner.Status != "succeeded" || result.IsError:
			result.AddText(fmt.Sprintf("The call to %s ended as %s.", inner.Tool, strings.TrimSuffix(inner.Status+": "+inner.Reason, ": ")))
		}
	}
	return result.Done(), nil
}
