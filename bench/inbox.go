package main

import (
	"context"
	"fmt"
	"time"
)

const gateLink = `href="/approvals/gate_\w+`

// inbox measures reading and deciding among many pending gates.
func (r *rig) inbox(ctx context.Context) error {
	small, large, err := r.pair(ctx, (*site).seedGates)
	if err != nil {
		return err
	}
	printHeading("%d pending gates against %d; all but %d are copies written straight to the database", baseGates*growth, baseGates, memberGates+1)
	const pending = "/v1/gates/pending"
	err = r.compare(ctx, small, large,
		row{"Inbox API, admin", func(s *site) work { return listOf(s.admin.api, pending, fullPage) }},
		row{"Inbox API, member of a small audience", func(s *site) work { return listOf(s.member.api, pending, memberGates) }},
		row{"Inbox API, filter that matches nothing", func(s *site) work { return listOf(s.admin.api, pending+"?agent=absent", 0) }},
		row{"Inbox API, requester who may decide none", func(s *site) work { return listOf(s.requester.api, pending+"?whose=for_me", 0) }},
		row{"Inbox page, admin", func(s *site) work { return pageOf(s.admin.browser, "/approvals", gateLink, fullPage) }},
		row{"Inbox page, member of a small audience", func(s *site) work { return pageOf(s.member.browser, "/approvals", gateLink, memberGates) }},
		row{"Inbox page, requester who may decide none", func(s *site) work {
			return pageWith(s.requester.browser, "/approvals", "Nothing is waiting for you")
		}},
	)
	if err != nil {
		return err
	}
	return r.contrast(ctx, "A decision", r.decision(large), "1/100", r.decision(small))
}

// decision measures the approval alone, in milliseconds, of calls that are really held and then really run.
func (r *rig) decision(s *site) gauge {
	return func(ctx context.Context) (float64, error) {
		var took []float64
		_, _, err := drive(ctx, 1, r.Duration/3, func(ctx context.Context) error {
			call, err := gateway{agent: s.agent}.hold(ctx)
			if err != nil {
				return err
			}
			time.Sleep(thinkingTime)
			began := time.Now()
			if err := s.admin.api.Approve(ctx, call.ApprovalID); err != nil {
				return err
			}
			took = append(took, 1000*time.Since(began).Seconds())
			if call, err = s.agent.Outcome(ctx, call.ID); err == nil && call.Status != "succeeded" {
				err = fmt.Errorf("an approved call ended %s (%s)", call.Status, call.Reason)
			}
			return err
		})
		if err != nil {
			return 0, err
		}
		return median(took), nil
	}
}
