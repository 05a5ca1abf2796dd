package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

const smallInput = 1000

// inputs measures the other ways in, each on an input and on one a hundred times larger.
func (r *rig) inputs(ctx context.Context) error {
	small, large, err := r.pair(ctx)
	if err != nil {
		return err
	}
	talker, err := newKey(ctx, small.Holdpoint, requesterEmail, "talker")
	if err != nil {
		return err
	}
	printHeading("Inputs of 100 KB against 1 KB, and the large site's configuration against the small one's; linear is 100 or less")
	for _, door := range []struct {
		name string
		work func(arguments string) work
	}{
		{"Script that makes one call", small.script},
		{"OpenAPI call", func(arguments string) work {
			return echo(small.agent, "/v1/calls", driver.CallBody("api__echo", arguments), false)
		}},
		{"Hook command", small.hook},
		{"A2A message that makes one call", small.a2a},
		{"AG-UI run that makes one call", func(arguments string) work {
			return agui(small.agent, "bench", directMessage(arguments), "TOOL_CALL_RESULT")
		}},
		{"AG-UI run with a scripted model and one call", func(arguments string) work {
			return agui(driver.NewClient(small.URL, talker), "talker", "call api__echo "+arguments, "TEXT_MESSAGE_CONTENT")
		}},
		{"Workflow run of one step", small.oneStep},
	} {
		if err := r.contrast(ctx, door.name, r.brief(door.work(arguments(smallInput*growth))), "1/100", r.brief(door.work(arguments(smallInput)))); err != nil {
			return err
		}
	}
	script := small.script(arguments(smallInput))
	if err := r.contrast(ctx, "Script after a pause", afterPause(script), "no pause", r.brief(script)); err != nil {
		return err
	}
	// The events of their steps would be a large share of the small site's.
	if err := r.loops(ctx, large); err != nil {
		return err
	}
	return r.compare(ctx, small, large, row{"apply, with one rule changed", (*site).apply})
}

// afterPause measures one unit, in milliseconds, once the server has had time to get ready for it.
func afterPause(unit work) gauge {
	return func(ctx context.Context) (float64, error) {
		time.Sleep(300 * time.Millisecond)
		return medianOver(0, unit)(ctx)
	}
}

func (s *site) script(arguments string) work {
	const script = `return callTool('up__echo', args).result.structuredContent`
	return echo(s.agent, "/v1/scripts", `{"server":"main","script":"`+script+`","args":`+arguments+`}`, false)
}

// hook runs the command as a coding agent does before each of its own tools.
func (s *site) hook(arguments string) work {
	event := `{"hook_event_name":"PreToolUse","session_id":"bench","cwd":"/","tool_name":"Write","tool_input":` + arguments + `}`
	return func(ctx context.Context) error {
		cmd := s.Command(ctx, "hook", "claude-code", "--url", s.URL)
		cmd.Env, cmd.Stdin = append(cmd.Env, "HOLDPOINT_KEY="+s.key), strings.NewReader(event)
		output, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(output), `"allow"`) {
			return fmt.Errorf("the hook ended with %s and printed: %.300s", cmd.ProcessState, output)
		}
		return nil
	}
}

// apply changes a rule's message, and checks that the next denial has the new one.
func (s *site) apply() work {
	return func(ctx context.Context) error {
		message := fmt.Sprintf("refusal %d.", serial.Add(1))
		if err := s.Apply(ctx, strings.Replace(s.configuration, "not this one", message, 1)); err != nil {
			return err
		}
		reply, err := s.agent.Send(ctx, http.MethodPost, "/v1/calls", []byte(driver.CallBody("up__other_1", arguments(smallArguments))))
		if err == nil && !strings.Contains(string(reply.Body), message) {
			err = fmt.Errorf("a call after apply got %s, want %q", reply.Body, message)
		}
		return err
	}
}
