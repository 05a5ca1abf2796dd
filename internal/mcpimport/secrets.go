package mcpimport

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// reference is a variable as clients write it: ${NAME}, ${NAME:-default}, ${env:NAME}, ${input:id} or {env:NAME}.
	reference = regexp.MustCompile(`(?:\$\{(?:env:|input:)?|\{env:)([\w.-]+)(?::-([^}]*))?\}`)

	secretName = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|credential|cookie|signature|session|dsn|(^|[^a-z])(pat|pin|sig|code)($|[^a-z])`)

	// generated finds a UUID, or a long run of letters and digits, in which looksSecret wants both.
	generated   = regexp.MustCompile(`[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[A-Za-z0-9]{16,}`)
	secretShape = regexp.MustCompile(`(?i)://[^/\s]*:[^/\s]*@|\b(bearer|basic) \S|\b(sk|pk|rk|xox[a-z]|gh[a-z]|glpat)[-_][\w-]{8}|\w*(key|token|secret|password|pwd)"?\s*[=:]\s*\S`)

	assignable = regexp.MustCompile(`^[\w.-]+$`)

	// plain is a value that can stay in the file: a short word or number, a path, or an address without a query.
	plain = regexp.MustCompile(`^([\w.,:*-]{0,15}|(/|~|\.\.?/|[A-Za-z]:\\|https?://)[^?@]*)$`)
)

func looksSecret(text string) bool {
	return secretShape.MatchString(text) || slices.ContainsFunc(generated.FindAllString(text, -1), func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	})
}

// onlyRefers reports whether a text has references, and no secret beside them.
func onlyRefers(text string) bool {
	return reference.MatchString(text) && !slices.ContainsFunc(reference.Split(text, -1), looksSecret)
}

// converter takes the secrets out of one server.
type converter struct {
	source    string
	variables map[string]string // of the servers that have been kept
	added     map[string]string
	known     map[string]string // what the client would have filled in for a reference
	secrets   map[string]string
	notes     []string
}

func (c *converter) keep() { maps.Copy(c.variables, c.added) }

func variableName(text string) string {
	name := strings.ToUpper(strings.Trim(notInName.ReplaceAllString(text, "_"), "_"))
	if name == "" || name[0] <= '9' {
		return "MCP_" + name
	}
	return name
}

// hide returns a variable for a value, under the wanted name unless another value has that.
func (c *converter) hide(wanted, value string) string {
	name := variableName(wanted)
	for n := 1; ; n++ {
		other, taken := c.added[name]
		if !taken {
			other, taken = c.variables[name]
		}
		if !taken || other == value {
			c.added[name] = value
			return name
		}
		if name = variableName(c.source + "_" + wanted); n > 1 {
			name += fmt.Sprintf("_%d", n)
		}
	}
}

// inline returns the placeholder for a variable in a command or an address.
func (c *converter) inline(variable string) string {
	if c.secrets == nil {
		c.secrets = map[string]string{}
	}
	c.secrets[variable] = "${" + variable + "}"
	return "{{" + variable + "}}"
}

// references rewrites each of the client's references with what write makes of its variable.
func (c *converter) references(text string, write func(variable string) string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		parts := reference.FindStringSubmatch(found)
		value, known := c.known[parts[1]]
		if !known || reference.MatchString(value) {
			value = parts[2]
		}
		return write(c.hide(parts[1], value))
	})
}

// credential returns what a credential field says in place of value.
func (c *converter) credential(wanted, name, value string) string {
	switch {
	case onlyRefers(value):
		return c.references(value, func(variable string) string { return "${" + variable + "}" })
	case value == "", !secretName.MatchString(name) && !looksSecret(value) && plain.MatchString(value):
		return strings.ReplaceAll(value, "${", "$${")
	}
	return "${" + c.hide(wanted, value) + "}"
}

func (c *converter) environment(env map[string]string) map[string]string {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		env[name] = c.credential(name, name, env[name])
	}
	return env
}

func (c *converter) headers(headers map[string]string) map[string]string {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value := headers[name]
		switch scheme, token, _ := strings.Cut(value, " "); {
		case strings.EqualFold(name, "Accept") || strings.EqualFold(name, "Content-Type"):
			delete(headers, name) // the transport writes these
		case token != "" && (strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic")):
			headers[name] = scheme + " " + c.credential(c.source+"_token", "token", token)
		default:
			headers[name] = c.credential(c.source+"_"+strings.TrimPrefix(strings.ToLower(name), "x-"), name, value)
		}
	}
	return headers
}

func (c *converter) command(argv []string) []string {
	out := slices.Clone(argv)
	for i := 1; i < len(argv); i++ {
		// The secret's name, if it has one, is before an equals sign or is the flag before it.
		name, prefix, value := "", "", argv[i]
		if before, after, found := strings.Cut(value, "="); found && assignable.MatchString(before) && strings.Trim(after, "=") != "" {
			name, prefix, value = before, before+"=", after
		} else if flag := argv[i-1]; strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && !strings.HasPrefix(value, "-") {
			name = flag
		}
		out[i] = prefix + c.part(name, value)
	}
	return out
}

// part returns a piece of a command or an address, or a placeholder if its name or its look is a secret's.
func (c *converter) part(name, value string) string {
	switch {
	case onlyRefers(value):
		return c.references(value, c.inline)
	case value != "" && secretName.MatchString(name):
		return c.inline(c.hide(c.source+"_"+name, value))
	case looksSecret(value):
		return c.inline(c.hide(c.source+"_secret", value))
	}
	return value
}

// address takes secrets out of the path and the query, and moves a user and password to headers.
func (c *converter) address(address string, headers map[string]string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	rest, query, hasQuery := strings.Cut(rest, "?")
	segments := strings.Split(rest, "/")
	if u, err := url.Parse("//" + segments[0]); err == nil && u.User != nil {
		password, _ := u.User.Password()
		headers["Authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
		segments[0] = u.Host
	}
	for i, segment := range segments {
		if i > 0 {
			segments[i] = c.escapedPart("", segment, url.PathUnescape)
		}
	}
	address = scheme + "://" + strings.Join(segments, "/")
	if !hasQuery {
		return address
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, found := strings.Cut(pair, "="); found {
			pairs[i] = name + "=" + c.escapedPart(name, value, url.QueryUnescape)
		} else {
			pairs[i] = c.escapedPart("", pair, url.QueryUnescape)
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}

func (c *converter) escapedPart(name, escaped string, unescape func(string) (string, error)) string {
	value, err := unescape(escaped)
	if err != nil {
		value = escaped
	}
	if part := c.part(name, value); part != value {
		return part
	}
	return escaped
}
