package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
)

const adminEmail = "admin@example.com"

// install starts a Holdpoint in a directory of its own, which runs until the rig closes, and configures it.
func (r *rig) install(ctx context.Context, name, configuration string, flags ...string) (*driver.Holdpoint, error) {
	h := &driver.Holdpoint{Binary: r.Holdpoint, Home: filepath.Join(r.dir, name)}
	if err := os.MkdirAll(h.Home, 0o700); err != nil {
		return nil, err
	}
	if err := h.Serve(ctx, flags...); err != nil {
		return nil, err
	}
	r.stops = append(r.stops, func() error { return h.Stop() }) // A restart replaces the process.
	return h, h.Apply(ctx, configuration)
}

// database starts a PostgreSQL with the settings of Holdpoint's private one, and returns its URL.
func (r *rig) database(ctx context.Context, name string) (string, error) {
	server, err := postgres.Start(ctx, filepath.Join(r.dir, name))
	if err != nil {
		return "", err
	}
	r.stops = append(r.stops, server.Stop)
	return server.URL, nil
}

// newKey returns a key of the user's for an agent.
func newKey(ctx context.Context, h *driver.Holdpoint, email, agent string) (string, error) {
	return h.Run(ctx, "", "key", "create", "--user", email, "--agent", agent)
}

// person is a user's script and their browser.
type person struct {
	api, browser driver.Client
}

func signIn(ctx context.Context, h *driver.Holdpoint, email string) (person, error) {
	password := rand.Text()
	if _, err := h.Run(ctx, password, "user", "set-password", email); err != nil {
		return person{}, err
	}
	token, err := h.Run(ctx, password, "token", "create", "--user", email, "--scope", "read", "--scope", "decide")
	if err != nil {
		return person{}, err
	}
	reply, err := driver.NewClient(h.URL, "").Send(ctx, http.MethodPost, "/v1/sessions", fmt.Appendf(nil, `{"email":%q,"password":%q}`, email, password))
	if err != nil {
		return person{}, err
	}
	cookie, err := http.ParseSetCookie(reply.Header.Get("Set-Cookie"))
	if err != nil {
		return person{}, fmt.Errorf("sign in: %d %s", reply.Status, reply.Body)
	}
	browser := driver.Client{URL: h.URL, Header: http.Header{"Accept": {"text/html"}, "Cookie": {cookie.Name + "=" + cookie.Value}}}
	return person{api: driver.NewClient(h.URL, token), browser: browser}, nil
}
