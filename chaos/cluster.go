package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// clusterFlags say what a cluster is made of.
type clusterFlags struct {
	Holdpoint string `default:"bin/holdpoint" type:"path" help:"The binary under test."`
	Temporal  string `default:"temporal" env:"HOLDPOINT_TEST_TEMPORAL_CLI" help:"Temporal's command line."`
	Replicas  int    `default:"2" help:"How many replicas share the database."`
}

// cluster is replicas on one PostgreSQL and one Temporal. Every connection between two of its parts has a link.
type cluster struct {
	*site
	database *database
	temporal *node
	replicas []*node
	links    []*link
}

// start starts everything. Call stop afterwards, also if it fails.
func (c *cluster) start(ctx context.Context, flags clusterFlags) error {
	c.database = &database{dir: c.dir}
	c.temporal = temporalNode(flags.Temporal, filepath.Join(c.dir, "temporal.db"))
	if err := c.database.start(ctx); err != nil {
		return err
	}
	if err := c.temporal.start(ctx); err != nil {
		return err
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key)
	for i := range flags.Replicas {
		if err := c.addReplica(ctx, fmt.Sprintf("replica %d", i+1), flags.Holdpoint, base64.StdEncoding.EncodeToString(key)); err != nil {
			return err
		}
	}
	toUpstream, err := c.addLink(ctx, "the replicas to the upstream", c.upstream.target)
	if err != nil {
		return err
	}
	return c.configure(ctx, toUpstream.address())
}

func (c *cluster) addLink(ctx context.Context, name string, target func() net.Addr) (*link, error) {
	l, err := newLink(ctx, name, target)
	c.links = append(c.links, l)
	return l, err
}

func (c *cluster) addReplica(ctx context.Context, name, binary, key string) error {
	replica := &node{name: name}
	c.replicas = append(c.replicas, replica)
	toDatabase, err := c.addLink(ctx, name+" to PostgreSQL", c.database.target)
	if err != nil {
		return err
	}
	toTemporal, err := c.addLink(ctx, name+" to Temporal", c.temporal.target)
	if err != nil {
		return err
	}
	door, err := c.addLink(ctx, "clients to "+name, replica.target)
	if err != nil {
		return err
	}
	h := &driver.Holdpoint{Binary: binary, Home: filepath.Join(c.dir, name)}
	if err := os.Mkdir(h.Home, 0o700); err != nil {
		return err
	}
	c.installed, c.doors = append(c.installed, h), append(c.doors, "http://"+door.address())
	replica.launch = func(ctx context.Context) (*driver.Process, string, error) {
		h.URL = "" // a new port each time
		err := h.Serve(ctx, "--encryption-key="+key, "--temporal-address", toTemporal.address(),
			"--database-url", "postgres://holdpoint@"+toDatabase.address()+"/holdpoint?sslmode=disable")
		return h.Process, h.URL, err
	}
	return replica.start(ctx)
}

// stop ends the processes, and leaves their output in the site's directory.
func (c *cluster) stop() {
	for _, replica := range c.replicas {
		_ = replica.end(os.Interrupt)
		c.keep(replica.name, replica.output())
	}
	_ = c.temporal.end(os.Kill)
	c.keep(c.temporal.name, c.temporal.output())
	c.database.stop()
	c.keep("PostgreSQL", c.database.log)
}

// onCluster runs a trial on a new cluster, and returns what the checker makes of it.
func onCluster(ctx context.Context, flags clusterFlags, trial func(*cluster) error) error {
	return onSite(ctx, func(s *site) error {
		c := &cluster{site: s}
		defer c.stop()
		if err := c.start(ctx, flags); err != nil {
			return err
		}
		if err := trial(c); err != nil {
			return err
		}
		return c.settle(ctx)
	})
}
