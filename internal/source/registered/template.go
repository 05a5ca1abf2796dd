package registered

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/httpcall"
)

var (
	placeholder = regexp.MustCompile(`\{\{\s*([^{}\s"]+)\s*\}\}`)
	urlParts    = regexp.MustCompile(`(?s)^([^/?]*(?://)?[^/?]*)([^?]*)\??(.*)$`)
)

func (r *Request) splitURL() (origin, path, query string) {
	parts := urlParts.FindStringSubmatch(r.URL)
	return parts[1], parts[2], parts[3]
}

// filler fills in the templates of one call, and keeps the first error.
type filler struct {
	arguments map[string]jsontext.Value
	err       error
}

func (f *filler) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// lookup returns the argument of that name, or else the one at that dotted path.
func (f *filler) lookup(path string) jsontext.Value {
	if value, ok := f.arguments[path]; ok {
		return value
	}
	keys := strings.Split(path, ".")
	value := f.arguments[keys[0]]
	for _, key := range keys[1:] {
		var object map[string]jsontext.Value
		if json.Unmarshal(value, &object) != nil {
			return nil
		}
		value = object[key]
	}
	return value
}

// whole returns the argument for a template that is one placeholder and nothing else.
func (f *filler) whole(template string) (value jsontext.Value, isWhole bool) {
	match := placeholder.FindStringSubmatch(template)
	if match == nil || match[0] != template {
		return nil, false
	}
	return f.lookup(match[1]), true
}

// text fills in a template. What an argument holds is never read as a template itself.
func (f *filler) text(template string, escapeLiteral, escapeValue func(string) string) string {
	var filled strings.Builder
	end := 0
	for _, span := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		name := template[span[2]:span[3]]
		value := f.lookup(name)
		if httpcall.Absent(value) {
			f.fail(httpcall.BadArguments("the argument %s is missing", name))
		}
		filled.WriteString(escapeLiteral(template[end:span[0]]) + escapeValue(httpcall.Text(value)))
		end = span[1]
	}
	return filled.String() + escapeLiteral(template[end:])
}

// values returns what a query, form or header entry stands for: nothing for a missing argument, and each item of a list.
func (f *filler) values(template string) []string {
	value, isWhole := f.whole(template)
	if isWhole && httpcall.Absent(value) {
		return nil
	}
	var items []jsontext.Value
	if value.Kind() != '[' || json.Unmarshal(value, &items) != nil {
		return []string{f.text(template, httpcall.Verbatim, httpcall.Verbatim)}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = httpcall.Text(item)
	}
	return texts
}

func (f *filler) pairs(templates map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		for _, value := range f.values(templates[name]) {
			pairs = append(pairs, httpcall.Escape(name)+"="+httpcall.Escape(value))
		}
	}
	return strings.Join(pairs, "&")
}

func (f *filler) path(template string) string {
	segments := strings.Split(template, "/")
	for i, segment := range segments {
		if segments[i] = f.text(segment, httpcall.EscapeLiteral, httpcall.Escape); placeholder.MatchString(segment) {
			f.fail(httpcall.CheckSegment(segments[i]))
		}
	}
	return strings.Join(segments, "/")
}

// body fills in the strings of a JSON template, but not its keys. A field whose whole value is a missing argument is left out.
func (f *filler) body(template jsontext.Value) []byte {
	var out bytes.Buffer
	dec, enc := jsontext.NewDecoder(bytes.NewReader(template)), jsontext.NewEncoder(&out)
	var key *string
	for f.err == nil {
		kind, length := dec.StackIndex(dec.StackDepth())
		token, err := dec.ReadToken()
		if err != nil {
			break
		}
		var value jsontext.Value
		if token.Kind() == '"' {
			if kind == '{' && length%2 == 0 {
				key = new(token.String())
				continue
			}
			var isWhole bool
			if value, isWhole = f.whole(token.String()); !isWhole {
				token = jsontext.String(f.text(token.String(), httpcall.Verbatim, httpcall.Verbatim))
			} else if value == nil {
				key = nil
				continue
			}
		}
		if key != nil {
			f.fail(enc.WriteToken(jsontext.String(*key)))
			key = nil
		}
		if value != nil {
			f.fail(enc.WriteValue(value))
		} else {
			f.fail(enc.WriteToken(token))
		}
	}
	return bytes.TrimSpace(out.Bytes())
}

func (r *Request) build(arguments jsontext.Value) (*httpcall.Request, error) {
	var f filler
	if json.Unmarshal(arguments, &f.arguments) != nil {
		return nil, httpcall.BadArguments("the arguments are not a JSON object")
	}
	origin, path, query := r.splitURL()
	req := &httpcall.Request{Method: r.method(), URL: origin + f.path(path), Header: http.Header{}, Follow: true}
	query = f.text(query, strings.NewReplacer(" ", "%20").Replace, httpcall.Escape)
	if query = httpcall.JoinQuery(query, f.pairs(r.Query)); query != "" {
		req.URL += "?" + query
	}

	if len(r.Body) > 0 {
		req.Body = f.body(r.Body)
		req.Header.Set("Content-Type", "application/json")
	} else if len(r.Form) > 0 {
		req.Body = []byte(f.pairs(r.Form))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, template := range r.Headers {
		if values := f.values(template); len(values) > 0 {
			f.fail(req.SetHeader(name, strings.Join(values, ",")))
		}
	}
	if f.err != nil && !errors.Is(f.err, source.ErrNotSent) {
		return nil, httpcall.BadArguments("the body is nested too deeply")
	}
	return req, f.err
}
