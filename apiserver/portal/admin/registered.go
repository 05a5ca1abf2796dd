package admin

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
	"github.com/holdpoint/holdpoint/internal/source/registered"
)

var (
	errNoSuchTool = fault.New(fault.NotFound, "tool_not_found", "The source has no such registered tool.")
	errLastTool   = fault.New(fault.Invalid, "invalid", "This is the source’s only tool. Delete the source instead, under Settings.")
)

// registeredTool edits the tool that the parameter name gives, or else adds one.
func registeredTool(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	doc, name := item.Doc.(*config.Source), v.gin.Query("name")
	i := slices.IndexFunc(doc.Tools, func(t registered.Tool) bool { return t.Name == name })
	if len(doc.Tools) == 0 || name != "" && i < 0 {
		return errNoSuchTool
	}
	if v.pressed() == "remove" && i >= 0 {
		without := config.Clone(doc)
		without.Tools = slices.Delete(without.Tools, i, i+1)
		delete(without.Behaviours, name)
		if err = errLastTool; len(without.Tools) > 0 {
			_, err = v.Manage.Save(v.ctx, v.person, without, v.posted("revision"))
		}
		if v.done(err, pathOf(v.ref), "The tool is removed.") {
			return nil
		}
	}
	if i < 0 {
		i, doc.Tools = len(doc.Tools), append(doc.Tools, registered.Tool{})
	}
	f := new(bind.Form)
	toolFields(f, "tool.", &doc.Tools[i])
	if v.save(item, f, "") {
		return nil
	}
	return v.show(doc.Name+": tool", v.toolPage(name, f))
}

func toolFields(f *bind.Form, at string, tool *registered.Tool) {
	f.Section("Tool", "")
	f.Text(at+"name", "Tool name", &tool.Name).Like("restart_service").Mono()
	f.Area(at+"description", "Description", &tool.Description).Help("Agents choose a tool by it.")
	f.JSON(at+"input_schema", "Arguments", &tool.InputSchema).Help("A JSON Schema. Without one the tool takes any arguments.").
		Like(`{"type": "object", "properties": {"service": {"type": "string"}}}`)
	bind.Choice(f, at+"behaviour", "Behaviour", &tool.Behaviour, behaviours("By the request’s method; a script writes")...)

	runs, request, choice := "http", cmp.Or(tool.HTTP, new(registered.Request)), at+"runs"
	if tool.Script != "" {
		runs = "script"
	}
	f.Section("What it does", "")
	bind.Choice(f, choice, "It runs", &runs, ui.Option{Value: "http", Label: "An HTTP request"}, ui.Option{Value: "script", Label: "A script"})
	f.Area(at+"script", "Script", &tool.Script).Help("The body of an async JavaScript function. It sees args, and calls other tools as its caller.").
		Mono().With("rows", "10").When(choice, "script")
	at += "http."
	for _, field := range []*bind.Field{
		bind.Choice(f, at+"method", "Method", &request.Method, optional("GET, or POST with a body", httpcall.Methods)...),
		f.Text(at+"url", "Address", &request.URL).Help("Here and below, {{name}} stands for an argument.").Like("https://ops.example.com/services/{{service}}").Mono(),
		f.Pairs(at+"query", "Query", "=", &request.Query).Help("One a line.").Like("limit={{limit}}"),
		f.JSON(at+"body", "JSON body", &request.Body),
		f.Pairs(at+"form", "Form body", "=", &request.Form).Help("In place of a JSON body, one a line."),
		headersField(f, at, &request.Headers),
		f.Text(at+"timeout", "Timeout", &request.Timeout).Like("1m"),
		credentialFields(f, at+"credential", &request.Credential),
	} {
		field.When(choice, "http")
	}
	f.Then(func() {
		if tool.HTTP = nil; runs == "http" {
			tool.HTTP, tool.Script = request, ""
		}
	})
}
