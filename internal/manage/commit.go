package manage

import (
	"context"
	"slices"

	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
)

// commit writes the plan, in a transaction that has raised the policy version.
func (p *plan) commit(ctx context.Context, q *store.Queries) error {
	rows, err := q.ConfigRevisions(ctx, p.by.Workspace)
	if err != nil {
		return err
	}
	planned := make(map[string]int32, len(p.stored))
	for _, item := range p.stored {
		planned[item.ID] = item.Revision
	}
	if len(rows) != len(planned) || slices.ContainsFunc(rows, func(row *store.ConfigItem) bool { return planned[row.ID] != row.Revision }) {
		return errOvertaken
	}
	for _, e := range p.edits {
		if err := p.write(ctx, q, e); err != nil {
			return err
		}
	}
	for _, applied := range p.applied {
		if err := q.PutApplied(ctx, p.by.Workspace, applied); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) write(ctx context.Context, q *store.Queries, e *edit) error {
	itemID := id.New(string(e.ref.Kind))
	if e.old != nil {
		itemID = e.old.ID
	}
	if e.writes() {
		event := journal.Change(p.by, string(e.action), string(e.ref.Kind), e.ref.Name)
		var err error
		if e.doc == nil {
			err = q.DeleteConfigItem(ctx, itemID)
		} else if err = p.save(ctx, q, itemID, e); err == nil {
			event.Management.Revision, event.Management.Fields = e.saved.Revision, e.fields
		}
		if err != nil {
			return err
		}
		if err := q.Journal(ctx, event); err != nil {
			return err
		}
	}
	if e.listing != nil {
		item := &config.Item[*config.Source]{ID: itemID, Doc: e.doc.(*config.Source), Vouched: e.vouched}
		return catalog.Record(ctx, q, p.by, item, e.listing.tools)
	}
	return nil
}

func (p *plan) save(ctx context.Context, q *store.Queries, itemID string, e *edit) error {
	data, err := config.Encode(e.doc, e.vouched)
	if err != nil {
		return err
	}
	e.saved = &store.ConfigItem{
		ID: itemID, Workspace: p.by.Workspace, Kind: string(e.ref.Kind), Name: e.ref.Name, Data: data, UpdatedBy: p.by.Email,
	}
	if err := q.PutConfigItem(ctx, e.saved); err != nil {
		return err
	}
	rules := config.RulesOf(e.doc)
	if rules == nil || e.old != nil && !e.changes("rules") {
		return nil
	}
	version := &store.RuleVersion{ItemID: itemID, Revision: e.saved.Revision, SavedBy: p.by.Email}
	if version.Rules, err = config.Encode(&rulesOnly{Rules: *rules}, e.vouched); err != nil {
		return err
	}
	return q.AddRuleVersion(ctx, version)
}
