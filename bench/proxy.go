package main

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// proxyCmd is the standard library's reverse proxy, which reads no message, checks nothing and records nothing.
type proxyCmd struct {
	Upstream *url.URL `arg:""`
}

func (p *proxyCmd) Run(ctx context.Context) error {
	proxy := httputil.NewSingleHostReverseProxy(p.Upstream)
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 1024}
	return driver.Listen(ctx, proxy)
}
