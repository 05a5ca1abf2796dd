package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
)

// certificateEvery is how soon a renewed certificate is served.
const certificateEvery = 5 * time.Second

// certificate is the one that the public listener serves.
type certificate struct {
	certFile, keyFile string
	current           atomic.Pointer[tls.Certificate]
}

// load takes what the files hold, unless no client would accept it now. Then the last one stays.
func (c *certificate) load(context.Context) error {
	loaded, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	if leaf, now := loaded.Leaf, time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return fmt.Errorf("--tls-cert: the certificate is valid only from %s to %s", leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	c.current.Store(&loaded)
	return nil
}

// tlsConfig serves the certificate in the files, and follows them until ctx ends.
func tlsConfig(ctx context.Context, certFile, keyFile string) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile}
	if err := c.load(ctx); err != nil {
		return nil, err
	}
	go loop.Every(ctx, certificateEvery, "the certificate on disk cannot be used; the last one is still served", c.load)
	return &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.current.Load(), nil },
		NextProtos:     []string{"h2", "http/1.1"},
	}, nil
}
