package setup

import (
	"context"
	"net/http"
	"slices"

	"github.com/holdpoint/holdpoint/examples"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/config"
)

// plan is everything that a run would change. Making it changes nothing.
type plan struct {
	*client
	user     string
	keyWorks bool
	notes    []string

	// file has only what Holdpoint lacks, so that a second run undoes nobody's edits.
	file      config.File
	variables map[string]string
}

func (c *Init) plan(ctx context.Context, api *cli.Client, getenv func(string) string) (_ *plan, err error) {
	p := new(plan)
	if p.client, err = openClient(c.Client, api.URL(), getenv); err != nil {
		return nil, err
	}
	stored := new(config.File)
	if err := api.Do(ctx, http.MethodGet, "/v1/config", nil, stored); err != nil {
		return nil, err
	}
	if p.user, err = c.user(ctx, api, stored); err != nil {
		return nil, err
	}
	if p.keyWorks, err = p.checkKey(ctx, c.DryRun); err != nil {
		return nil, err
	}
	if err := p.addStarter(stored); err != nil {
		return nil, err
	}
	if err := p.addBridge(); err != nil {
		return nil, err
	}
	if err := p.importServers(stored, getenv); err != nil {
		return nil, err
	}
	if p.hooks != nil {
		return p, p.addHook()
	}
	p.notes = append(p.notes, "Cursor's own shell and file edits do not pass through Holdpoint")
	return p, nil
}

func (p *plan) addStarter(stored *config.File) error {
	name := p.name + "/holdpoint.yaml"
	text, err := examples.Starters.ReadFile(name)
	if err != nil {
		return err
	}
	starter, err := config.Parse(config.Input{Name: name, Text: string(text)})
	if err != nil {
		return err
	}
	for _, doc := range starter.Docs() {
		if find(stored.Docs(), doc.Ref()) == nil {
			p.file.Add(doc)
		} else {
			p.notes = append(p.notes, doc.Ref().String()+" is already in Holdpoint, and keeps its settings")
		}
	}
	return nil
}

// find returns the thing that ref names, or nil.
func find[D config.Doc](docs []D, ref config.Ref) (doc D) {
	if at := slices.IndexFunc(docs, func(d D) bool { return d.Ref() == ref }); at >= 0 {
		return docs[at]
	}
	return doc
}
