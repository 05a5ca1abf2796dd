package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// mixes measures calls that need more of PostgreSQL than one journal event, beside those that do not.
func (r *rig) mixes(ctx context.Context) error {
	call := func(c driver.Client, tool string) work {
		return echo(c, "/v1/calls", driver.CallBody("up__"+tool, arguments(smallArguments)), false)
	}
	keyed := func(ctx context.Context) error {
		c := driver.Client{URL: r.agent.URL, Header: r.agent.Header.Clone()}
		c.Header.Set("Idempotency-Key", rand.Text())
		return call(c, "echo")(ctx)
	}
	tooMuch := []byte(driver.CallBody("up__echo", `{"amount":5000}`))
	denied := func(ctx context.Context) error {
		reply, err := r.agent.Send(ctx, http.MethodPost, "/v1/calls", tooMuch)
		if err == nil && !bytes.Contains(reply.Body, []byte("rule_denied")) {
			err = fmt.Errorf("wrong reply: %d %.300s", reply.Status, reply.Body)
		}
		return err
	}
	got, err := r.sample(ctx, r.rate(call(r.agent, "echo")), r.rate(call(r.agent, "limited")), r.rate(keyed), r.rate(denied))
	if err != nil {
		return err
	}
	for i, name := range []string{"Calls under one limit rule", "Calls with an Idempotency-Key", "Denied calls"} {
		printRow(fmt.Sprintf("%s, %d clients", name, r.Clients), "/s", got[i+1], "allowed", got[0])
	}
	return nil
}
