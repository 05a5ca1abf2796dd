package settings

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/manage"
)

// group is a name that users carry or that servers ask for. Letter case does not tell groups apart.
type group struct {
	name             string
	members, servers []string
}

func (*pages) groups(v *visit) (string, templ.Component, error) {
	groups := map[string]*group{}
	named := func(name string) *group {
		key := strings.ToLower(name)
		if groups[key] == nil {
			groups[key] = &group{name: name}
		}
		return groups[key]
	}
	for _, email := range sortedKeys(v.workspace.Users) {
		for _, name := range v.workspace.Users[email].Doc.Groups {
			named(name).members = append(named(name).members, email)
		}
	}
	for _, server := range sortedKeys(v.workspace.Servers) {
		for _, name := range v.workspace.Servers[server].Doc.Groups {
			named(name).servers = append(named(name).servers, server)
		}
	}
	return "Groups", groupsPage(v, groups), nil
}

// changeGroup adds the form's user to its group, or takes out the one that its remove button names.
func (p *pages) changeGroup(v *visit) error {
	name, email, removing := strings.TrimSpace(v.form.Get("group")), v.form.Get("user"), v.form.Has("remove")
	if v.next, v.flash = GroupsPath, "Added to the group."; removing {
		email, v.flash = v.form.Get("remove"), "Taken out of the group."
	}
	_, err := manage.Edit(v.ctx, p.manage, v.person, config.KindUser.Ref(email), manage.AnyRevision, func(user *config.User) error {
		user.Groups = slices.DeleteFunc(user.Groups, func(other string) bool { return strings.EqualFold(other, name) })
		if !removing {
			user.Groups = append(user.Groups, name)
		}
		return nil
	})
	return err
}
