package clients

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/mcpimport"
	"github.com/holdpoint/holdpoint/internal/shell"
)

// maxClientFile is generous because some clients keep their history in the same file.
const maxClientFile = 64 << 20

// Import prints the configuration for a client's servers. It changes nothing.
type Import struct {
	Path    string `arg:"" optional:"" name:"client-file" help:"The client's JSON file, such as claude_desktop_config.json or mcp.json; - is standard input."`
	File    string `short:"f" env:"HOLDPOINT_CLIENT_FILE" placeholder:"FILE" help:"The same, as a flag."`
	Server  string `env:"HOLDPOINT_SERVER" default:"main" placeholder:"NAME" help:"The name of the server that offers them all."`
	EnvFile string `env:"HOLDPOINT_ENV_FILE" placeholder:"FILE" help:"A new file for the secrets, which only you can read and a shell can source."`
}

// Run writes YAML to standard output, and what is left to do to standard error.
func (c *Import) Run(_ context.Context, t *cli.Terminal) error {
	name := c.Path + c.File
	if name == "" || (c.Path != "" && c.File != "") {
		return errors.New("name one client file, or - for standard input")
	}
	data, err := readClientFile(name, t.In)
	if err != nil {
		return err
	}
	imported, err := mcpimport.Convert(data, c.Server)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}

	var exports strings.Builder
	var unset []string
	for _, variable := range slices.Sorted(maps.Keys(imported.Variables)) {
		if value := imported.Variables[variable]; value != "" && c.EnvFile != "" {
			fmt.Fprintf(&exports, "export %s=%s\n", variable, shell.Quote(value))
		} else {
			unset = append(unset, variable)
		}
	}
	if c.EnvFile != "" {
		if err := writeNew(c.EnvFile, exports.String()); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(t.Out, config.YAML(imported.File)); err != nil {
		return err
	}

	for _, note := range imported.Notes {
		t.Warn("%s", note)
	}
	if len(unset) > 0 {
		t.Warn("Set these variables before you apply: %s", strings.Join(unset, ", "))
	}
	if len(unset) > 0 && c.EnvFile == "" {
		t.Warn("--env-file FILE saves the values that the client's file has.")
	}
	return nil
}

func readClientFile(name string, in io.Reader) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	data, err := io.ReadAll(io.LimitReader(in, maxClientFile+1))
	if len(data) > maxClientFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxClientFile>>20)
	}
	return data, err
}

// writeNew never replaces a file, which may hold other secrets or be readable by others.
func writeNew(name, text string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
