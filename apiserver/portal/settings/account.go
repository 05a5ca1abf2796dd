package settings

import (
	"strings"

	"github.com/a-h/templ"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/signin"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
)

func (p *pages) account(v *visit) (string, templ.Component, error) {
	methods, err := p.accounts.SignInMethods(v.ctx, v.person.UserID)
	if err != nil {
		return "", nil, err
	}
	return "Account", accountPage(v, v.workspace.UsersByID[v.person.UserID].Doc, methods[v.person.UserID].Password), nil
}

func (p *pages) rename(v *visit) error {
	v.next, v.flash = AccountPath, "Your name is saved."
	_, err := manage.Edit(v.ctx, p.manage, v.person, config.KindUser.Ref(v.person.Email), manage.AnyRevision, func(user *config.User) error {
		user.Name = strings.TrimSpace(v.form.Get("name"))
		return nil
	})
	return err
}

func (p *pages) changePassword(v *visit) error {
	if v.form.Get("password") != v.form.Get("again") {
		return signin.ErrPasswordsDiffer
	}
	session, err := p.accounts.ChangePassword(v.ctx, v.person, auth.Proof(v.gin, v.form.Get("current")), v.form.Get("password"))
	if err == nil {
		p.guard.StartSession(v.gin, session)
		v.next, v.flash = AccountPath, "Your password is changed, and your other browsers are signed out."
	}
	return err
}

func (p *pages) workspaces(v *visit) (string, templ.Component, error) {
	all, err := p.manage.Workspaces(v.ctx, v.person)
	return "Workspaces", workspacesPage(v, all), err
}

func (p *pages) createWorkspace(v *visit) error {
	v.next, v.flash = WorkspacesPath, "The workspace is created, and you are its owner."
	return p.manage.CreateWorkspace(v.ctx, v.person, strings.TrimSpace(v.form.Get("name")), "")
}
