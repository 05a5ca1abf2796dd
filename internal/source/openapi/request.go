package openapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source/httpcall"
)

// request builds the HTTP request for a call. Every argument is either sent or refused.
func (op *operation) request(base string, arguments jsontext.Value) (*httpcall.Request, error) {
	if arguments.Kind() != '{' || !arguments.IsValid() {
		return nil, httpcall.BadArguments("the arguments are not a JSON object")
	}
	req := &httpcall.Request{Method: op.method, Header: http.Header{"Accept": {op.accept}}, Follow: true}
	var (
		variables      = map[string]string{}
		query, cookies = newPairSet(op.inputs, inQuery), newPairSet(op.inputs, inCookie)
		fields         []member
		whole          jsontext.Value
	)
	for _, arg := range membersOf(arguments) {
		in, err := op.argument(arg.name)
		switch {
		case err != nil:
		case in.place == inField:
			fields = append(fields, arg)
		case in.place == inBody:
			whole = arg.value
		case httpcall.Absent(arg.value):
		case in.place == inPath:
			variables["{"+in.name+"}"] = in.expand(arg.value, httpcall.Escape)
		case in.place == inQuery:
			err = query.add(in, arg.value)
		case in.place == inCookie:
			err = cookies.add(in, arg.value)
		default:
			err = req.SetHeader(in.name, in.expand(arg.value, httpcall.Verbatim))
		}
		if err != nil {
			return nil, err
		}
	}

	path, err := op.fillPath(variables)
	if err != nil {
		return nil, err
	}
	req.URL = strings.TrimSuffix(base, "/") + path
	if text := httpcall.JoinQuery(op.fixedQuery, query.join("&")); text != "" {
		req.URL += "?" + text
	}
	if text := cookies.join("; "); text != "" {
		req.Header.Set("Cookie", text)
	}

	if op.body == nil {
		return req, nil
	}
	if whole == nil && op.body.isObject && (len(fields) > 0 || op.body.whole.required) {
		whole = objectOf(fields)
	}
	if whole == nil {
		return req, nil
	}
	return req, op.body.write(req, whole)
}

func (op *operation) argument(name string) (*input, error) {
	if i := slices.IndexFunc(op.inputs, func(in *input) bool { return in.argument == name }); i >= 0 {
		return op.inputs[i], nil
	}
	if !op.takesMore {
		return nil, httpcall.BadArguments("an argument is not one that the operation takes")
	}
	return &input{name: name, place: inField}, nil
}

func (op *operation) fillPath(variables map[string]string) (string, error) {
	segments := strings.Split(op.path, "/")
	for i, segment := range segments {
		var filled strings.Builder
		end := 0
		for _, span := range pathVariable.FindAllStringIndex(segment, -1) {
			value := variables[segment[span[0]:span[1]]]
			if value == "" {
				return "", httpcall.BadArguments("the path's %s is missing or empty", segment[span[0]:span[1]])
			}
			filled.WriteString(httpcall.EscapeLiteral(segment[end:span[0]]) + value)
			end = span[1]
		}
		segments[i] = filled.String() + httpcall.EscapeLiteral(segment[end:])
		if err := httpcall.CheckSegment(segments[i]); err != nil && end > 0 {
			return "", err
		}
	}
	return strings.Join(segments, "/"), nil
}

func objectOf(fields []member) jsontext.Value {
	size := len("{}")
	for _, field := range fields {
		size += len(`"":,`) + len(field.name) + len(field.value)
	}
	object := append(make([]byte, 0, size), '{')
	for i, field := range fields {
		if i > 0 {
			object = append(object, ',')
		}
		object, _ = jsontext.AppendQuote(object, field.name) // The name came from valid JSON.
		object = append(append(object, ':'), field.value...)
	}
	return append(object, '}')
}
