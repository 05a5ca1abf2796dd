package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// loaded is a workspace with its keys by the hash of their secrets.
type loaded struct {
	*Workspace
	keys map[secret.Hash]*Caller
}

// load reads one consistent version of a workspace. What is unchanged since old is not compiled or opened again.
func (c *Cache) load(ctx context.Context, name string, old *Workspace) (*loaded, error) {
	w := &loaded{keys: map[secret.Hash]*Caller{}, Workspace: &Workspace{
		Name: name, loadedAt: time.Now(), Items: config.Stored{},
		Users: map[string]*User{}, UsersByID: map[string]*User{}, Agents: map[string]*Agent{},
		Sources: map[string]*Source{}, Servers: map[string]*Server{}, Callers: map[string]*Caller{},
		standing: map[standingKey][]*store.StandingAnswer{}, answered: map[store.UserAgent]bool{}, repeatable: map[store.Repeatable]bool{},
	}}
	return w, c.store.Read(ctx, func(q *store.Queries) (err error) {
		if w.Version, err = q.PolicyVersion(ctx, name); err != nil {
			return err
		}
		if err := w.loadItems(ctx, q, old); err != nil {
			return err
		}
		if err := c.loadTools(ctx, q, w.Workspace, old); err != nil {
			return err
		}
		if err := w.loadKeys(ctx, q); err != nil {
			return err
		}
		return w.loadAnswers(ctx, q)
	})
}

func (w *Workspace) loadItems(ctx context.Context, q *store.Queries, old *Workspace) error {
	rows, err := q.ConfigItems(ctx, w.Name)
	if err != nil {
		return err
	}
	w.Settings = &config.Item[*config.Workspace]{Doc: new(config.Workspace)}
	for _, row := range rows {
		ref := config.Kind(row.Kind).Ref(row.Name)
		item := old.Items[ref]
		if item == nil || item.ID != row.ID || item.Revision != row.Revision {
			if item, err = config.Decode[config.Doc](row); err != nil {
				return err
			}
		}
		w.Items[ref] = item
		switch doc := item.Doc.(type) {
		case *config.Workspace:
			w.Settings = config.As[*config.Workspace](item)
		case *config.User:
			user := &User{Item: config.As[*config.User](item), Workspace: w.Name, Policy: doc.Policy(item.ID)}
			w.Users[ref.Name], w.UsersByID[item.ID] = user, user
		case *config.Agent:
			w.Agents[ref.Name] = &Agent{Item: config.As[*config.Agent](item), Policy: doc.Policy()}
		}
	}
	w.Policy = w.Settings.Doc.Policy()
	return nil
}

// loadTools builds the sources, and then the servers that select from them.
func (c *Cache) loadTools(ctx context.Context, q *store.Queries, w, old *Workspace) error {
	rows, err := q.ToolRevisions(ctx, w.Name)
	if err != nil {
		return err
	}
	revisions := make(map[string]int32, len(rows))
	for _, row := range rows {
		revisions[row.SourceID] = row.Revision
	}
	for ref, stored := range w.Items {
		if item := config.As[*config.Source](stored); item != nil {
			if w.Sources[ref.Name], err = c.loadSource(ctx, q, w.Name, item, revisions[item.ID], old.Sources[ref.Name]); err != nil {
				return err
			}
		}
	}
	workflows, before := w.workflowsByServer(), old.workflowsByServer()
	for ref, stored := range w.Items {
		if item := config.As[*config.Server](stored); item != nil {
			was := old.Servers[ref.Name]
			plain, err := loadServer(item, w.Sources, was)
			if err != nil {
				return err
			}
			if was != nil && was.plain == plain && slices.EqualFunc(workflows[ref.Name], before[ref.Name], sameVersion) {
				w.Servers[ref.Name] = was
			} else {
				w.Servers[ref.Name] = c.withWorkflows(plain, workflows[ref.Name])
			}
		}
	}
	return nil
}

func (w *loaded) loadKeys(ctx context.Context, q *store.Queries) error {
	keys, err := q.LiveKeys(ctx, w.Name)
	agents := make(map[string]*Agent, len(w.Agents))
	for _, agent := range w.Agents {
		agents[agent.ID] = agent
	}
	for _, key := range keys {
		caller := &Caller{
			Workspace: w.Workspace, User: w.UsersByID[key.UserID], Agent: agents[key.AgentID], ExpiresAt: key.ExpiresAt,
			Key: &policy.Key{ID: key.ID, Servers: key.Servers, Tools: key.Tools, Ceiling: key.Ceiling, Surface: policy.Surface(key.Surface)},
		}
		if caller.User == nil || caller.Agent == nil {
			continue
		}
		w.Callers[key.ID] = caller
		if key.SecretHash != nil {
			w.keys[secret.Hash(key.SecretHash)] = caller
		}
	}
	return err
}

func (w *Workspace) loadAnswers(ctx context.Context, q *store.Queries) error {
	answers, err := q.StandingAnswers(ctx, w.Name)
	if err != nil {
		return err
	}
	for _, answer := range answers {
		w.standing[keyOf(answer)] = append(w.standing[keyOf(answer)], answer)
	}
	answered, err := q.FirstAnswers(ctx, w.Name)
	if err != nil {
		return err
	}
	for _, who := range answered {
		w.answered[*who] = true
	}
	repeatable, err := q.Repeatables(ctx, w.Name)
	for _, r := range repeatable {
		w.repeatable[*r] = true
	}
	return err
}
