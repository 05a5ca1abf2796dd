package main

import (
	"context"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
)

const callLink = `href="/activity/calls/call_\w+`

// activity measures reading a long journal.
func (r *rig) activity(ctx context.Context) error {
	small, large, err := r.pair(ctx, (*site).seedEvents, (*site).countAllowed)
	if err != nil {
		return err
	}
	printHeading("%d events against %d; they are copies of real ones, written straight to the database", baseEvents*growth, baseEvents)
	rows := []row{
		{"Activity API", func(s *site) work { return listOf(s.admin.api, "/v1/journal", fullPage) }},
		{"Activity page", func(s *site) work { return pageWith(s.admin.browser, "/activity", "before=evt_") }},
		{"Activity API, member", func(s *site) work { return listOf(s.member.api, "/v1/journal?kind=decision", memberEvents) }},
		{"Activity page, member", func(s *site) work { return pageOf(s.member.browser, "/activity?kind=decision", callLink, memberEvents) }},
	}
	for _, filter := range []struct {
		name, query string
		count       int
	}{
		{"held calls", "?kind=decision&outcome=hold", fullPage},
		{"a common tool", "?tool=echo", fullPage},
		{"a rare tool", "?tool=" + rareTool, memberEvents},
		{"a source without events", "?source=absent", 0},
	} {
		rows = append(rows,
			row{"Activity API, " + filter.name, func(s *site) work { return listOf(s.admin.api, "/v1/journal"+filter.query, filter.count) }},
			row{"Activity page, " + filter.name, func(s *site) work { return pageOf(s.admin.browser, "/activity"+filter.query, callLink, filter.count) }})
	}
	return r.compare(ctx, small, large, append(rows, row{"Charts of 30 days", func(s *site) work {
		return pageWith(s.admin.browser, "/activity/charts?period=month", "<dd>"+ui.Number(s.allowed)+"</dd>")
	}})...)
}
