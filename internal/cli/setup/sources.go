package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/mcpimport"
)

type serverList map[string]jsontext.Value

// importServers moves to Holdpoint each of the client's servers that can work there.
func (p *plan) importServers(stored *config.File, getenv func(string) string) error {
	p.noteProjects()
	servers, err := p.mcp.object(serversKey)
	if err != nil {
		return err
	}
	all, moving := decode[serverList](member(p.mcp.top, serversKey)), serverList{}
	delete(all, bridgeName)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := p.movable(name, all[name], getenv); err != nil {
			p.notes = append(p.notes, fmt.Sprintf("%q stays in the client: %v", name, err))
		} else {
			moving[name] = all[name]
			p.mcp.removeServer(servers, name)
		}
	}
	if len(moving) == 0 {
		return nil
	}
	imported, err := convert(moving, getenv)
	if err != nil {
		return err
	}
	p.variables, p.notes = imported.Variables, append(p.notes, imported.Notes...)
	p.notes = append(p.notes, "imported commands run on Holdpoint's machine, as its user, and a sign-in made with OAuth is not carried over")

	ref := config.KindServer.Ref(p.mcpServer())
	server := cmp.Or(find(p.file.Servers, ref), find(stored.Servers, ref))
	had := len(server.Sources)
	for _, source := range imported.File.Sources {
		p.addSource(source, server, stored)
	}
	if len(server.Sources) > had && find(p.file.Servers, ref) == nil {
		p.file.Add(server)
	}
	return nil
}

// addSource never overwrites a source, nor gives the client one that it was not already given.
func (p *plan) addSource(source *config.Source, server *config.Server, stored *config.File) {
	wanted := source.Name
	for n := 2; ; n++ {
		old := find(stored.Sources, source.Ref())
		if old == nil && find(p.file.Sources, source.Ref()) == nil {
			break
		}
		if old != nil && old.MCP != nil && slices.Contains(server.Sources, old.Name) &&
			old.MCP.URL == source.MCP.URL && slices.Equal(old.MCP.Command, source.MCP.Command) {
			p.notes = append(p.notes, old.Ref().String()+" is already in Holdpoint, and keeps the credentials that it has there")
			return
		}
		source.Name = fmt.Sprintf("%s-%d", wanted, n)
	}
	p.file.Add(source)
	server.Sources = append(server.Sources, source.Name)
}

// convert is the conversion of holdpoint import, with the variables filled in as the client would.
func convert(servers serverList, getenv func(string) string) (*mcpimport.Imported, error) {
	text := compact(map[string]serverList{serversKey: servers})
	imported, err := mcpimport.Convert([]byte(text), bridgeName)
	if err != nil {
		lines := strings.Split(err.Error(), "\n")
		return nil, errors.New(lines[len(lines)-1])
	}
	for name, value := range imported.Variables {
		if value == "" || strings.Contains(text, "${"+name+":-") {
			imported.Variables[name] = cmp.Or(getenv(name), value)
		}
	}
	return imported, nil
}

var inProject = regexp.MustCompile(`(^|=)\.\.?(/|$)`)

// movable says why a server would stop working behind Holdpoint, if that can be told without starting it.
func (p *plan) movable(name string, raw jsontext.Value, getenv func(string) string) error {
	imported, err := convert(serverList{name: raw}, getenv)
	if err != nil {
		return err
	}
	for _, variable := range slices.Sorted(maps.Keys(imported.Variables)) {
		if imported.Variables[variable] == "" {
			return fmt.Errorf("the variable %s is not set", variable)
		}
	}
	entry := unmarshal[struct {
		Type    string `json:"type"`
		EnvFile string `json:"envFile"`
	}](raw)
	switch spec := imported.File.Sources[0].MCP; {
	case entry.Type == "sse" || strings.HasSuffix(strings.TrimRight(spec.URL, "/"), "/sse"):
		return errors.New("it speaks the older SSE transport")
	case entry.EnvFile != "":
		return errors.New("its envFile is not read")
	case strings.HasPrefix(spec.URL, p.url+"/") || len(spec.Command) > 1 && strings.HasSuffix(spec.Command[0], "holdpoint"):
		return errors.New("it already goes through Holdpoint")
	case strings.Contains(spec.Dir+strings.Join(spec.Command, " "), "${"),
		inProject.MatchString(spec.Dir), spec.Dir == "" && slices.ContainsFunc(spec.Command, inProject.MatchString):
		return errors.New("it has a path that only the client can work out")
	}
	return nil
}

// noteProjects names the servers of single projects, which an import would open to every project.
func (p *plan) noteProjects() {
	p.notes = append(p.notes, "the servers in a project's own files are not imported")
	projects := member(p.mcp.top, "projects")
	if projects == nil {
		return
	}
	byPath := decode[map[string]struct {
		Servers serverList `json:"mcpServers"`
	}](projects)
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		for _, name := range slices.Sorted(maps.Keys(byPath[path].Servers)) {
			p.notes = append(p.notes, fmt.Sprintf("%q stays in the client: it belongs to the project %s", name, path))
		}
	}
}
