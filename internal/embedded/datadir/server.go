package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
)

const serverFile = "server.json"

// ErrNotRunning means that no server is answering for the data directory.
var ErrNotRunning = errors.New("no Holdpoint is running")

// Server tells a command on the same machine how to reach the running server.
type Server struct {
	// URL is where the server listens, which need not be its public address.
	URL string `json:"url"`
	// Token grants administration, never a decision, until the server stops.
	Token string `json:"token"`
	// Throwaway says that the server is a demo, whose data goes when it stops.
	Throwaway bool `json:"throwaway,omitzero"`
}

// Publish lets Find return the server until Close.
func (d *Dir) Publish(server Server) error {
	content, err := json.Marshal(server)
	if err != nil {
		return err
	}
	return d.write(serverFile, content)
}

// Find returns the server that holds the directory at path. It never returns
// the address of one that died, where anything may be listening by now.
func Find(path string) (Server, error) {
	content, err := readIfHeld(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Server{}, fmt.Errorf("%w on the data directory %s: start `holdpoint serve`, or give --url and --token", ErrNotRunning, path)
	}
	if err != nil {
		return Server{}, fmt.Errorf("cannot read the data directory: %w", err)
	}
	var server Server
	if err := json.Unmarshal(content, &server); err != nil {
		return Server{}, fmt.Errorf("%s is damaged: restart the server", filepath.Join(path, serverFile))
	}
	return server, nil
}

func readIfHeld(path string) ([]byte, error) {
	lock := flock.New(filepath.Join(path, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if err != nil {
		return nil, err
	}
	if free {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(filepath.Join(path, serverFile))
}
