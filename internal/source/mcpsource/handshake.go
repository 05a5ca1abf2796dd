package mcpsource

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
)

// probeTimeout ends the wait for server/discover, which some older servers never answer.
const probeTimeout = 5 * time.Second

// clientCapabilities offers forms, and neither sampling nor roots.
const clientCapabilities = `{"elicitation":{"form":{}}}`

// sessionlessMeta is what every request of the sessionless generation says in its _meta.
var sessionlessMeta = `"io.modelcontextprotocol/protocolVersion":"` + mcpwire.Sessionless + `",` +
	`"io.modelcontextprotocol/clientCapabilities":` + clientCapabilities + `,` +
	`"io.modelcontextprotocol/clientInfo":` + string(mcpwire.Implementation)

var errNoRevision = errors.New("the server speaks no revision of MCP that Holdpoint knows")

type capabilities struct {
	Tools, Resources, Prompts, Completions, Logging *capability
}

type capability struct {
	ListChanged, Subscribe bool
}

// greeting is the result of initialize or of server/discover.
type greeting struct {
	ProtocolVersion   string
	SupportedVersions []string
	Capabilities      capabilities
}

// open starts a session in the newest generation that the server speaks.
func (s *Source) open(credential string) (*session, error) {
	ctx, cancel := context.WithTimeout(s.life, openTimeout)
	defer cancel()

	s.mu.Lock()
	dated := s.dated
	s.mu.Unlock()

	// The last discover is for a sessionless server that was too slow for the probe, or has been upgraded.
	attempts := []func(*session, context.Context) error{(*session).probe, (*session).initialize, (*session).discover}
	if dated {
		attempts = attempts[1:]
	}
	var (
		current *session
		failure error
	)
	for i, attempt := range attempts {
		if current == nil {
			var err error
			if current, err = s.connect(credential); err != nil {
				return nil, err
			}
		}
		err := attempt(current, ctx)
		if err == nil {
			s.mu.Lock()
			s.dated = !current.sessionless()
			s.mu.Unlock()
			current.transport.listen()
			return current, nil
		}
		if i < len(attempts)-1 {
			failure = err
		}
		if ctx.Err() != nil || errors.Is(err, source.ErrCredentialRefused) {
			break
		}
		if errors.Is(err, errForgotten) || errors.Is(err, errExited) {
			// Some older servers exit when their first message is not initialize.
			current.transport.close()
			if current = nil; i > 0 || dated {
				return nil, failure
			}
		}
	}
	if current != nil {
		current.transport.close()
	}
	return nil, failure
}

func (s *Source) connect(credential string) (*session, error) {
	if err := s.spec.ValidatePerUser(); err != nil && credential != "" {
		return nil, err
	}
	c := newSession(s, credential)
	if s.spec.URL != "" {
		return c, dial(c, s.client, &s.spec, credential)
	}
	return c, spawn(c, &s.spec, credential)
}

func (c *session) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return c.discover(ctx)
}

func (c *session) discover(ctx context.Context) error {
	c.revision = mcpwire.Sessionless
	g, err := c.greet(ctx, "server/discover", jsontext.Value("{}"))
	if err == nil && !slices.Contains(g.SupportedVersions, mcpwire.Sessionless) {
		return errNoRevision
	}
	return err
}

func (c *session) initialize(ctx context.Context) error {
	c.revision = ""
	g, err := c.greet(ctx, "initialize", mcpwire.JSON(mcpwire.Object{
		"protocolVersion": mcpwire.JSON(mcpwire.LastWithSessions),
		"capabilities":    jsontext.Value(clientCapabilities),
		"clientInfo":      mcpwire.Implementation,
	}))
	if err != nil {
		return err
	}
	if !slices.Contains(mcpwire.Revisions[1:], g.ProtocolVersion) {
		return errNoRevision
	}
	c.revision = g.ProtocolVersion
	if err := c.transport.send(ctx, &mcpwire.Message{Method: "notifications/initialized"}); err != nil {
		return err
	}
	if c.offers.Logging != nil {
		// The level belongs to the whole session, so each caller's own level is applied at the door.
		// A server that refuses this still runs tools.
		_, _ = c.ask(ctx, "logging/setLevel", jsontext.Value(`{"level":"debug"}`))
	}
	return nil
}

func (c *session) greet(ctx context.Context, method string, params jsontext.Value) (*greeting, error) {
	result, err := c.ask(ctx, method, params)
	if err != nil {
		return nil, err
	}
	g := new(greeting)
	if json.Unmarshal(result, g, mcpwire.Lenient, json.MatchCaseInsensitiveNames(true)) != nil {
		return nil, errUnreadable
	}
	c.offers = g.Capabilities
	return g, nil
}
