package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

func TestWhoDecides(t *testing.T) {
	t.Parallel()
	people := []*policy.User{
		{Email: "requester@example.com"}, {Email: "owner@example.com"}, {Email: "admin@example.com", Role: policy.RoleAdmin},
		{Email: "finance@example.com", Groups: []string{"finance"}}, {Email: "other@example.com"},
	}
	for _, c := range []struct{ workspace, gate, who, where string }{
		{`{}`, `{cause: rule}`, "requester owner admin", "portal"},
		{`{}`, `{cause: rule, hold: {someone_else: true}}`, "owner admin", "portal"},
		{`{someone_else: true}`, `{cause: rule, hold: {approvers: [requester@example.com, OTHER@example.com]}}`, "other", "portal"},
		{`{}`, `{cause: rule, hold: {approvers: ["group:finance"], decide_from: [api]}}`, "finance", "portal api"},
		{`{slack_decides: true}`, `{cause: rule, hold: {approvers: ["group:finance"], escalate: {approvers: [other@example.com]}}}`, "finance", "portal"},
		{`{}`, `{cause: rule, escalated: true, hold: {approvers: ["group:finance"], decide_from: [slack], escalate: {approvers: [other@example.com]}}}`, "finance other", "portal slack"},
		{`{}`, `{cause: supervised}`, "requester admin", "portal api"},
		{`{slack_decides: true, someone_else: true}`, `{cause: always_ask}`, "admin", "portal api slack"},
		{`{slack_decides: true, someone_else: true}`, `{cause: form}`, "requester", "portal api"},
		{`{}`, `{cause: auth}`, "requester", "portal api"},
		{`{}`, `{cause: unknown}`, "", ""},
	} {
		workspace, gate := fromYAML[policy.Workspace](t, c.workspace), fromYAML[policy.Gate](t, c.gate)
		gate.Owner, gate.Requester = "owner@example.com", "Requester@example.com"
		for _, person := range people {
			for _, channel := range []policy.Channel{"portal", "api", "slack", "data_dir"} {
				name, _, _ := strings.Cut(person.Email, "@")
				want := strings.Contains(c.who, name) && strings.Contains(c.where, string(channel))
				require.Equal(t, want, policy.MayDecide(&workspace, gate, person, channel) == nil, "%s: %s from %s", c.gate, name, channel)
			}
		}
	}
}
