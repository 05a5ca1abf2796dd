package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/holdpoint/holdpoint/internal/shell"
)

const (
	claudeCode = "claude-code"
	serversKey = "mcpServers"

	// bridgeName is Holdpoint's name among the client's servers.
	bridgeName = "holdpoint"
)

// client is a coding agent's settings on this machine. They are the user's own, and never a project's.
type client struct {
	name, url, program string

	// folder holds the key and the backups, away from settings that people commit.
	folder string

	// hooks is nil for a client without the hook.
	mcp, hooks *settings
}

func openClient(name, url string, getenv func(string) string) (c *client, err error) {
	home := getenv("HOME")
	if !filepath.IsAbs(home) {
		return nil, errors.New("HOME must name your home directory")
	}
	c = &client{name: name, url: url, folder: filepath.Join(home, ".config", "holdpoint")}
	if c.program, err = program(); err != nil {
		return nil, err
	}
	if name != claudeCode {
		c.mcp, err = readSettings(filepath.Join(home, ".cursor", "mcp.json"))
		return c, err
	}
	moved := getenv("CLAUDE_CONFIG_DIR")
	if c.mcp, err = readSettings(filepath.Join(cmp.Or(moved, home), ".claude.json")); err != nil {
		return nil, err
	}
	c.hooks, err = readSettings(filepath.Join(cmp.Or(moved, filepath.Join(home, ".claude")), "settings.json"))
	return c, err
}

// program is a whole path, since a desktop client has another PATH. It prefers a link on PATH, which outlasts an upgrade.
func program() (string, error) {
	self, err := os.Executable()
	if link, missing := exec.LookPath("holdpoint"); missing == nil {
		if target, _ := filepath.EvalSymlinks(link); target == self {
			return link, err
		}
	}
	return self, err
}

func (c *client) keyFile() string   { return filepath.Join(c.folder, c.name+".key") }
func (c *client) mcpServer() string { return c.name + "-mcp" }

// servers returns those that the key may call.
func (c *client) servers() []string {
	if c.hooks == nil {
		return []string{c.mcpServer()}
	}
	return []string{c.name, c.mcpServer()}
}

// edited has the hook's file first, so that a failure between the two leaves more gated and not less.
func (c *client) edited() []*settings {
	return slices.DeleteFunc([]*settings{c.hooks, c.mcp}, func(s *settings) bool { return s == nil || len(s.changes) == 0 })
}

// makeFolder keeps the folder out of Git, where many people keep ~/.config.
func (c *client) makeFolder() error {
	return writePrivate(filepath.Join(c.folder, ".gitignore"), []byte("*\n"))
}

type bridge struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

func (c *client) addBridge() error {
	servers, err := c.mcp.object(serversKey)
	if err != nil {
		return err
	}
	want := bridge{"stdio", c.program, []string{"connect", "--url", c.url, "--server", c.mcpServer(), "--key-file", c.keyFile()}}
	if old := member(servers, bridgeName); old != nil {
		have := decode[bridge](old)
		if have.Command == want.Command && slices.Equal(have.Args, want.Args) {
			return nil
		}
		if !slices.Contains(have.Args, c.keyFile()) {
			return fmt.Errorf("%s already has a server named %s, which init did not add; rename or remove it", c.mcp.path, bridgeName)
		}
		c.mcp.removeServer(servers, bridgeName)
	}
	c.mcp.add(servers, bridgeName, want, 2)
	c.mcp.changes = append(c.mcp.changes, fmt.Sprintf("+ %s.%s: %s", serversKey, bridgeName, compact(want)))
	return nil
}

type hookGroup struct {
	Matcher string        `json:"matcher"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`
	OnFailure string `json:"onFailure"`
}

// addHook brings an earlier hook up to date, since two would ask twice.
func (p *plan) addHook() error {
	s := p.hooks
	if off := member(s.top, "disableAllHooks"); off != nil && decode[bool](off) {
		return fmt.Errorf("%s sets disableAllHooks, so the hook would never run; remove that first", s.path)
	}
	hooks, err := s.object("hooks")
	if err != nil {
		return err
	}
	groups, err := child(s, hooks, "PreToolUse", new(hujson.Array), 2)
	if err != nil {
		return err
	}
	const verb = " hook " + claudeCode
	call := shell.Quote(p.program) + verb + " --url " + shell.Quote(p.url) + " --key-file " + shell.Quote(p.keyFile()) + " --skip-mcp " + bridgeName
	command := call + " || exit 2"
	for i := range groups.Elements {
		for j, old := range decode[hookGroup](&groups.Elements[i]).Hooks {
			if !strings.Contains(old.Command, verb) {
				continue
			}
			// Flags that the person added after ours stay.
			if !strings.HasPrefix(old.Command, call+" ") {
				groups.Elements[i].Find(fmt.Sprintf("/hooks/%d/command", j)).Value = hujson.String(command)
				at := fmt.Sprintf("hooks.PreToolUse[%d].hooks[%d].command", i, j)
				s.changes = append(s.changes, "- "+at, "+ "+at+": "+command)
			}
			return nil
		}
	}
	group := hookGroup{"*", []hookCommand{{"command", command, 600, "block"}}}
	s.push(groups, group, 3)
	s.changes = append(s.changes, "+ hooks.PreToolUse: "+compact(group))
	return nil
}
