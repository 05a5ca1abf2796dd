package main

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/embedded/temporalui"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/service"
)

type serveCmd struct {
	Listen         string   `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to serve the doors, the API and the portal."`
	TrustedProxies []string `placeholder:"CIDR" help:"The reverse proxies whose X-Forwarded-For is believed."`
	TLSCert        string   `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate chain."`
	TLSKey         string   `name:"tls-key" and:"tls" placeholder:"FILE" help:"Its private key."`
	Backend        backend  `embed:""`

	// The commands demo and worker are serve with one of these.
	throwaway, workerOnly bool
}

func (c *serveCmd) Run(ctx context.Context, t *cli.Terminal) error {
	report := &c.Backend.Telemetry
	return report.Fatal(c.serve(ctx, func(ctx context.Context, s *service.Service) error {
		link, err := s.Accounts.SetupLink(ctx)
		if err != nil {
			return err
		}
		report.Announce(t.Out, "Holdpoint is ready at "+s.Guard.URL(""))
		if link != nil {
			report.Announce(t.Out, "Set up the owner with this one-time link: "+s.Guard.URL(link.Path))
		}
		return nil
	}))
}

// serve runs a replica until ctx ends, and calls ready once it takes requests. An error from ready stops it.
func (c *serveCmd) serve(ctx context.Context, ready func(context.Context, *service.Service) error) error {
	if err := c.checkPublicURL(); err != nil {
		return err
	}
	listeners, err := c.listen(ctx)
	for _, listener := range listeners {
		defer listener.Close()
	}
	if err != nil {
		return err
	}

	return c.Backend.start(ctx, func(dir *datadir.Dir, options service.Options) error {
		ui, err := temporalui.New(temporalui.Options{
			Address: options.Temporal.HostPort, Namespace: options.Temporal.Namespace, TLS: options.Temporal.ConnectionOptions.TLS,
			APIKey: c.Backend.TemporalAPIKey,
		})
		if err != nil {
			return err
		}
		defer ui.Close()
		options.PublicURL, options.TrustedProxies = cmp.Or(options.PublicURL, c.scheme()+localAddress(listeners[0])), c.TrustedProxies
		options.TemporalUI, options.AdminToken = ui, secret.NewToken(auth.AdminTokenPrefix)
		options.WorkerOnly = c.workerOnly
		replica, err := service.New(ctx, options)
		if err != nil {
			return err
		}
		published := dir.Publish(datadir.Server{
			URL: "http://" + localAddress(listeners[len(listeners)-1]), Token: options.AdminToken, Throwaway: c.throwaway,
		})

		ctx, stop := context.WithCancel(ctx)
		defer stop()
		stopped := make(chan error, 1)
		go func() { stopped <- replica.Run(ctx, listeners...) }()
		if err = published; err == nil {
			err = ready(ctx, replica)
		}
		if err != nil {
			stop()
		}
		return errors.Join(err, <-stopped)
	})
}

func (c *serveCmd) checkPublicURL() error {
	u, err := url.Parse(c.Backend.PublicURL)
	switch {
	case c.Backend.PublicURL == "":
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.Path != "" && u.Path != "/":
		return errors.New("--public-url must be a scheme and a host without a path, such as https://holdpoint.example.com")
	case c.TLSCert != "" && u.Scheme == "http":
		return errors.New("--public-url must start with https:// when --tls-cert is given")
	}
	return nil
}
