package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"go.temporal.io/sdk/client"
)

// outsideTemporal is the flags that say how to reach a Temporal cluster or Temporal Cloud.
type outsideTemporal struct {
	TemporalAddress   string `group:"Outside services" placeholder:"HOST:PORT" help:"Use this Temporal instead of one in this process."`
	TemporalNamespace string `group:"Outside services" default:"holdpoint" help:"The namespace on the outside Temporal. Give each deployment its own."`
	TemporalTLS       bool   `group:"Outside services" name:"temporal-tls" help:"Reach Temporal over TLS. Each flag below implies it."`
	TemporalCA        string `group:"Outside services" name:"temporal-ca" placeholder:"FILE" help:"Trust these certificates for Temporal instead of the system's."`
	TemporalCert      string `group:"Outside services" and:"mtls" placeholder:"FILE" help:"A client certificate for mutual TLS."`
	TemporalKey       string `group:"Outside services" and:"mtls" placeholder:"FILE" help:"Its private key."`
	TemporalAPIKey    string `group:"Outside services" name:"temporal-api-key" placeholder:"KEY" help:"Sign in to Temporal with this key. Prefer the variable."`
}

func (o *outsideTemporal) temporalOptions() (client.Options, error) {
	options := client.Options{HostPort: o.TemporalAddress, Namespace: o.TemporalNamespace}
	if !o.TemporalTLS && o.TemporalCA+o.TemporalCert+o.TemporalAPIKey == "" {
		return options, nil
	}
	config := new(tls.Config)
	options.ConnectionOptions.TLS = config
	if o.TemporalAPIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(o.TemporalAPIKey)
	}
	if o.TemporalCA != "" {
		pem, err := os.ReadFile(o.TemporalCA)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return options, fmt.Errorf("--temporal-ca: %s is not a readable file of PEM certificates", o.TemporalCA)
		}
	}
	if o.TemporalCert != "" {
		certificate, err := tls.LoadX509KeyPair(o.TemporalCert, o.TemporalKey)
		if err != nil {
			return options, fmt.Errorf("--temporal-cert and --temporal-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return options, nil
}
