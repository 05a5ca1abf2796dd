package rest

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/manage"
)

// configTag groups the management operations in the OpenAPI document.
const configTag = "configuration"

// Configured is a stored thing, without its credentials.
type Configured[D config.Doc] struct {
	ID        string         `json:"id,omitempty"`
	Revision  int32          `json:"revision" doc:"Send it back when you replace the thing."`
	UpdatedBy string         `json:"updated_by,omitempty"`
	UpdatedAt time.Time      `json:"updated_at,omitzero"`
	Config    D              `json:"config"`
	Warnings  []fault.Detail `json:"warnings,omitempty" doc:"Lists leave them out."`
}

func configured[D config.Doc](item *manage.Item) *Configured[D] {
	return &Configured[D]{ID: item.ID, Revision: item.Revision, UpdatedBy: item.UpdatedBy, UpdatedAt: item.UpdatedAt, Config: item.Doc.(D)}
}

type saveRequest struct {
	Revision int32  `query:"revision" minimum:"0" doc:"The revision that is replaced. Without it or force, the thing must be new."`
	Force    bool   `query:"force" doc:"Replace whichever revision there is."`
	DryRun   bool   `query:"dry_run" doc:"Check, and save nothing."`
	RawBody  []byte `contentType:"application/yaml"`
}

// things registers the routes of one kind of configured thing.
type things struct {
	api     *auth.API
	service *manage.Service
	kind    config.Kind

	// param is the path parameter that names one, and is empty for a workspace's settings.
	param string

	// change is who may ask for a change. The service decides on each one.
	change auth.Access
}

// operation describes a route of one thing. Its id is the verb, the kind and the suffix's last word.
func (t things) operation(method, verb, suffix, summary string) huma.Operation {
	title := func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
	id := verb + title(string(t.kind))
	if suffix != "" && !strings.HasSuffix(suffix, verb) {
		id += title(suffix[strings.LastIndex(suffix, "/")+1:])
	}
	op := operation(id, method, "/v1/"+string(t.kind)+suffix, configTag, summary)
	// A misspelt dry_run or revision must not turn into a plain save.
	op.RejectUnknownQueryParameters = method != http.MethodGet
	if t.param != "" {
		op.Path = "/v1/" + string(t.kind) + "s/{" + t.param + "}" + suffix
		op.Parameters = []*huma.Param{{Name: t.param, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	return op
}

func (t things) ref(ctx context.Context) config.Ref {
	if t.param == "" {
		return config.Settings
	}
	return t.kind.Ref(auth.RequestOf(ctx).Param(t.param))
}

// registerThings adds the routes that read, save and remove the things whose document is D.
func registerThings[D config.Doc](t things) {
	kind, read := string(t.kind), auth.Person(identity.Read)
	auth.Register(t.api, read, t.operation(http.MethodGet, "get", "", "Read the "+kind),
		func(ctx context.Context, _ *struct{}) (*Reply[*Configured[D]], error) {
			item, err := t.service.Get(ctx, auth.PersonOf(ctx), t.ref(ctx))
			if err != nil {
				return nil, err
			}
			shown := configured[D](item)
			if shown.Warnings, err = t.service.Warnings(ctx, auth.PersonOf(ctx), t.ref(ctx)); fault.KindOf(err) == fault.Forbidden {
				err = nil // They may read an outline of it, and no more.
			}
			return reply(shown, err)
		})

	// The configuration parser reads the body, so that its errors are those of a file.
	save := withLargeBody(t.operation(http.MethodPut, "save", "", "Create or replace the "+kind))
	schema := t.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[D](), true, "")
	save.SkipValidateBody = true
	save.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	auth.Register(t.api, t.change, save, t.save)

	if config.FrozenOf(t.kind.New()) != nil {
		t.registerFreeze()
	}
	if config.RulesOf(t.kind.New()) != nil {
		t.registerHistory()
	}
	if t.param == "" {
		return
	}
	auth.Register(t.api, t.change, t.operation(http.MethodDelete, "delete", "", "Remove the "+kind),
		func(ctx context.Context, in *struct {
			Revision int32 `query:"revision" minimum:"0" doc:"Refuse if the thing is no longer at this revision."`
		}) (*Reply[*manage.Result], error) {
			return reply(t.service.Delete(ctx, auth.PersonOf(ctx), t.ref(ctx), orAnyRevision(in.Revision)))
		})

	listAll := t.operation(http.MethodGet, "list", "", "List the "+kind+"s by name")
	listAll.OperationID, listAll.Path, listAll.Parameters = listAll.OperationID+"s", "/v1/"+kind+"s", nil
	auth.Register(t.api, read, listAll, func(ctx context.Context, in *PagingByName) (*Reply[List[*Configured[D]]], error) {
		items, err := t.service.List(ctx, auth.PersonOf(ctx), t.kind)
		var page []*Configured[D]
		for _, item := range slices.DeleteFunc(items, func(item *manage.Item) bool { return item.Doc.Ref().Name <= in.Cursor }) {
			page = append(page, configured[D](item))
		}
		return listUpTo(page, in.Limit, func(last *Configured[D]) string { return last.Config.Ref().Name }, err)
	})
}

func (t things) save(ctx context.Context, in *saveRequest) (*Reply[*manage.Result], error) {
	doc, err := config.ParseDoc(t.ref(ctx), string(in.RawBody))
	if err != nil {
		return nil, err
	}
	if doc.Ref() != t.ref(ctx) {
		return nil, manage.ErrRenamed
	}
	if in.Force {
		in.Revision = manage.AnyRevision
	}
	if in.DryRun {
		return reply(t.service.Check(ctx, auth.PersonOf(ctx), doc, in.Revision))
	}
	return reply(t.service.Save(ctx, auth.PersonOf(ctx), doc, in.Revision))
}

func (t things) registerFreeze() {
	register := func(verb string, frozen bool, summary string) {
		auth.Register(t.api, t.change, t.operation(http.MethodPost, verb, "/"+verb, summary+string(t.kind)),
			func(ctx context.Context, _ *struct{}) (*Reply[*manage.Result], error) {
				return reply(t.service.SetFrozen(ctx, auth.PersonOf(ctx), t.ref(ctx), frozen))
			})
	}
	register("freeze", true, "Stop every call, approved or not, of the ")
	register("unfreeze", false, "Lift the freeze of the ")
}

// RulesRestore names the version of a list of rules to go back to.
type RulesRestore struct {
	Version  int32 `json:"version" minimum:"1" doc:"A revision from the history."`
	Revision int32 `json:"revision,omitzero" minimum:"0" doc:"Refuse if the thing is no longer at this revision."`
}

func (t things) registerHistory() {
	auth.Register(t.api, auth.Person(identity.Read), t.operation(http.MethodGet, "get", "/rules/history", "List the versions of its rules, newest first"),
		func(ctx context.Context, _ *struct{}) (*Reply[List[*manage.Version]], error) {
			versions, err := t.service.History(ctx, auth.PersonOf(ctx), t.ref(ctx))
			return list(versions, "", err)
		})
	auth.Register(t.api, t.change, t.operation(http.MethodPost, "restore", "/rules/restore", "Save an earlier version of its rules as a new one"),
		func(ctx context.Context, in *struct{ Body RulesRestore }) (*Reply[*manage.Result], error) {
			return reply(t.service.RestoreRules(ctx, auth.PersonOf(ctx), t.ref(ctx), in.Body.Version, orAnyRevision(in.Body.Revision)))
		})
}

func orAnyRevision(revision int32) int32 {
	if revision == 0 {
		return manage.AnyRevision
	}
	return revision
}
