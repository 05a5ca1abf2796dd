package mcp

import (
	"encoding/base64"
	"hash/maphash"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/script"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

// pageSize is large because many clients read only the first page.
const pageSize = 1000

var (
	approvalStatusTool = describe(&source.Tool{
		Title: "Check a held call",
		Description: "Tells where a pending call stands, and returns its result once it has been approved and has run. " +
			"It never runs or repeats a call.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{` +
			`"approval_id":{"type":"string","description":"From the pending reply."},` +
			`"wait_seconds":{"type":"number","minimum":0,"description":"How long to wait for the call to end. Most clients give up after 60."}},` +
			`"required":["approval_id"]}`),
		Annotations: jsontext.Value(`{"readOnlyHint":true,"openWorldHint":false}`),
	})
	scriptTool = describe(new(script.Tool(snapshot.ScriptTool)))

	errCursor = refusal(mcpwire.CodeInvalidParams, "The cursor is not one that Holdpoint gave out.")
)

// listings keeps each tool's listing for as long as a snapshot has the tool.
type listings struct {
	byTool sync.Map // weak.Pointer[source.Tool] to *listing
}

func (l *listings) of(def *source.Tool) *listing {
	key := weak.Make(def)
	found, ok := l.byTool.Load(key)
	if !ok {
		if found, ok = l.byTool.LoadOrStore(key, describe(def)); !ok {
			runtime.AddCleanup(def, func(key weak.Pointer[source.Tool]) { l.byTool.Delete(key) }, key)
		}
	}
	return found.(*listing)
}

// offered is a tool as one caller sees it.
type offered struct {
	*listing
	name       string
	withOutput bool
}

// tools yields, in order of name, the tools after a name that the caller may call.
func (d *door) tools(caller *snapshot.Caller, server *snapshot.Server, after string) iter.Seq[offered] {
	return func(yield func(offered) bool) {
		first, found := slices.BinarySearchFunc(server.Tools, after, func(t *snapshot.Served, name string) int { return strings.Compare(t.Name, name) })
		if found {
			first++
		}
		for _, tool := range server.Tools[first:] {
			if server.Tool(tool.Name) == nil || !caller.Reaches(server, tool.Source, tool.Policy()) {
				continue
			}
			o := offered{listing: d.listings.of(tool.Def), name: tool.Name}
			o.withOutput = o.output != nil && !policy.MayShape(caller.Call(server, tool, policy.DoorMCP, ""))
			if !yield(o) {
				return
			}
		}
	}
}

// listTools pages by name, so a change between two pages neither repeats nor skips a tool that stays.
func (d *door) listTools(r *request) (jsontext.Value, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(r.Params.Cursor)
	after, ours := strings.CutPrefix(string(decoded), "after ")
	if err != nil || (r.Params.Cursor != "" && !ours) {
		return nil, errCursor
	}

	result, list, count := mcpwire.Object{}, []byte("["), 0
	for tool := range d.tools(r.caller, r.server, after) {
		if count++; count > pageSize {
			result["nextCursor"] = mcpwire.JSON(base64.RawURLEncoding.EncodeToString([]byte("after " + after)))
			break
		}
		list, after = tool.appendTo(list, r.revision == mcpwire.LastWithSessions), tool.name
	}
	if r.Params.Cursor == "" {
		list = offered{listing: approvalStatusTool, name: snapshot.ApprovalStatusTool}.appendTo(list, false)
		if r.server.Doc.Scripts {
			list = offered{listing: scriptTool, name: snapshot.ScriptTool}.appendTo(list, false)
		}
	}
	result["tools"] = append(list, ']')
	return r.uncached(result), nil
}

func (o offered) appendTo(list []byte, asTask bool) []byte {
	if len(list) > 1 {
		list = append(list, ',')
	}
	list = mcpwire.AppendString(append(list, `{"name":`...), o.name)
	if o.withOutput {
		list = append(append(list, `,"outputSchema":`...), o.output...)
	}
	if asTask {
		list = append(list, `,"execution":{"taskSupport":"optional"}`...)
	}
	return append(append(list, ','), o.rest[1:]...)
}

// fingerprint changes when the caller's list of tools does.
func (d *door) fingerprint(caller *snapshot.Caller, server *snapshot.Server) uint64 {
	type entry struct {
		name       string
		listing    uint64
		withOutput bool
	}
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, server.Doc.Scripts)
	for tool := range d.tools(caller, server, "") {
		maphash.WriteComparable(&h, entry{tool.name, tool.hash, tool.withOutput})
	}
	return h.Sum64()
}
