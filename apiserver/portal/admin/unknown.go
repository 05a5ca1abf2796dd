package admin

import (
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/store"
)

var findings = []ui.Option{
	{Label: "Choose…"},
	{Value: string(store.CallSucceeded), Label: "It ran"},
	{Value: string(store.CallFailed), Label: "It ran and failed"},
	{Value: string(store.CallNotRun), Label: "It did not run"},
}

func unknownCalls(v *visit) error {
	if v.form != nil {
		finding := &gate.Finding{Status: store.CallStatus(v.form.Get("status")), Note: v.form.Get("note")}
		if v.done(v.Gates.RecordFinding(v.ctx, v.person, v.form.Get("id"), finding), v.here(), "Recorded.") {
			return nil
		}
	}
	query := v.gin.Request.URL.Query()
	calls, err := v.Gates.Unknowns(v.ctx, v.person, query.Get("before"), pageSize)
	if err != nil {
		return err
	}
	next := ""
	if len(calls) == pageSize {
		next = ui.WithQuery(unknownPath, query, "before", calls[pageSize-1].ID)
	}
	return v.show("Unknown calls", v.unknownPage(calls, ui.Pager(ui.FirstPage(unknownPath, query), next)))
}

// typed returns a field of a call's refused form.
func (v *visit) typed(call *gate.Unknown, name string) string {
	if v.form.Get("id") != call.ID {
		return ""
	}
	return v.form.Get(name)
}
