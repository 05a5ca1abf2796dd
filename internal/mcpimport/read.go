package mcpimport

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// settings has every place where a client keeps its servers.
type settings struct {
	MCPServers     mcpwire.Object      `json:"mcpServers"`      // most clients
	Servers        mcpwire.Object      `json:"servers"`         // VS Code's mcp.json
	ContextServers mcpwire.Object      `json:"context_servers"` // Zed
	MCP            mcpwire.Object      `json:"mcp"`             // VS Code's settings.json, opencode
	Projects       map[string]settings `json:"projects"`        // Claude Code
}

// entry is one server, with every spelling of its fields.
type entry struct {
	Type        string         `json:"type"`
	Command     jsontext.Value `json:"command"`
	Args        []scalar       `json:"args"`
	Env         scalars        `json:"env"`
	Environment scalars        `json:"environment"`
	EnvFile     string         `json:"envFile"`
	Cwd         string         `json:"cwd"`
	URL         string         `json:"url"`
	ServerURL   string         `json:"serverUrl"`
	HTTPURL     string         `json:"httpUrl"`
	Headers     scalars        `json:"headers"`
	Disabled    bool           `json:"disabled"`
	Enabled     *bool          `json:"enabled"`

	name       string
	unreadable bool
}

// scalar is a string, or a number or boolean that was meant as one.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if kind := jsontext.Value(data).Kind(); kind == '0' || kind == 't' || kind == 'f' {
		*s = scalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

type scalars map[string]scalar

func (s scalars) strings() map[string]string {
	out := map[string]string{}
	for name, value := range s {
		out[name] = string(value)
	}
	return out
}

var place = regexp.MustCompile(`line \d+, column \d+`)

// read returns the file's servers by name. It takes comments, trailing commas and a byte order mark.
func read(data []byte) ([]entry, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	// The line break ends a comment on the last line.
	if data, err = hujson.Standardize(append(data, '\n')); err != nil {
		return nil, fmt.Errorf("not valid JSON at %s", cmp.Or(place.FindString(err.Error()), "its start"))
	}
	var file settings
	if json.Unmarshal(data, &file, mcpwire.Lenient) != nil {
		return nil, errors.New(`expected an object such as {"mcpServers": {"name": {"command": "..."}}}`)
	}

	lists := file.lists()
	for _, path := range slices.Sorted(maps.Keys(file.Projects)) {
		lists = append(lists, file.Projects[path].lists()...)
	}
	var (
		entries []entry
		seen    = map[string]bool{}
	)
	for _, list := range lists {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			raw := list[name]
			_ = raw.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false)) // only to find twins
			if seen[name+string(raw)] || raw.Kind() != '{' {
				continue
			}
			seen[name+string(raw)] = true
			e := entry{name: name}
			e.unreadable = json.Unmarshal(raw, &e, mcpwire.Lenient) != nil
			if e.Command.Kind() == '{' { // Zed once kept path, args and env one level down
				var inner struct {
					Path jsontext.Value `json:"path"`
				}
				nested := bytes.Clone(e.Command)
				e.unreadable = e.unreadable || json.Unmarshal(nested, &inner) != nil || json.Unmarshal(nested, &e) != nil
				e.Command = inner.Path
			}
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		return nil, errors.New(`found no servers under "mcpServers", "servers", "context_servers" or "mcp"`)
	}
	return entries, nil
}

func (s settings) lists() []mcpwire.Object {
	var inner mcpwire.Object
	if json.Unmarshal(s.MCP["servers"], &inner, mcpwire.Lenient) != nil {
		inner = s.MCP
	}
	return []mcpwire.Object{s.MCPServers, s.Servers, s.ContextServers, inner}
}

func (e *entry) argv() []string {
	var (
		argv    []string
		program string
	)
	if json.Unmarshal(e.Command, &program) != nil {
		if json.Unmarshal(e.Command, &argv) != nil {
			return nil
		}
	} else if words := strings.Fields(program); len(words) > 1 && !strings.ContainsAny(words[0], `/\`) && !strings.ContainsAny(program, `"'`) {
		argv = words // a whole command line, where a path with a space in it would have a slash
	} else {
		argv = []string{program}
	}
	for _, arg := range e.Args {
		argv = append(argv, string(arg))
	}
	return argv
}

func (e *entry) address() string { return cmp.Or(e.URL, e.ServerURL, e.HTTPURL) }

func (e *entry) environment() map[string]string {
	env := e.Env.strings()
	maps.Copy(env, e.Environment.strings())
	return env
}
