package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
)

// listen returns the public listener first. Commands that have only the data directory use the last: with TLS
// that is a second one on loopback, because the certificate is for the public name.
func (c *serveCmd) listen(ctx context.Context) ([]net.Listener, error) {
	public, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		if running, err := datadir.Find(c.Backend.DataDir); err == nil {
			return nil, fmt.Errorf("data directory %s is already in use by the Holdpoint at %s", c.Backend.DataDir, running.URL)
		}
		return nil, fmt.Errorf("%s is already in use; stop what listens there, or choose another address with --listen", c.Listen)
	}
	if err != nil {
		return nil, err
	}
	listeners := []net.Listener{public}
	if c.TLSCert == "" {
		return listeners, nil
	}
	config, err := tlsConfig(ctx, c.TLSCert, c.TLSKey)
	if err != nil {
		return listeners, err
	}
	local, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return listeners, err
	}
	return []net.Listener{tls.NewListener(public, config), local}, nil
}

func (c *serveCmd) scheme() string {
	if c.TLSCert != "" {
		return "https://"
	}
	return "http://"
}

// localAddress returns where this machine reaches the listener.
func localAddress(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(address.Port))
}
