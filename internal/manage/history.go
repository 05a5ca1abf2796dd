package manage

import (
	"context"
	"math"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Version is a list of rules as one save left it, without credentials.
type Version struct {
	Revision int32         `json:"revision"`
	SavedBy  string        `json:"saved_by"`
	SavedAt  time.Time     `json:"saved_at"`
	Rules    []policy.Rule `json:"rules"`
}

// rulesOnly is the document in which a version is kept, whatever the rules were on.
type rulesOnly = config.Server

var errNoRules = fault.New(fault.Invalid, "invalid", "Only a source or a server has rules.")

// History returns the kept versions of a source's or a server's rules, newest first. The first is in force.
func (s *Service) History(ctx context.Context, by *identity.Person, ref config.Ref) ([]*Version, error) {
	if config.RulesOf(ref.Kind.New()) == nil {
		return nil, errNoRules
	}
	_, item, err := s.managed(ctx, by, ref)
	if err != nil {
		return nil, err
	}
	kept, err := s.versions(ctx, item.ID, math.MaxInt32, store.KeptRuleVersions)
	versions := make([]*Version, len(kept))
	for i, v := range kept {
		versions[i] = &Version{Revision: v.Revision, SavedBy: v.UpdatedBy, SavedAt: v.UpdatedAt, Rules: config.Hide(v.Doc).Rules}
	}
	return versions, err
}

// RestoreRules saves the rules of an earlier version as a new one, with the checks of any other save.
func (s *Service) RestoreRules(ctx context.Context, by *identity.Person, ref config.Ref, version, revision int32) (*Result, error) {
	if config.RulesOf(ref.Kind.New()) == nil {
		return nil, errNoRules
	}
	return s.change(ctx, by, func(p *plan) error {
		item, err := p.existing(ref)
		if err != nil {
			return err
		}
		if err := p.expect(ref, revision); err != nil {
			return err
		}
		versions, err := s.versions(ctx, item.ID, version, 1)
		if err != nil {
			return err
		}
		if len(versions) == 0 || versions[0].Revision != version {
			return fault.New(fault.NotFound, "version_not_found", "The rules of the %s have no kept version %d.", ref, version)
		}
		doc := config.Clone(item.Doc)
		*config.RulesOf(doc) = versions[0].Doc.Rules
		if e := p.put(doc); e.writes() {
			e.action, e.revived = Restore, versions[0].Guarded()
		}
		return nil
	})
}

func (s *Service) versions(ctx context.Context, itemID string, newest int32, limit int) ([]*config.Item[*rulesOnly], error) {
	rows, err := s.store.RuleVersions(ctx, itemID, newest, limit)
	versions := make([]*config.Item[*rulesOnly], len(rows))
	for i, row := range rows {
		versions[i], err = config.Decode[*rulesOnly](&store.ConfigItem{
			Kind: string(config.KindServer), Name: itemID, Revision: row.Revision, Data: row.Rules, UpdatedBy: row.SavedBy, UpdatedAt: row.SavedAt,
		})
		if err != nil {
			return nil, err
		}
	}
	return versions, err
}
