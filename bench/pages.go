package main

import (
	"context"
	"strings"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
)

// pages measures the portal's pages that the inbox and activity groups leave out, as an admin.
func (r *rig) pages(ctx context.Context) error {
	small, large, err := r.pair(ctx, (*site).seedGates, (*site).seedEvents)
	if err != nil {
		return err
	}
	printHeading("Pages with those gates and events, %s tools, %d users, %d rules and %d agents, against a hundredth",
		ui.Number(baseTools*growth), baseUsers*growth, baseRules*growth, growth)
	var rows []row
	for _, page := range [][2]string{
		{"/approvals/{gate}", marker},
		{"/approvals/review?gate={gate}", marker},
		{"/approvals?tab=decided", "Decided"},
		{"/approvals?tab=all", `href="/approvals/gate_`},
		{"/activity/calls/{call}", "held"},
		{"/activity/answers", "My answers"},
		{"/sources", "/sources/wide"},
		{"/sources/wide", "tool_0"},
		{"/sources/wide/changes", "wide"},
		{"/sources/wide/settings", "/tools/"},
		{"/sources/wide/target", "wide"},
		{"/sources/wide/rules", "rule 1"},
		{"/sources/wide/rules/history", "wide"},
		{"/servers", "/servers/wide"},
		{"/servers/wide", "tool_0"},
		{"/servers/wide/settings", "wide"},
		{"/servers/wide/target", "wide"},
		{"/servers/wide/rules", "wide"},
		{"/servers/wide/rules/history", "wide"},
		{"/agents", "agent-0"},
		{"/agents/bench", "bench"},
		{"/agents/bench/audit", "/activity/calls/"},
		{"/playground", "Playground"},
		{"/workflows", "Workflows"},
		{"/connect", "wide"},
		{"/connect/servers/wide", "wide"},
		{"/settings", adminEmail},
		{"/settings/keys", requesterEmail},
		{"/settings/tokens", "decide"},
		{"/settings/users", "member-0@example.com"},
		{"/settings/groups", "staff"},
		{"/settings/autonomy", "Autonomy"},
		{"/settings/autonomy/target", "Settings"},
		{"/settings/workspaces", "default"},
		{"/start", "Approvals"},
		{"/unknown-calls", "Approvals"},
	} {
		rows = append(rows, row{page[0], func(s *site) work {
			return pageWith(s.admin.browser, strings.NewReplacer("{gate}", s.waiting.ApprovalID, "{call}", s.waiting.ID).Replace(page[0]), page[1])
		}})
	}
	return r.compare(ctx, small, large, rows...)
}
