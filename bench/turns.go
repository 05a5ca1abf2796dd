package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// directMessage asks an agent without a model for one call. The tool gives its result as text too, which is what a turn reports.
func directMessage(arguments string) string {
	return `{"tool":"api__echo","arguments":` + arguments + `}`
}

// a2a sends a message, whose task must complete with the call's result.
func (s *site) a2a(arguments string) work {
	c := driver.NewClient(s.URL, s.key)
	c.Header.Set("A2A-Version", "1.0")
	return turn(c, "/a2a/bench", `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"configuration":{"historyLength":0},`+
		`"message":{"messageId":"#","role":"ROLE_USER","parts":[{"data":`+directMessage(arguments)+`}]}}}`,
		"TASK_STATE_COMPLETED", `"artifacts":.*`+marker)
}

// agui starts a run in a new thread, in which an event of one type must carry the call's result.
func agui(c driver.Client, agent, text, carrier string) work {
	return turn(c, "/agui/"+agent, fmt.Sprintf(`{"threadId":"#","runId":"#","messages":[{"id":"#","role":"user","content":%q}]}`, text),
		"RUN_FINISHED", carrier+".*"+marker)
}

// turn posts a request with a new number for each #, and wants a reply with a text and a match of a pattern.
func turn(c driver.Client, path, request, text, pattern string) work {
	body, expression := []byte(request), regexp.MustCompile(pattern)
	return func(ctx context.Context) error {
		reply, err := c.Send(ctx, http.MethodPost, path, bytes.ReplaceAll(body, []byte("#"), fmt.Append(nil, serial.Add(1))))
		if err != nil {
			return err
		}
		// A pattern is slow on a long line, and the marker is near its start.
		found := false
		for line := range bytes.Lines(reply.Body) {
			found = found || expression.Match(line[:min(len(line), smallInput)])
		}
		if !found || !bytes.Contains(reply.Body, []byte(text)) {
			return fmt.Errorf("POST %s: wrong reply: %d %.1000s", path, reply.Status, reply.Body)
		}
		return nil
	}
}
