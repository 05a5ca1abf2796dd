package driver

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
)

// Holdpoint is an installation: a binary and a directory to work in.
type Holdpoint struct {
	Binary string
	// Home is the working directory, and holds the data directory.
	Home string
	// User, if set, is the system user to run as.
	User *syscall.Credential

	// Process and URL belong to the server that Serve started last.
	*Process
	URL string
}

// DataDir returns the path of the data directory.
func (h *Holdpoint) DataDir() string { return filepath.Join(h.Home, "data") }

// Command prepares a holdpoint command, free of the caller's own HOLDPOINT_* settings.
func (h *Holdpoint) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.Binary, args...)
	cmd.Dir = h.Home
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HOLDPOINT_") })
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.User}
	return cmd
}

// Serve starts the server and returns when it is ready; ctx bounds only that
// wait. It takes a free port at first, and the same port on a restart.
func (h *Holdpoint) Serve(ctx context.Context, flags ...string) (err error) {
	listen := "127.0.0.1:0"
	if h.URL != "" {
		listen = strings.TrimPrefix(h.URL, "http://")
	}
	args := append([]string{"serve", "--data-dir", h.DataDir(), "--listen", listen}, flags...)
	if h.Process, err = Start(h.Command(context.WithoutCancel(ctx), args...)); err != nil {
		return err
	}
	err = h.until(ctx, "the server to be ready", func() bool {
		server, err := datadir.Find(h.DataDir())
		if err != nil {
			return false
		}
		h.URL = server.URL
		reply, err := NewClient(h.URL, "").Send(ctx, http.MethodGet, "/readyz", nil)
		return err == nil && reply.Status == http.StatusOK
	})
	if err != nil {
		h.Kill()
	}
	return err
}

// Run runs a command on the data directory and returns its standard output, trimmed.
func (h *Holdpoint) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := h.Command(ctx, slices.Concat(args, []string{"--data-dir", h.DataDir()})...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("holdpoint %s: %w: %s%s", strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(bytes.TrimSpace(stdout)), nil
}

// Apply runs `holdpoint apply` on a configuration.
func (h *Holdpoint) Apply(ctx context.Context, configuration string) error {
	path := filepath.Join(h.Home, "holdpoint.yaml")
	if err := os.WriteFile(path, []byte(configuration), 0o644); err != nil { //nolint:gosec // User may be someone else
		return err
	}
	_, err := h.Run(ctx, "", "apply", "-f", path)
	return err
}
