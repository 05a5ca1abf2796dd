package flow

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Template is JSON in which each string that starts with = stands for an expression's value.
// One that starts with == is text that starts with =.
type Template struct {
	// between has the JSON around the expressions, and so one more entry.
	between     [][]byte
	expressions []*Expression
}

func isExpression(value jsontext.Value) bool {
	var text string
	return json.Unmarshal(value, &text) == nil && strings.HasPrefix(text, "=") && !strings.HasPrefix(text, "==")
}

func (c *compiler) template(field string, value jsontext.Value, seen sight) *Template {
	t := new(Template)
	var literal []byte
	decoder, copied := jsontext.NewDecoder(bytes.NewReader(value)), int64(0)
	for decoder.PeekKind() != 0 {
		container, length := decoder.StackIndex(decoder.StackDepth())
		if decoder.PeekKind() != '"' || container == '{' && length%2 == 0 {
			if _, err := decoder.ReadToken(); err != nil {
				c.fail(field, "is not JSON")
				break
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			c.fail(field, "is not JSON")
			break
		}
		text, _ := jsontext.AppendUnquote(nil, raw)
		source, marked := strings.CutPrefix(string(text), "=")
		if !marked {
			continue
		}
		literal = append(literal, value[copied:decoder.InputOffset()-int64(len(raw))]...)
		copied = decoder.InputOffset()
		if strings.HasPrefix(source, "=") {
			literal, _ = jsontext.AppendQuote(literal, source)
			continue
		}
		t.between, t.expressions, literal = append(t.between, literal), append(t.expressions, c.expression(field, source, seen)), nil
	}
	t.between = append(t.between, append(literal, value[copied:]...))
	return t
}

// Fill returns the template with its expressions' values. Its error is an *EvalError, or one from the scope.
func (t *Template) Fill(scope *Scope) (out jsontext.Value, err error) {
	out = bytes.Clone(t.between[0])
	for i, e := range t.expressions {
		if out, err = e.appendValue(out, scope); err != nil {
			return nil, err
		}
		out = append(out, t.between[i+1]...)
	}
	return out, nil
}

// member returns one member of a JSON object.
func member(object jsontext.Value, name string) (jsontext.Value, bool) {
	var members map[string]jsontext.Value
	err := json.Unmarshal(object, &members)
	value, found := members[name]
	return value, found && err == nil
}
