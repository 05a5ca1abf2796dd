// Package mcpimport turns an MCP client's list of servers into Holdpoint configuration.
//
// Whatever is named or shaped like a secret becomes a ${NAME} reference, and no note or error quotes a value.
// A server that cannot be carried over is left out with a note, and the rest are kept.
package mcpimport

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/source/kinds"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
	"github.com/holdpoint/holdpoint/policy"
)

// Imported is the configuration that a client's file comes to.
type Imported struct {
	File config.File

	// Variables has each ${NAME} that File uses, with its value. The value is empty if the client's file had none.
	Variables map[string]string
	Notes     []string
}

// Convert reads a client's file and returns one source for each of its servers, and a server that offers them all.
func Convert(data []byte, serverName string) (*Imported, error) {
	if problem := config.CheckName(serverName); problem != "" {
		return nil, errors.New("the server's name " + problem)
	}
	entries, err := read(data)
	if err != nil {
		return nil, err
	}

	out := &Imported{Variables: map[string]string{}}
	server := &config.Server{Name: serverName, OnPause: policy.OnPauseHold}
	for _, e := range entries {
		name := freeName(e.name, server.Sources)
		c := &converter{source: name, variables: out.Variables, added: map[string]string{}}
		spec, err := c.spec(&e)
		if err != nil {
			out.Notes = append(out.Notes, fmt.Sprintf("%q is left out: %v", e.name, err))
			continue
		}
		c.keep()
		if name != e.name {
			out.Notes = append(out.Notes, fmt.Sprintf("%q is named %s", e.name, name))
		}
		for _, note := range c.notes {
			out.Notes = append(out.Notes, name+": "+note)
		}
		server.Sources = append(server.Sources, name)
		out.File.Sources = append(out.File.Sources, &config.Source{Name: name, Spec: kinds.Spec{MCP: spec}})
	}
	if len(server.Sources) == 0 {
		return nil, errors.New(strings.Join(append([]string{"the file has no server that can be imported"}, out.Notes...), "\n"))
	}
	out.File.Servers = []*config.Server{server}
	return out, nil
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// freeName returns a valid source name that is close to wanted and not taken.
func freeName(wanted string, taken []string) string {
	for n := 1; ; n++ {
		var suffix string
		if n > 1 {
			suffix = fmt.Sprintf("-%d", n)
		}
		name := wanted
		if config.CheckName(name+suffix) != "" {
			name = strings.Trim(notInName.ReplaceAllString(wanted[:min(len(wanted), 200)], "-"), "-")
		}
		for name != "" && config.CheckName(name+suffix) != "" {
			name = name[:len(name)-1]
		}
		if name == "" {
			name = "source"
		}
		if !slices.Contains(taken, name+suffix) {
			return name + suffix
		}
	}
}

func (c *converter) spec(e *entry) (*mcpsource.Spec, error) {
	switch {
	case e.unreadable:
		return nil, errors.New("its fields do not have the expected types")
	case e.Disabled || (e.Enabled != nil && !*e.Enabled):
		return nil, errors.New("it is switched off")
	}
	argv, address, headers := e.argv(), e.address(), e.Headers.strings()
	if remote, remoteHeaders, ok := unwrapRemote(argv); ok {
		argv, address, headers = nil, remote, remoteHeaders
		c.known = e.environment()
		c.notes = append(c.notes, "Holdpoint calls the address itself, in place of mcp-remote")
	}
	if e.Type == "sse" || strings.HasSuffix(strings.TrimRight(address, "/"), "/sse") {
		c.notes = append(c.notes, "Holdpoint speaks streamable HTTP, not the older SSE transport: check the url, which often ends in /mcp")
	}
	if e.EnvFile != "" {
		c.notes = append(c.notes, "envFile is not read: add its variables under env")
	}

	spec := &mcpsource.Spec{}
	if address != "" {
		spec.URL, spec.Headers = c.address(address, headers), c.headers(headers)
	} else if len(argv) > 0 {
		spec.Command, spec.Env, spec.Dir = c.command(argv), c.environment(e.environment()), e.Cwd
		if strings.Contains(argv[0]+e.Cwd, "${") {
			c.notes = append(c.notes, "write out the client's own variable in the program's name or in dir")
		}
	}
	spec.Secrets = c.secrets
	return spec, spec.Validate()
}

// unwrapRemote finds the address and headers in a command that runs mcp-remote, a bridge from stdio to HTTP.
func unwrapRemote(argv []string) (address string, headers map[string]string, ok bool) {
	at := slices.IndexFunc(argv, func(arg string) bool { return arg == "mcp-remote" || strings.HasPrefix(arg, "mcp-remote@") })
	if at < 0 || at+1 == len(argv) || !strings.HasPrefix(argv[at+1], "http") {
		return "", nil, false
	}
	headers = map[string]string{}
	for i := at + 2; i < len(argv)-1; i++ {
		if name, value, found := strings.Cut(argv[i+1], ":"); found && argv[i] == "--header" {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return argv[at+1], headers, true
}
