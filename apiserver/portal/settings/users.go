package settings

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/policy"
)

var errNoUser = fault.New(fault.NotFound, "user_not_found", "There is no such user. They may have been removed.")

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func userPath(user *snapshot.User) string { return UsersPath + "/" + user.ID }

func (p *pages) users(v *visit) (string, templ.Component, error) {
	methods, err := p.accounts.SignInMethods(v.ctx, sortedKeys(v.workspace.UsersByID)...)
	return "Users", usersPage(v, methods), err
}

func (p *pages) invite(v *visit) error {
	link, err := p.accounts.Invite(v.ctx, v.person, &config.User{
		Email: strings.TrimSpace(v.form.Get("email")), Role: policy.Role(v.form.Get("role")), Groups: lines(v.form.Get("groups")),
	})
	return p.showLink(v, link, err)
}

func (p *pages) showLink(v *visit, link *account.Link, err error) error {
	if err != nil {
		return err
	}
	v.secret = &secretNote{
		"Send this link to " + link.Email, ui.Capital(string(link.Purpose)) + " link", p.guard.URL(link.Path),
		"Whoever opens it chooses the password. It works once, until " + link.ExpiresAt.UTC().Format("2 Jan, 15:04 UTC") + ", and is not shown again.",
	}
	if link.Mailed {
		v.secret.title = "This link was mailed to " + link.Email
	} else if link.MailProblem != "" {
		v.secret.advice += " It was not mailed: " + link.MailProblem + "."
	}
	return nil
}

func (v *visit) user() (*snapshot.User, error) {
	if user := v.workspace.UsersByID[v.gin.Param("id")]; user != nil {
		return user, nil
	}
	return nil, errNoUser
}

func (p *pages) user(v *visit) (string, templ.Component, error) {
	user, err := v.user()
	if err != nil {
		return "", nil, err
	}
	methods, err := p.accounts.SignInMethods(v.ctx, user.ID)
	if err != nil {
		return "", nil, err
	}
	warnings, err := p.manage.Warnings(v.ctx, v.person, user.Doc.Ref())
	return user.Doc.Email, userPage(v, user, methods[user.ID], warnings), err
}

func (p *pages) saveUser(v *visit) error {
	user, err := v.user()
	if err != nil {
		return err
	}
	disabled, err := ParseTools(v.form.Get("disabled_tools"))
	if err != nil {
		return err
	}
	// A form without a revision reads as 0, which no stored user has.
	revision, _ := strconv.ParseUint(v.form.Get("revision"), 10, 31)
	_, err = manage.Edit(v.ctx, p.manage, v.person, user.Doc.Ref(), int32(revision), func(doc *config.User) error {
		doc.Name, doc.Role, doc.Groups = strings.TrimSpace(v.form.Get("name")), policy.Role(v.form.Get("role")), lines(v.form.Get("groups"))
		doc.Ceiling, doc.DisabledTools = policy.Behaviour(v.form.Get("ceiling")), disabled
		return nil
	})
	v.next, v.flash = userPath(user), "Saved."
	if user.ID == v.person.UserID && v.form.Get("role") == string(policy.RoleMember) {
		v.next = AccountPath
	}
	return err
}

// ParseTools reads a list of tools, each a source and a tool on one line with a space between.
func ParseTools(text string) (tools []policy.ToolRef, err error) {
	for _, line := range lines(text) {
		source, tool, both := strings.Cut(line, " ")
		if !both {
			return nil, fault.New(fault.Invalid, "invalid", "Write each tool as its source, a space and its name, such as: files move_file")
		}
		tools = append(tools, policy.ToolRef{Source: source, Tool: strings.TrimSpace(tool)})
	}
	return tools, nil
}

// FormatTools writes what ParseTools reads.
func FormatTools(tools []policy.ToolRef) string {
	written := make([]string, len(tools))
	for i, tool := range tools {
		written[i] = tool.Source + " " + tool.Tool
	}
	return strings.Join(written, "\n")
}

func (p *pages) createLink(v *visit) error {
	user, err := v.user()
	if err != nil {
		return err
	}
	link, err := p.accounts.CreateLink(v.ctx, v.person, user.Doc.Email)
	return p.showLink(v, link, err)
}

func (p *pages) withdrawLink(v *visit) error {
	user, err := v.user()
	if err != nil {
		return err
	}
	v.next, v.flash = userPath(user), "The link is withdrawn."
	return p.accounts.WithdrawLink(v.ctx, v.person, user.Doc.Email)
}

func (p *pages) removeUser(v *visit) error {
	user, err := v.user()
	if err != nil {
		return err
	}
	v.next, v.flash = UsersPath, user.Doc.Email+" is removed."
	_, err = p.manage.Delete(v.ctx, v.person, user.Doc.Ref(), manage.AnyRevision)
	return err
}
