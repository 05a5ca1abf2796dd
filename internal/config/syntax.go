package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/internal/fault"
)

const (
	tagString = "!!str"
	tagNull   = "!!null"
)

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
	yamlError  = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
)

// readTree reads YAML or JSON. An empty text has no tree.
func readTree(text string) (*yaml.Node, *fault.Detail) {
	// YAML reads most JSON, but not its surrogate pairs.
	if value := jsontext.Value(text); value.IsValid(jsontext.AllowDuplicateNames(true)) {
		return jsonTree(value), nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var tree *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return tree, nil
		case err != nil:
			return nil, syntaxProblem(err)
		case document.Content[0].ShortTag() == tagNull:
		case tree != nil:
			return nil, &fault.Detail{Line: document.Line, Message: "a second document starts here; a file holds one"}
		default:
			tree = document.Content[0]
		}
	}
}

func syntaxProblem(err error) *fault.Detail {
	problem := &fault.Detail{Message: "is neither YAML nor JSON"}
	parts := yamlError.FindStringSubmatch(err.Error())
	if parts == nil {
		return problem
	}
	problem.Line, _ = strconv.Atoi(parts[1])
	switch cause := parts[2]; {
	case strings.Contains(cause, "anchor"), strings.Contains(cause, "alphabetic or numeric"):
		// The cause may repeat the value.
		problem.Message = `a value that starts with *, & or ! needs quotes, as in "*"`
	case strings.Contains(cause, "expected ',' or"):
		problem.Message += ": " + cause + `; inside brackets, "${NAME}" needs quotes`
	case strings.Contains(cause, "cannot start any token"):
		problem.Message += ": " + cause + "; indent with spaces, not tabs, and quote a value that starts with @ or %"
	case strings.Contains(cause, "comment or line break"):
		problem.Message += ": " + cause + "; a value that starts with !, | or > needs quotes"
	default:
		problem.Message += ": " + cause
	}
	return problem
}

// jsonTree returns the tree of a valid JSON value.
func jsonTree(value jsontext.Value) *yaml.Node {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	open := []*yaml.Node{{}}
	line, counted := 1, int64(0)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return open[0].Content[0]
		}
		line += bytes.Count(value[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()

		node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		switch token.Kind() {
		case '}', ']':
			open = open[:len(open)-1]
			continue
		case '{':
			node.Kind = yaml.MappingNode
		case '[':
			node.Kind = yaml.SequenceNode
		case '"':
			node.Tag, node.Style, node.Value = tagString, yaml.DoubleQuotedStyle, token.String()
		default:
			node.Value = token.String()
		}
		top := open[len(open)-1]
		top.Content = append(top.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
}
