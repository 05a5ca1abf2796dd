package mcp

import (
	"bytes"
	"crypto/rand"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

const instructions = "These tools are behind Holdpoint, an approval gateway. A call may come back pending, which means that " +
	"it waits for a person and has not run. Give the user the link, do not repeat the call, and use approval_status for its result."

var empty = jsontext.Value("{}")

// answer returns the response to a request.
func (d *door) answer(r *request) *mcpwire.Message {
	result, err := d.dispatch(r)
	if err == nil && r.sessionless() {
		result = typed(result)
	}
	return response(r.ID, result, err)
}

func (d *door) dispatch(r *request) (jsontext.Value, error) {
	switch r.Method {
	case "tools/call":
		return d.callTool(r)
	case "tools/list":
		return d.listTools(r)
	case "resources/list", "resources/templates/list", "prompts/list":
		return d.listLibrary(r)
	case "resources/read", "prompts/get", "completion/complete":
		return d.fetch(r)
	case "tasks/get":
		return d.getTask(r)
	case "tasks/cancel":
		return d.cancelTask(r)
	}
	if r.sessionless() {
		switch r.Method {
		case "server/discover":
			return r.discover(), nil
		case "subscriptions/listen":
			return d.subscribe(r)
		case "tasks/update":
			return d.updateTask(r)
		}
	} else {
		switch r.Method {
		case "initialize":
			return r.initialize(), nil
		case "ping":
			return empty, nil
		case "logging/setLevel":
			return empty, d.sessions.setLevel(r.session, r.Params.Level)
		case "resources/subscribe":
			return empty, d.subscribeResource(r)
		case "resources/unsubscribe":
			d.watches.stop(r.session, r.Params.URI)
			return empty, nil
		case "tasks/result":
			return d.taskResult(r)
		}
	}
	return nil, refusal(mcpwire.CodeMethodNotFound, "Holdpoint has no method %.100q in revision %s.", r.Method, r.revision)
}

// hear takes a message that wants no answer.
func (d *door) hear(r *request) {
	if r.Method == "notifications/cancelled" {
		d.sessions.cancel(r.session, r.Params.RequestID)
	}
}

func (r *request) initialize() jsontext.Value {
	r.revision = r.Params.ProtocolVersion
	if !slices.Contains(mcpwire.Revisions[1:], r.revision) {
		r.revision = mcpwire.LastWithSessions
	}
	r.http.Header(mcpwire.HeaderSession, rand.Text())
	return mcpwire.JSON(mcpwire.Object{
		"protocolVersion": mcpwire.JSON(r.revision),
		"serverInfo":      mcpwire.Implementation,
		"capabilities":    r.capabilities(),
		"instructions":    mcpwire.JSON(instructions),
	})
}

func (r *request) discover() jsontext.Value {
	return r.uncached(mcpwire.Object{
		"supportedVersions": mcpwire.JSON(mcpwire.Revisions),
		"capabilities":      r.capabilities(),
		"instructions":      mcpwire.JSON(instructions),
		"_meta":             mcpwire.JSON(mcpwire.Object{"io.modelcontextprotocol/serverInfo": mcpwire.Implementation}),
	})
}

func (r *request) capabilities() jsontext.Value {
	offered := mcpwire.Object{"tools": jsontext.Value(`{"listChanged":true}`), "logging": empty}
	if len(r.libraries("resources/list")) > 0 {
		offered["resources"], offered["completions"] = jsontext.Value(`{"subscribe":true}`), empty
	}
	if len(r.libraries("prompts/list")) > 0 {
		offered["prompts"], offered["completions"] = empty, empty
	}
	switch r.revision {
	case mcpwire.Sessionless:
		offered["extensions"] = mcpwire.JSON(mcpwire.Object{tasksExtension: empty})
	case mcpwire.LastWithSessions:
		offered["tasks"] = jsontext.Value(`{"cancel":{},"requests":{"tools":{"call":{}}}}`)
	}
	return mcpwire.JSON(offered)
}

// uncached writes a result that depends on the key, and that no cache may therefore share or keep.
func (r *request) uncached(result mcpwire.Object) jsontext.Value {
	delete(result, "ttlMs")
	delete(result, "cacheScope")
	if r.sessionless() {
		result["ttlMs"], result["cacheScope"] = jsontext.Value("0"), jsontext.Value(`"private"`)
	}
	return mcpwire.JSON(result)
}

// typed gives a result the type that the sessionless generation requires, unless it has one.
func typed(result jsontext.Value) jsontext.Value {
	var head struct {
		Type jsontext.Value `json:"resultType"`
	}
	if bytes.Contains(result, []byte(`"resultType"`)) && json.Unmarshal(result, &head, mcpwire.Lenient) == nil && head.Type != nil {
		return result
	}
	return mcpwire.With(result, `"resultType":"complete"`)
}
