package mcpsource

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/source"
)

const defaultTimeout = 5 * time.Minute

// Spec says where an MCP server is: a command to run, or an address to call.
type Spec struct {
	Command []string `json:"command,omitempty" doc:"The program and its arguments, run without a shell."`

	Env map[string]string `json:"env,omitempty" secret:"true" doc:"All that the command sees of the environment, beside the basics that a program needs to start. The values are credentials."`

	Dir string `json:"dir,omitempty" doc:"The command's working directory."`

	URL string `json:"url,omitempty" doc:"The server's streamable HTTP endpoint."`

	Headers map[string]string `json:"headers,omitempty" secret:"true" doc:"Sent with every request to url. The values are credentials."`

	Secrets map[string]string `json:"secrets,omitempty" secret:"true" doc:"The value of each {{NAME}} in the command's arguments, or in the URL's path and query. They are credentials."`

	CredentialIn string `json:"credential_in,omitempty" doc:"The variable (for a command) or header (for a URL) that carries a user's own credential. The default for a URL is Authorization, as a bearer token."`

	Timeout string `json:"timeout,omitempty" doc:"How long a call may take, such as 30s. The default is 5m."`
}

// Validate reports the first thing wrong with the spec. The error quotes no secret.
func (s *Spec) Validate() error {
	if _, err := s.timeout(); err != nil {
		return err
	}
	for name := range s.Secrets {
		if !strings.Contains(strings.Join(s.Command, " ")+s.URL, "{{"+name+"}}") {
			return fmt.Errorf("secrets: neither the command nor the url has {{%s}}", name)
		}
	}
	switch {
	case len(s.Command) > 0 && s.URL != "":
		return errors.New("give either command or url, not both")
	case len(s.Command) > 0:
		return s.validateCommand()
	case s.URL != "":
		return s.validateURL()
	default:
		return errors.New("give a command or a url")
	}
}

// ValidatePerUser reports a spec in which a user's credential has no place, or might go out beside the owner's.
func (s *Spec) ValidatePerUser() error {
	switch {
	case s.CredentialIn != "":
		return nil
	case s.URL == "":
		return errors.New("credential_in: name the variable that carries a user's own credential")
	}
	for name := range s.Headers {
		if http.CanonicalHeaderKey(name) != "Authorization" {
			return errors.New("credential_in: name the header that a user's own credential replaces, such as Authorization")
		}
	}
	return nil
}

// reveal puts the secrets into a text, each as escape writes it.
func (s *Spec) reveal(text string, escape func(string) string) string {
	var pairs []string
	for name, value := range s.Secrets {
		pairs = append(pairs, "{{"+name+"}}", escape(value))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// arguments returns what follows the program's name, secrets included.
func (s *Spec) arguments() []string {
	args := slices.Clone(s.Command[1:])
	for i := range args {
		args[i] = s.reveal(args[i], strings.Clone)
	}
	return args
}

// address returns the URL, secrets included. They cannot change its host, where Validate allows no braces.
func (s *Spec) address() (*url.URL, error) {
	path, query, hasQuery := strings.Cut(s.URL, "?")
	address := s.reveal(path, url.PathEscape)
	if hasQuery {
		address += "?" + s.reveal(query, url.QueryEscape)
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the url is not valid with its secrets")
	}
	return u, nil
}

func (s *Spec) timeout() (time.Duration, error) {
	return source.Timeout(s.Timeout, defaultTimeout)
}

func (s *Spec) validateCommand() error {
	if strings.TrimSpace(s.Command[0]) == "" {
		return errors.New("command: the program's name is empty")
	}
	if len(s.Headers) > 0 {
		return errors.New("headers: these go with a url; a command takes env")
	}
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return fmt.Errorf("env: %q cannot be an environment variable", name)
		}
	}
	if strings.ContainsAny(s.CredentialIn, "=\x00") {
		return fmt.Errorf("credential_in: %q cannot be an environment variable", s.CredentialIn)
	}
	return nil
}

func (s *Spec) validateURL() error {
	if err := netguard.CheckURL(s.URL); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	if u, _ := url.Parse(s.URL); u.User != nil {
		return errors.New("url: put credentials in headers, where they are kept secret")
	}
	if len(s.Env) > 0 || s.Dir != "" {
		return errors.New("env and dir go with a command; a url takes headers")
	}
	for name, value := range s.Headers {
		if !settableHeader(name) {
			return fmt.Errorf("headers: %q cannot be set", name)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("headers: the value of %s has a line break or a control character", name)
		}
	}
	if s.CredentialIn != "" && !settableHeader(s.CredentialIn) {
		return fmt.Errorf("credential_in: the header %q cannot be set", s.CredentialIn)
	}
	return nil
}

// protocolHeaders are written by the transport. A fixed idempotency key would also invite net/http to resend.
var protocolHeaders = []string{
	"Accept", "Content-Length", "Content-Type", "Idempotency-Key", "Last-Event-Id",
	"Mcp-Method", "Mcp-Name", "Mcp-Protocol-Version", "Mcp-Session-Id", "Transfer-Encoding", "X-Idempotency-Key",
}

func settableHeader(name string) bool {
	return httpguts.ValidHeaderFieldName(name) && !slices.Contains(protocolHeaders, http.CanonicalHeaderKey(name))
}
