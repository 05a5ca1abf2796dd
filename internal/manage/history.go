package manage

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/go-json-experiment/json"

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
	versions, err := s.versions(ctx, item.ID, math.MaxInt32, store.KeptRuleVersions)
	for _, version := range versions {
		version.Rules = config.Hide(&config.Server{Rules: version.Rules}).Rules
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
		*config.RulesOf(doc) = versions[0].Rules
		if e := p.put(doc); e.writes() {
			e.action = Restore
		}
		return nil
	})
}

func (s *Service) versions(ctx context.Context, itemID string, newest int32, limit int) ([]*Version, error) {
	rows, err := s.store.RuleVersions(ctx, itemID, newest, limit)
	versions := make([]*Version, len(rows))
	for i, row := range rows {
		versions[i] = &Version{Revision: row.Revision, SavedBy: row.SavedBy, SavedAt: row.SavedAt}
		if json.Unmarshal(row.Rules, &versions[i].Rules, json.RejectUnknownMembers(true)) != nil {
			return nil, errors.New("a stored version of a list of rules cannot be read")
		}
	}
	return versions, err
}
