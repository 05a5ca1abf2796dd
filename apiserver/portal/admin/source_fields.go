package admin

import (
	"cmp"
	"maps"
	"slices"

	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/kinds"
	"github.com/holdpoint/holdpoint/internal/source/local"
	"github.com/holdpoint/holdpoint/internal/source/mcpsource"
	"github.com/holdpoint/holdpoint/internal/source/openapi"
	"github.com/holdpoint/holdpoint/internal/source/registered"
	"github.com/holdpoint/holdpoint/policy"
)

// The kinds of source, as a person chooses among them. A built-in's is its builtin.Kind.
const (
	remoteKind     = "mcp"
	commandKind    = "command"
	openAPIKind    = "openapi"
	registeredKind = "tools"
	localKind      = "local"
)

type sourceKind struct {
	id, label, about, example string
	adminsOnly                bool
}

var sourceKinds = []sourceKind{
	{remoteKind, "MCP server", "An MCP server at an address, over streamable HTTP.", "crm", false},
	{commandKind, "MCP command", "An MCP server that Holdpoint runs on its own machine.", "docs", true},
	{openAPIKind, "OpenAPI", "Each operation of an OpenAPI or Swagger document becomes a tool.", "billing", false},
	{registeredKind, "Registered tools", "Tools that you write, each an HTTP request or a script.", "ops", false},
	{localKind, "Local tools", "Tools that the agent runs itself, once Holdpoint has allowed the call.", "shell", false},
	{string(builtin.Memory), "Memory", "Built in: notes that agents store and recall for each user.", "memory", false},
	{string(builtin.Files), "Files", "Built in: the files of one directory on Holdpoint’s machine.", "files", true},
	{string(builtin.HTTPClient), "HTTP Client", "Built in: requests to addresses that the agent chooses.", "web", false},
	{string(builtin.CodeRunner), "Code Runner", "Built in: JavaScript that the agent writes, run in a sandbox.", "code", false},
}

func (k sourceKind) empty() kinds.Spec {
	switch k.id {
	case remoteKind, commandKind:
		return kinds.Spec{MCP: new(mcpsource.Spec)}
	case openAPIKind:
		return kinds.Spec{OpenAPI: new(openapi.Spec)}
	case localKind:
		return kinds.Spec{Local: &local.Spec{Undeclared: true}}
	case registeredKind:
		return kinds.Spec{Tools: make(registered.Spec, 1)}
	}
	return kinds.Spec{Builtin: &builtin.Spec{Kind: builtin.Kind(k.id)}}
}

func kindOf(doc *config.Source) sourceKind {
	id := cmp.Or(doc.Spec.Capability(), doc.Kind())
	if doc.MCP != nil && len(doc.MCP.Command) > 0 {
		id = commandKind
	}
	if i := slices.IndexFunc(sourceKinds, func(k sourceKind) bool { return k.id == id }); i >= 0 {
		return sourceKinds[i]
	}
	return sourceKind{id: id, label: ui.Words(id)}
}

func (v *visit) sourceFields(f *bind.Form, doc *config.Source, kind sourceKind) {
	switch {
	case doc.MCP != nil:
		mcpFields(f, doc.MCP, kind.id == commandKind)
	case doc.OpenAPI != nil:
		openAPIFields(f, doc.OpenAPI)
	case doc.Local != nil:
		localFields(f, doc.Local)
	case kind.id == string(builtin.Files):
		f.Section("Directory", "")
		f.Text("builtin.root", "Path", &doc.Builtin.Root).Help("An absolute path. No tool reaches outside it.").Like("/srv/docs").Mono()
	case kind.id == string(builtin.HTTPClient) && v.admin():
		f.Section("Reach", "It reaches public addresses only, unless you list more.")
		f.Lines("builtin.allow_private", "Private hosts and networks", &doc.Builtin.AllowPrivate).Help("One a line.").Like("10.1.0.0/16")
	}
	if doc.Builtin == nil && doc.Local == nil {
		perUserFields(f, doc)
	}
	if !v.admin() {
		return
	}
	f.Section("Trust", "")
	v.ownerField(f, &doc.Owner)
	f.Toggle("trust_reads", "Trust its read tools", &doc.TrustReads).Help("Its pinned read tools get the read tier, and run without asking.")
	if doc.Builtin == nil {
		bind.Choice(f, "capability", "Capability", &doc.Capability, optional("None: its tools are in the act tier", policy.Capabilities())...).
			Help("Name one if this source is a browser, a sandbox or the like, and the tier table applies.")
	}
}

func optional(none string, values []string) []ui.Option {
	return append([]ui.Option{{Label: none}}, ui.Options(values...)...)
}

func (v *visit) ownerField(f *bind.Form, owner *string) {
	nobody := "Nobody: only admins manage it"
	if *owner != "" {
		nobody = "Unchanged"
	}
	bind.Choice(f, "owner", "Owner", owner, optional(nobody, slices.Sorted(maps.Keys(v.workspace.Users)))...).
		Help("The owner manages it, and may decide its holds that name no approvers.")
}

func mcpFields(f *bind.Form, spec *mcpsource.Spec, command bool) {
	f.Section("Connection", "")
	if command {
		f.Lines("mcp.command", "Command", &spec.Command).Help("The program, then each argument, one a line. No shell reads it.").
			Like("npx\n-y\n@modelcontextprotocol/server-memory").With("rows", "4")
		f.Pairs("mcp.env", "Environment", "=", &spec.Env).Help("One a line. The values are kept secret.").Like("API_TOKEN=…").Secret()
		f.Text("mcp.dir", "Working directory", &spec.Dir).Mono()
	} else {
		f.Text("mcp.url", "Address", &spec.URL).Like("https://crm.example.com/mcp").Mono()
		headersField(f, "mcp.", &spec.Headers)
	}
	f.Folded("More connection settings")
	f.Pairs("mcp.secrets", "Secrets", "=", &spec.Secrets).Help("The value of each {{NAME}} in the address or the command, one a line.").Like("NAME=…").Secret()
	f.Text("mcp.timeout", "Timeout", &spec.Timeout).Like("5m")
}

func localFields(f *bind.Form, spec *local.Spec) {
	f.Section("Tools", "")
	f.Toggle("local.undeclared", "Judge calls to tools that are not declared", &spec.Undeclared).Help("They count as deletes. Otherwise they are not found.")
	format := func(tools []local.Tool) string { return ui.Indent([]byte(encode(tools))) }
	bind.Parsed(f, "local.tools", "Declared tools", &spec.Declared, format, func(text string) (tools []local.Tool, err error) {
		err = config.Unmarshal("", text, &tools)
		return tools, err
	}).Help(`A JSON list such as [{"name": "Read", "behaviour": "read"}]. Each may have a description and an input_schema.`)
}

func headersField(f *bind.Form, at string, headers *map[string]string) *bind.Field {
	return f.Pairs(at+"headers", "Headers", ": ", headers).Help("One a line. The values are kept secret.").Like("Authorization: Bearer …").Secret()
}

func openAPIFields(f *bind.Form, spec *openapi.Spec) {
	// A stored document may be megabytes, so it is replaced whole and never sent to the browser.
	var document string
	label, hint := "Document", "Paste it, as JSON or YAML."
	if spec.Document != "" {
		label, hint = "New document", "Leave this empty to keep the saved one, of "+ui.Count(len(spec.Document), "byte")+"."
	}
	f.Section("API", "")
	f.Area("openapi.document", label, &document).Help(hint).Mono().Upload().With("rows", "6")
	f.Then(func() {
		if document != "" {
			spec.Document, spec.File = document, ""
		}
	})
	f.Text("openapi.url", "Address", &spec.URL).Help("Leave it empty to use the document’s own.").Like("https://billing.example.com/v1").Mono()
	credentialFields(f, "openapi.credential", &spec.Credential)
	f.Folded("More connection settings")
	headersField(f, "openapi.", &spec.Headers)
	f.Text("openapi.timeout", "Timeout", &spec.Timeout).Like("1m")
}

// credentialFields returns the choice among the kinds of credential.
func credentialFields(f *bind.Form, at string, credential **httpcall.Credential) *bind.Field {
	c := *cmp.Or(*credential, new(httpcall.Credential))
	kind := ""
	for name, set := range map[string]bool{"bearer": c.Bearer != "", "basic": c.Basic != nil, "api_key": c.APIKey != nil, "oauth": c.OAuth != nil} {
		if set {
			kind = name
		}
	}
	basic, key, oauth := cmp.Or(c.Basic, new(httpcall.Basic)), cmp.Or(c.APIKey, new(httpcall.APIKey)), cmp.Or(c.OAuth, new(httpcall.OAuth))
	choice := bind.Choice(f, at, "Credential", &kind, ui.Option{Label: "None"}, ui.Option{Value: "bearer", Label: "Bearer token"},
		ui.Option{Value: "api_key", Label: "API key"}, ui.Option{Value: "basic", Label: "User name and password"},
		ui.Option{Value: "oauth", Label: "OAuth client credentials"})
	f.Text(at+".bearer", "Token", &c.Bearer).Secret().When(at, "bearer")
	f.Text(at+".api_key.value", "Key", &key.Value).Secret().When(at, "api_key")
	f.Text(at+".api_key.name", "Sent under the name", &key.Name).Like("X-API-Key").Mono().When(at, "api_key")
	bind.Choice(f, at+".api_key.in", "Sent in", &key.In, ui.Option{Label: "A header"},
		ui.Option{Value: "query", Label: "The query"}, ui.Option{Value: "cookie", Label: "A cookie"}).When(at, "api_key")
	f.Text(at+".basic.username", "User name", &basic.Username).When(at, "basic")
	f.Text(at+".basic.password", "Password", &basic.Password).Secret().When(at, "basic")
	clientFields(f, at+".oauth.", at, &oauth.TokenURL, &oauth.ClientID, &oauth.ClientSecret, &oauth.Scopes)
	f.Text(at+".oauth.audience", "Audience", &oauth.Audience).When(at, "oauth")
	f.Then(func() {
		*credential = map[string]*httpcall.Credential{
			"bearer": {Bearer: c.Bearer}, "basic": {Basic: basic}, "api_key": {APIKey: key}, "oauth": {OAuth: oauth},
		}[kind]
	})
	return choice
}

// clientFields are those of an OAuth client, shown when the choice of that name is oauth.
func clientFields(f *bind.Form, at, choice string, tokenURL, id, secret *string, scopes *[]string) {
	f.Text(at+"token_url", "Token address", tokenURL).Mono().When(choice, "oauth")
	f.Text(at+"client_id", "Client id", id).Mono().When(choice, "oauth")
	f.Text(at+"client_secret", "Client secret", secret).Secret().When(choice, "oauth")
	f.Lines(at+"scopes", "Scopes", scopes).Help("One a line.").When(choice, "oauth")
}

func perUserFields(f *bind.Form, doc *config.Source) {
	const choice = "auth.per_user"
	auth := &doc.Auth
	f.Section("Whose credential", "")
	bind.Choice(f, choice, "Calls are made with", &auth.PerUser, ui.Option{Label: "The source’s own credential"},
		ui.Option{Value: string(config.PerUserSecret), Label: "A secret that each user enters"},
		ui.Option{Value: string(config.PerUserOAuth), Label: "Each user’s own OAuth sign-in"}).
		Help("Users give theirs under Connect. The source’s own credential still lists the tools.")
	if doc.MCP != nil {
		f.Text("mcp.credential_in", "Header or variable that carries a user’s own", &doc.MCP.CredentialIn).Mono().
			Help("At an address it is Authorization, unless you name another.").When(choice, "secret oauth")
	}
	f.Text("auth.authorize_url", "Authorization address", &auth.AuthorizeURL).Mono().
		Help("What you leave empty here and below is discovered from the source.").When(choice, "oauth")
	clientFields(f, "auth.", choice, &auth.TokenURL, &auth.ClientID, &auth.ClientSecret, &auth.Scopes)
	f.Then(func() {
		if auth.PerUser != config.PerUserOAuth {
			*auth = config.Auth{PerUser: auth.PerUser}
		}
	})
}
